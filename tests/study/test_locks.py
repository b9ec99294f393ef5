import errno
import fcntl
import os
import socket
import subprocess

import pytest

from geneloom.study.gpus import own_gpu, visible_gpus
from geneloom.study.locks import LockedError, locked


@pytest.fixture
def no_flock(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)


@pytest.mark.parametrize("has_flock", [True, False])
def test_one_holder_at_a_time(tmp_path, request, has_flock):
    if not has_flock:
        request.getfixturevalue("no_flock")
    for _ in range(2):
        with locked(tmp_path / "lock", "busy"):
            for _ in range(2):
                with pytest.raises(LockedError, match=r"^busy"), locked(tmp_path / "lock", "busy"):
                    pass


def test_without_flock_only_this_machines_dead_are_replaced(tmp_path, no_flock):
    with subprocess.Popen(["true"]) as ended:
        pid_file = tmp_path / "lock.pid"
    pid_file.write_text(f"{ended.pid}@another-node\n")
    with pytest.raises(LockedError, match=f"{pid_file} has ended"), locked(tmp_path / "lock", ""):
        pass
    pid_file.write_text(f"{ended.pid}@{socket.gethostname()}\n")
    with locked(tmp_path / "lock", ""):
        assert pid_file.read_text().startswith(f"{os.getpid()}@")
    assert not pid_file.exists()


@pytest.mark.parametrize(
    ("named", "gpus"), [("0, 2", ["0", "2"]), ("1,-1,2", ["1"]), ("-1,0", []), ("", [])]
)
def test_visible_gpus_end_at_a_negative_number(monkeypatch, named, gpus):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    assert visible_gpus() == gpus


def test_nodes_that_share_a_folder_do_not_share_gpu_locks(tmp_path, monkeypatch):
    def on_node(name):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1,2")
        monkeypatch.setattr(socket, "gethostname", lambda: name)
        return own_gpu()

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with on_node("a"), on_node("b"):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"
        with on_node("a"):
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "1"
