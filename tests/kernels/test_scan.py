import numpy as np
import pytest


@pytest.mark.parametrize("dtype", [bool, np.uint16, np.int32, np.uint32, np.int64])
@pytest.mark.parametrize("length", [0, 1, 1023, 1024, 70_000])
def test_offsets_are_running_sums(device, dtype, length):
    counts = np.random.default_rng(length).integers(0, 2**31, length).astype(dtype)
    offsets = device.download(device.offsets(device.upload(counts)))
    assert offsets.tolist() == [0, *np.cumsum(counts, dtype=np.int64).tolist()]
