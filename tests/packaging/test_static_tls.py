"""The extension loads even if other libraries have used up the static TLS."""

import subprocess
import sys

import pytest

from cartrs import _core
from installed import require_program


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF file")
def test_the_extension_asks_for_no_static_thread_local_storage():
    readelf = require_program("readelf", install="apt-get install binutils")
    dynamic = subprocess.check_output([readelf, "--dynamic", _core.__file__], text=True)
    assert "NEEDED" in dynamic
    assert "STATIC_TLS" not in dynamic
