"""Every kernel file builds for real GPUs; NVRTC needs none to be present."""

import re

import pytest

from geneloom.kernels.source import PACKAGE, Source

FILES = sorted(str(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("*.cu"))


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize("file", FILES)
def test_builds_with_its_default_defines(file, architecture):
    gpu = pytest.importorskip("geneloom.kernels.gpu", exc_type=ImportError)
    binary = gpu.cubin(Source(file, {"GPU": 1}), architecture).read_bytes()
    assert re.search(rb"\.text\.kernel_\w+", binary)
