import logging
import os
import subprocess
import sys

import pytest

from geneloom.errors import DeviceError, DeviceMemoryError
from geneloom.files import atomic
from geneloom.kernels import Hardware
from geneloom.kernels.cache import cached
from geneloom.kernels.source import Source


def geneloom(*words, **env):
    command = [sys.executable, "-m", "geneloom", *map(str, words)]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


@pytest.fixture
def index_command(tmp_path):
    (tmp_path / "a.fa").write_text(">a\n" + "ACGTTGCA" * 100_000 + "\n")
    return ["index", tmp_path / "a.fa", "--out", tmp_path / "a.index"]


def test_auto_says_what_it_took(index_command):
    done = geneloom(*index_command, "--threads", 1, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 0
    assert "using the CPU (1 thread), since no GPU" in done.stderr


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        (["--device", "gpu"], {"CUDA_VISIBLE_DEVICES": ""}, "error: no GPU"),
        (["--device", "cpu"], {"CXX": "no-such-c++"}, "cannot run the C++ compiler 'no-such-c++'"),
        (["--device", "cpu", "--memory-mb", 1], {}, "which may use 1 MB"),
        (["--threads", 0], {}, "threads must be at least 1"),
    ],
)
def test_missing_hardware_is_an_error(index_command, words, env, cause):
    done = geneloom(*index_command, *words, **env)
    assert done.returncode == 1
    assert cause in done.stderr and "Traceback" not in done.stderr
    assert not index_command[-1].exists()


def test_doctor_says_how_to_mend():
    done = geneloom("doctor", "--device", "gpu", CXX="no-such-c++", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert "Install g++" in done.stdout and "not usable" in done.stdout


def test_the_budget_is_named(caplog):
    with caplog.at_level(logging.INFO, "geneloom"), pytest.raises(DeviceMemoryError) as error:
        Hardware("cpu", 2, memory_mb=5).device.require(7_000_001, "sorting")
    assert str(error.value).startswith("sorting needs 8 MB on the CPU (2 threads), which may use 5")
    assert caplog.messages == ["using the CPU (2 threads)"]


def test_a_damaged_kernel_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("GENELOOM_CACHE", str(tmp_path))
    builds = []

    def fetch(recipe):
        return cached("kernel", recipe, lambda: builds.append(recipe) or b"binary")

    assert fetch("a") == fetch("a") != fetch("b")
    fetch("a").write_bytes(b"bin")
    assert fetch("a").read_bytes() == b"binary"
    assert builds == ["a", "b", "a"]


def test_the_cache_key_covers_headers(tmp_path):
    (tmp_path / "a.cu").write_text('#include "b.cuh"\n')
    texts = set()
    for header in ("int one;", "int two;"):
        (tmp_path / "b.cuh").write_text(header)
        texts.add(Source(tmp_path / "a.cu", {}).text)
    assert len(texts) == 2


def test_many_jobs_start_on_an_empty_cache(tmp_path):
    script = "from geneloom.kernels.cpu import Cpu; Cpu(1).load('kernels/scan.cu')"
    command = [sys.executable, "-c", script]
    env = os.environ | {"GENELOOM_CACHE": str(tmp_path)}
    jobs = [subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [job.wait() for job in jobs] == [0] * 6
    assert len(list(tmp_path.iterdir())) == 1 and not list(tmp_path.rglob(".partial*"))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError) as error, atomic(tmp_path / "out") as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert error.value.filename == str(tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_under_a_file_names_the_cause(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError) as error, atomic(tmp_path / "file/out") as partial:
        partial.touch()
    assert error.value.filename == str(tmp_path / "file/out")


@pytest.fixture
def pascal_card(monkeypatch):
    gpu = pytest.importorskip("geneloom.kernels.gpu", exc_type=ImportError)
    card = {"name": b"Tesla P100", "major": 6, "minor": 0}
    monkeypatch.setattr(gpu.cupy.cuda.runtime, "getDeviceProperties", lambda _: card)


def test_auto_leaves_a_card_that_is_too_old_and_says_why(pascal_card, caplog):
    with caplog.at_level(logging.INFO, "geneloom"):
        assert not Hardware("auto", 1).device.is_gpu
    assert caplog.messages[0].startswith("using the CPU (1 thread), since")
    assert "(Tesla P100) is too old: its compute capability is 6.0" in caplog.messages[0]


def test_a_card_that_is_too_old_stops_a_job_that_needs_the_gpu(pascal_card):
    with pytest.raises(DeviceError, match=r"Tesla P100.*need 7\.0.*Or choose the device cpu"):
        _ = Hardware("gpu", 1).device
