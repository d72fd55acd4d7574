"""Reading a whole file of bounded size, and replacing one in a single step."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

# About fifty million nodes. Loading takes several times a file's size in memory.
MOST_BYTES = 4 * 2**30


@contextmanager
def naming_file(action: str, path: str | os.PathLike[str]) -> Iterator[str]:
    """Give the path as text, and put it at the start of any ValueError."""
    name = os.fspath(path)
    try:
        yield name
    except ValueError as error:
        raise ValueError(f"Cannot {action} {name}: {error}") from None


def read_file(path: str) -> bytes:
    """Read a regular file, or refuse it unread if it is over the limit."""
    _check_size(_inspect(path).st_size)
    with open(path, "rb") as file:
        return file.read()


def replace_file(path: str, content: bytes) -> None:
    """Write ``content`` so that a reader meets the old file or the new, never a part.

    As with `open`, a symbolic link is followed, a read-only file is refused, and an
    existing file keeps its permissions.
    """
    _check_size(len(content))
    if os.path.basename(path) in ("", os.curdir, os.pardir):
        # Resolving the path would turn the folder's name into a file's.
        raise IsADirectoryError(
            errno.EISDIR, "Give a file's name, not a folder's", path
        )
    try:
        old = _inspect(path)
        os.close(os.open(path, os.O_WRONLY))
    except FileNotFoundError:
        old = None
    target = os.path.realpath(path)
    # Beside the target, since a rename is atomic only within one file system.
    draft = os.path.join(os.path.dirname(target), f".cartrs-{os.urandom(8).hex()}.tmp")
    try:
        _write_new(draft, content, old)
        os.replace(draft, target)
    except OSError as error:
        # The draft's name would mean nothing to the caller.
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        with suppress(OSError):
            os.remove(draft)


def _write_new(path: str, content: bytes, like: os.stat_result | None) -> None:
    mode = 0o666 if like is None else 0o600
    with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
        if like is not None and sys.platform != "win32":
            _copy_access(like, file.fileno())
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _copy_access(like: os.stat_result, descriptor: int) -> None:
    # Each is allowed to different users, and some file systems refuse all three.
    with suppress(OSError):
        os.fchown(descriptor, -1, like.st_gid)
    with suppress(OSError):
        os.fchown(descriptor, like.st_uid, -1)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(like.st_mode))


def _inspect(path: str) -> os.stat_result:
    status = os.stat(path)
    # A pipe or a device has no size to check, and a rename would destroy it.
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise ValueError("it is not a regular file.")
    return status


def _check_size(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise ValueError(
            f"it takes {n_bytes:,} bytes, and a model file's limit is {MOST_BYTES:,}."
        )
