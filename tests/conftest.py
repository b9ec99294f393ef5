import importlib
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from emulated_gpu import EmulatedGpu
from geneloom.errors import DeviceError
from geneloom.kernels import Device, Hardware
from geneloom.kernels.cpu import Cpu
from geneloom.kernels.hardware import open_gpu
from guards.defines import checked

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# Hypothesis also draws constants from the loaded modules, which vary with the order of tests.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption(
        "--devices",
        help="some of cpu,emulated,gpu; default: cpu and gpu, or cpu and emulated with no GPU",
    )
    parser.addoption(
        "--require",
        default="",
        help="programs, such as samtools,Slurm: a test that would skip for lack of one fails",
    )
    parser.addoption(
        "--no-pool",
        action="store_true",
        help="allocate each GPU array on its own, so that compute-sanitizer sees its bounds",
    )


@cache
def open_device(name):
    return {"cpu": Cpu, "emulated": EmulatedGpu, "gpu": open_gpu}[name](2)


@cache
def default_devices():
    try:
        open_device("gpu")
    except DeviceError:
        return "cpu,emulated"
    return "cpu,gpu"


def pytest_generate_tests(metafunc):
    """A test that takes `device` or `hardware` runs on each device; `device_name` says which."""
    if "device_name" in metafunc.fixturenames:
        names = (metafunc.config.getoption("--devices") or default_devices()).split(",")
        if metafunc.definition.get_closest_marker("large"):
            names = [name for name in names if name != "emulated"]
        metafunc.parametrize("device_name", names)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and isinstance(report.longrepr, tuple):
        reason, required = report.longrepr[2], item.config.getoption("--require").split(",")
        if any(name and name.lower() in reason.lower() for name in required):
            report.outcome, report.longrepr = "failed", f"{reason}, and --require forbids that"
    return report


def pytest_make_parametrize_id(val, argname):
    """Bytes may hold a time, as gzip's do, and every worker must collect the same names."""
    return argname if isinstance(val, bytes) else None


def pytest_configure(config):
    config.addinivalue_line("markers", "large: runs on real devices only, never the emulated GPU")
    Device.load = checked(Device.load)
    if config.getoption("--no-pool"):
        importlib.import_module("cupy").cuda.set_allocator(None)
    # Commands that tests start use this checkout, whether or not it is installed.
    paths = [str(ROOT / "workflow/scripts"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@pytest.fixture
def device(device_name):
    """A test may change its `budget` and `threads`, to cross the edges of batches."""
    device = open_device(device_name)
    budget, threads = device.budget, device.threads
    yield device
    device.budget, device.threads = budget, threads


@pytest.fixture
def cpu():
    return open_device("cpu")


@pytest.fixture
def hardware(device):
    hardware = Hardware("cpu", threads=2)
    hardware.device = device
    return hardware


@pytest.fixture(scope="session")
def shared():
    """The public data beside the checkout."""
    folder = Path(os.environ.get("GENELOOM_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("the shared data is not beside the checkout")
    return folder
