"""Lets ``threadpoolctl.threadpool_limits`` limit the engine's threads.

threadpoolctl limits only the libraries that have registered with it. Importing it for
that would slow ``import cartrs`` by half, so cartrs registers once someone else does.
"""

import os
import sys
from types import ModuleType
from typing import Any

from cartrs import _core


class _NoLimit(int):
    """The default number of threads.

    threadpoolctl lifts a limit by setting the number that it read earlier. Set as a
    plain number, the default would go on capping a larger ``n_jobs``.
    """


class _Controller:
    """What threadpoolctl's ``LibController`` asks of a library."""

    user_api = internal_api = "cartrs"
    filename_prefixes = (os.path.basename(_core.__file__).lower(),)
    check_symbols = ("PyInit__core",)
    filepath: str

    def set_additional_attributes(self) -> None:
        # Other packages have a _core too. One that shows no symbols is passed over.
        if os.path.realpath(self.filepath) != os.path.realpath(_core.__file__):
            self.dynlib = None

    def get_num_threads(self) -> int:
        return _core.thread_limit() or _NoLimit(_core.count_threads(None))

    def set_num_threads(self, num_threads: int) -> None:
        is_lifted = isinstance(num_threads, _NoLimit) or num_threads < 1
        _core.set_thread_limit(None if is_lifted else num_threads)

    def get_version(self) -> str:
        return _core.__version__


def _register(threadpoolctl: ModuleType) -> None:
    bases = (_Controller, threadpoolctl.LibController)
    threadpoolctl.register(type("CartrsController", bases, {}))


class _Finder:
    """An import hook that gives threadpoolctl a `_Loader`, and ignores all else."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name == "threadpoolctl":
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
                if spec := finder.find_spec(name, path, target):
                    vars(spec)["loader"] = _Loader(spec.loader)
                    return spec
        return None


class _Loader:
    """Loads threadpoolctl as its own loader does, and then registers with it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _register(module)


def obey_threadpoolctl() -> None:
    """Register now if threadpoolctl has been imported, or else when it is."""
    if "threadpoolctl" in sys.modules:
        # An import statement waits if another thread is still loading it.
        import threadpoolctl

        _register(threadpoolctl)
    else:
        sys.meta_path.insert(0, _Finder())
