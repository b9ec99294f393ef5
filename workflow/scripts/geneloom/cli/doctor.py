"""Say what this machine has, and how to mend what is missing. On a cluster, run it in a job.

It fails if the C++ compiler or the kernel cache does not work, or, with --device gpu, the GPU.

examples:
  geneloom doctor
  srun --partition gpu --gpus 1 geneloom doctor --device gpu
"""

import argparse
import shutil
import subprocess

import numpy as np

from geneloom.cli.arguments import add_hardware
from geneloom.errors import DeviceError
from geneloom.kernels import Device, Hardware
from geneloom.kernels.cache import cache_folder
from geneloom.kernels.cpu import compiler
from geneloom.kernels.hardware import open_gpu
from geneloom.study.gpus import query_gpus
from geneloom.study.record import versions

FIRST_CUDA_13_DRIVER = 580


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    found = versions()
    _say("versions", ", ".join(f"{name} {version}" for name, version in found.items()))
    _say("cache", f"{cache_folder()} (GENELOOM_CACHE moves it)")
    host = Hardware("cpu", args.threads, args.memory_mb).host
    faults = []
    try:
        verdict = _try(host)
        version = subprocess.run([*compiler(), "--version"], capture_output=True, text=True).stdout
        _say("compiler", f"{shutil.which(compiler()[0])}: {version.splitlines()[0]}")
        _say("CPU", verdict)
    except (DeviceError, OSError) as error:
        _say("compiler", str(error))
        faults.append("kernels cannot be built for the CPU, which every command needs")
    if args.device != "cpu" and not _gpu_works(found, host) and args.device == "gpu":
        faults.append("no GPU works")
    if faults:
        raise DeviceError("; ".join(faults))


def _gpu_works(found: dict[str, str], host: Device) -> bool:
    cards = [line.rsplit(", ", 1) for line in query_gpus("name,memory.total,driver_version")]
    driver = cards[0][1] if cards else None
    cupy = [f"{name} {version}" for name, version in found.items() if name.startswith("cupy")]
    extra = "cuda12" if driver and int(driver.split(".")[0]) < FIRST_CUDA_13_DRIVER else "cuda13"
    install = f"in geneloom's checkout, run: pip install '.[{extra}]'"
    _say(
        "driver", driver or "none: for a GPU, install NVIDIA's driver or go to a node that has one"
    )
    for card, _ in cards:
        _say("card", card)
    _say("CuPy", ", ".join(cupy) or f"not installed; for a GPU, {install}")
    try:
        _say("GPU", _try(open_gpu(host.threads)))
    except DeviceError as error:
        _say("GPU", f"not usable, so --device auto takes the CPU: {error.__cause__ or error}")
        if driver and cupy:
            _say("mend", f"uninstall every cupy package; then, {install}")
        return False
    return True


def _try(device: Device) -> str:
    sums = device.download(device.offsets(device.upload(np.arange(5))))
    if sums.tolist() != [0, 0, 1, 3, 6, 10]:
        raise DeviceError(f"a trial kernel gave a wrong result on {device.name}")
    return f"{device.name} runs kernels, with a budget of {device.budget // 10**6:,} MB"


def _say(topic: str, text: str) -> None:
    print(f"{topic:9} {text}", flush=True)
