"""Say what this machine has, and how to mend what is missing. On a cluster, run it in a job.

It builds every kernel, which takes a while the first time and fills the kernel cache. It fails if
the C++ compiler or the cache does not work, or, with --device gpu, the GPU.

examples:
  geneloom doctor
  srun --partition gpu --gpus 1 geneloom doctor --device gpu
"""

import argparse
import shutil
import subprocess

import numpy as np

from geneloom.cli.arguments import add_hardware
from geneloom.driver import OLDEST_CAPABILITY
from geneloom.errors import DeviceError
from geneloom.kernels import Device, Hardware
from geneloom.kernels.building import build_all, check_compiler
from geneloom.kernels.cache import cache_folder
from geneloom.kernels.cpu import compiler
from geneloom.kernels.hardware import open_gpu
from geneloom.study.gpus import query_gpus
from geneloom.study.versions import installed_versions

FIRST_CUDA_13_DRIVER = 580
FIRST_CUDA_13_CARD = 7.5  # compute capability; a V100 has 7.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    found = installed_versions()
    _say("versions", ", ".join(f"{name} {version}" for name, version in found.items()))
    _say("cache", f"{cache_folder()} (GENELOOM_CACHE moves it)")
    host = Hardware("cpu", args.threads, args.memory_mb).host
    faults = []
    try:
        check_compiler(host)
        verdict = _try(host)
        version = subprocess.run([*compiler(), "--version"], capture_output=True, text=True).stdout
        _say("compiler", f"{shutil.which(compiler()[0])}: {version.splitlines()[0]}")
        _say("CPU", verdict)
    except (DeviceError, OSError) as error:
        _say("CPU", str(error))
        faults.append("kernels do not work on the CPU, which every command needs")
    if (
        args.device != "cpu"
        and not _gpu_works(found, host, args.memory_mb)
        and args.device == "gpu"
    ):
        faults.append("no GPU works")
    if faults:
        raise DeviceError("; ".join(faults))


def _gpu_works(found: dict[str, str], host: Device, memory_mb: int | None) -> bool:
    cards = [line.rsplit(", ", 1) for line in query_gpus("name,memory.total,driver_version")]
    driver = cards[0][1] if cards else None
    cupy = [f"{name} {version}" for name, version in found.items() if name.startswith("cupy")]
    is_old = bool(driver and int(driver.split(".")[0]) < FIRST_CUDA_13_DRIVER)
    capabilities = [float(text) for text in query_gpus("compute_cap") if text[:1].isdigit()]
    has_old_card = any(capability < FIRST_CUDA_13_CARD for capability in capabilities)
    extra = "cuda12" if is_old or has_old_card else "cuda13"
    install = f"in geneloom's checkout, run: pip install '.[{extra}]'"
    _say(
        "driver", driver or "none: for a GPU, install NVIDIA's driver or go to a node that has one"
    )
    for card, _ in cards:
        _say("card", card)
    if capabilities and max(capabilities) < OLDEST_CAPABILITY:
        _say("GPU", "older than the V100, and so not usable: --device auto takes the CPU")
        return False
    if has_old_card:
        _say("CUDA", "needs to be 12, since 13 no longer builds for cards as old as the V100")
    _say("CuPy", ", ".join(cupy) or f"not installed; for a GPU, {install}")
    try:
        _say("GPU", _try(open_gpu(host.threads, memory_mb and memory_mb * 10**6)))
    except DeviceError as error:
        _say("GPU", f"not usable, so --device auto takes the CPU: {error.__cause__ or error}")
        if driver and cupy:
            _say("mend", f"uninstall every cupy package; then, {install}")
        return False
    return True


def _try(device: Device) -> str:
    device.before_compiling = lambda _: None  # all are built here
    files = build_all(device)
    sums = device.download(device.offsets(device.upload(np.arange(5))))
    if sums.tolist() != [0, 0, 1, 3, 6, 10]:
        raise DeviceError(f"a trial kernel gave a wrong result on {device.name}")
    budget = f"{device.budget // 10**6:,} MB"
    return f"{device.name} runs kernels, with a budget of {budget}; all {files} files build"


def _say(topic: str, text: str) -> None:
    print(f"{topic:9} {text}", flush=True)
