"""What differs between sites: compilers, caches, memory limits and cards."""

import ctypes
import os
import threading
from types import SimpleNamespace

import pytest

from geneloom.cli import doctor, main
from geneloom.errors import DeviceError
from geneloom.kernels import Hardware, building, cache, cpu, hardware
from geneloom.kernels.building import check_compiler
from geneloom.kernels.memory import host_memory
from geneloom.kernels.source import Source

SMALL_FILES = ["kernels/scan.cu", "kernels/strings.cu"]
# Such as /opt/gcc8/bin/g++:/opt/llvm/bin/clang++
COMPILERS = [name for name in os.environ.get("GENELOOM_TEST_COMPILERS", "").split(":") if name]


@pytest.fixture
def cold_cache(tmp_path, monkeypatch):
    """An empty cache, and a product of two small kernel files."""
    monkeypatch.setenv("GENELOOM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(building, "kernel_files", lambda is_gpu: SMALL_FILES)
    return tmp_path / "cache"


def built(folder):
    return sorted(path.parent.name.split("-")[0] for path in folder.glob("*/*.bin"))


@pytest.mark.parametrize("instructions", ["-mno-avx", "-mavx2 -mfma", "-mavx512f -mavx512bw"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_other_compilers_take_every_kernel(compiler, instructions, monkeypatch):
    monkeypatch.setenv("CXX", f"{compiler} {instructions}")
    assert building._for_each_source(cpu.Cpu(2), cpu.check_syntax) > len(SMALL_FILES)


def test_a_compilers_fault_is_found_early_and_not_remembered(cold_cache, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(DeviceError, match=r"\(scan.cu\).*CXX"):
        broken.setenv("CXX", "c++ -D__builtin_popcount=gone")
        check_compiler(cpu.Cpu(1))
    assert not built(cold_cache)
    check_compiler(cpu.Cpu(1))
    monkeypatch.setattr(building, "check_syntax", None)
    check_compiler(cpu.Cpu(1))


def test_doctor_builds_every_kernel(cold_cache, capsys):
    main(["doctor", "--device", "cpu"])
    assert "all 2 files build" in capsys.readouterr().out
    assert built(cold_cache) == ["checked", "checked", "checked", "scan", "strings"]


@pytest.mark.parametrize(("capability", "extra"), [("7.0", "cuda12"), ("7.5", "cuda13")])
def test_doctor_names_the_cuda_for_the_card(capability, extra, monkeypatch, capsys):
    def no_gpu(*_):
        raise DeviceError("none")

    def query(fields):
        return [capability if fields == "compute_cap" else "A card, 16384 MiB, 580.65.06"]

    monkeypatch.setattr(doctor, "query_gpus", query)
    monkeypatch.setattr(doctor, "open_gpu", no_gpu)
    assert not doctor._gpu_works({}, cpu.Cpu(1), None)
    assert f"pip install '.[{extra}]'" in capsys.readouterr().out


def test_one_missing_kernel_has_the_others_built(cold_cache):
    Hardware("cpu", building.FEWEST_THREADS).device.load(SMALL_FILES[0])
    for thread in threading.enumerate():
        if isinstance(thread, building._Builder):
            thread.join()
    assert built(cold_cache) == ["scan", "strings"]


def test_naming_a_default_keeps_the_cache_key():
    plain, same, other = (Source("kernels/sort.cu", d) for d in ({}, {"Key": "u64"}, {"Key": "u8"}))
    assert plain.text == same.text != other.text


def test_a_home_that_cannot_be_written_moves_the_caches(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    names = ("GENELOOM_CACHE", "XDG_CACHE_HOME", "CUPY_CACHE_DIR")
    env = {name: value for name, value in os.environ.items() if name not in names}
    monkeypatch.setattr(os, "environ", env | {"HOME": str(tmp_path / "file/home")})
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    folder = cache.cache_folder()
    hardware.move_cupy_cache()
    assert folder.parent == tmp_path and os.environ["CUPY_CACHE_DIR"] == str(folder / "cupy")
    folder.chmod(0o777)
    with pytest.raises(DeviceError, match="others may write"):
        cache.cache_folder()


def test_a_cache_that_cannot_be_written_is_named(cold_cache):
    cold_cache.touch()
    with pytest.raises(
        DeviceError, match=f"write to the kernel cache {cold_cache}.*GENELOOM_CACHE"
    ):
        cache.cached("kernel", "", lambda: b"binary")


def test_a_noexec_cache_is_named(monkeypatch, tmp_path):
    def refuse(path):
        raise OSError(f"{path}: failed to map segment from shared object")

    monkeypatch.setenv("GENELOOM_CACHE", str(cache.cache_folder()))
    monkeypatch.setattr(ctypes, "CDLL", refuse)
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_NOEXEC))
    with pytest.raises(DeviceError, match=r"mounted noexec.*GENELOOM_CACHE"):
        cpu.Cpu(1).load(SMALL_FILES[0])


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 5000}, 5000),
        ("0::/job", {"job/memory.max": 5000, "job/memory.high": 4000}, 4000),
        ("0::/", {"memory.max": 3000, "other/memory.max": 1}, 3000),
        ("5:cpu:/a\n4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": 2000}, 2000),
        ("4:memory:/docker/0123", {"memory/memory.limit_in_bytes": 1000}, 1000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, None),
    ],
)
def test_memory_follows_cgroup_limits(tmp_path, groups, files, limit):
    installed = host_memory(tmp_path)
    files = {f"sys/fs/cgroup/{name}": value for name, value in files.items()}
    for name, value in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert host_memory(tmp_path) == (limit or installed)


@pytest.mark.parametrize(
    ("choice", "gpu_works", "asked", "grant", "host", "device"),
    [
        ("cpu", False, None, None, 600, 600),
        ("cpu", False, 900, None, 900, 900),
        ("cpu", False, None, (100, False), 60, 60),
        ("cpu", False, 900, (100, False), 900, 900),
        ("cpu", False, 900, (100, True), 60, 60),
        ("auto", False, 900, (100, False), 900, 900),
        ("auto", False, 900, (100, True), 60, 60),
        ("auto", True, 50, None, 600, 50),
        ("gpu", True, 900, (100, True), 60, 900),
    ],
)
def test_the_two_budgets(monkeypatch, choice, gpu_works, asked, grant, host, device):
    def open_gpu(threads, budget):
        if not gpu_works:
            raise DeviceError("none")
        return SimpleNamespace(name="a GPU", budget=budget)

    monkeypatch.setattr(cpu, "host_memory", lambda: 1000 * 10**6)
    monkeypatch.setattr(hardware, "has_driver", lambda: True)
    monkeypatch.setattr(hardware, "open_gpu", open_gpu)
    job = Hardware(choice, 1, asked)
    if grant:
        job.grant(*grant)
    assert (job.device.budget, job.host.budget) == (device * 10**6, host * 10**6)
    assert job.device.host is job.host
