"""How `save` and `load` treat the file system."""

import errno
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from cartrs import DecisionTreeRegressor, load
from cartrs._model._storage import _files

OLD, NEW = (DecisionTreeRegressor().fit([[0]], [y]).model_ for y in (1, 2))

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
is_root = sys.platform != "win32" and os.geteuid() == 0


@pytest.fixture
def path(tmp_path):
    OLD.save(tmp_path / "tree.json")
    return tmp_path / "tree.json"


def answer(path):
    return load(path).predict([[0]]).item()


def test_a_file_is_replaced_and_nothing_is_left_beside_it(path):
    NEW.save(str(path))
    assert answer(str(path)) == 2
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["tree", "naïve 木.json", "x" * 250 + ".json"])
def test_a_relative_name_is_used_as_given(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    NEW.save(name)
    assert answer(tmp_path / name) == 2


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_failed_save_keeps_the_old_file(path, step, error, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(error)):
        NEW.save(path)
    assert answer(path) == 1
    assert list(path.parent.iterdir()) == [path]


@on_posix
def test_readers_never_meet_part_of_a_file(path):
    def write(model):
        for _ in range(15):
            model.save(path)

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, model) for model in (OLD, NEW)]
        while not all(writer.done() for writer in writers):
            assert answer(path) in (1, 2)
    assert [writer.exception() for writer in writers] == [None, None]


@on_posix
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_a_new_file_obeys_the_umask(tmp_path, umask, mode):
    previous = os.umask(umask)
    try:
        NEW.save(tmp_path / "new")
    finally:
        os.umask(previous)
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == mode


@on_posix
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_an_old_file_keeps_its_permissions(path, mode):
    path.chmod(mode)
    NEW.save(path)
    assert stat.S_IMODE(path.stat().st_mode) == mode


@pytest.mark.skipif(not is_root, reason="only root can give a file away")
def test_an_old_file_keeps_its_owner(path):
    os.chown(path, 1234, 5678)
    NEW.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.skipif(is_root, reason="root can write to any file")
def test_a_read_only_file_is_refused(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        NEW.save(path)
    assert answer(path) == 1


@on_posix
@pytest.mark.parametrize("target", ["tree.json", "not_there_yet.json"])
def test_a_link_is_followed_and_kept(path, target):
    link = path.with_name("current.json")
    link.symlink_to(target)
    NEW.save(link)
    assert link.is_symlink()
    assert answer(link) == answer(path.with_name(target)) == 2


@on_posix
def test_a_pipe_is_neither_replaced_nor_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match=r"Cannot save .*pipe: it is not a regular"):
        NEW.save(tmp_path / "pipe")
    with pytest.raises(ValueError, match=r"Cannot load .*pipe: it is not a regular"):
        load(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("use", [load, NEW.save])
def test_errors_name_the_callers_path(use, tmp_path):
    absent = tmp_path / "absent" / "tree.json"
    with pytest.raises(FileNotFoundError) as caught:
        use(absent)
    assert caught.value.filename == str(absent)
    with pytest.raises((IsADirectoryError, PermissionError)) as caught:
        use(tmp_path)
    assert caught.value.filename == str(tmp_path)
    with pytest.raises(TypeError, match="PathLike"):
        use(None)


@pytest.mark.parametrize("ending", ["/", "/.", "/next/.."])
def test_a_path_that_names_a_folder_does_not_become_a_file(path, ending):
    with pytest.raises(IsADirectoryError, match="not a folder's"):
        load(path).save(f"{path.parent}/models{ending}")
    assert list(path.parent.iterdir()) == [path]


@on_posix
def test_a_file_over_the_limit_is_refused_unread(path, monkeypatch):
    os.truncate(path, 4 * 2**30 + 1)  # A hole, which takes no space.
    monkeypatch.setattr(_files, "open", None, raising=False)
    with pytest.raises(ValueError, match="4,294,967,297 bytes, and a model file's lim"):
        load(path)
    path.unlink()


def test_a_file_too_large_to_load_is_not_written(path, monkeypatch):
    monkeypatch.setattr(_files, "MOST_BYTES", path.stat().st_size - 1)
    with pytest.raises(ValueError, match=r"Cannot save .* limit"):
        NEW.save(path)
    monkeypatch.undo()
    assert answer(path) == 1
