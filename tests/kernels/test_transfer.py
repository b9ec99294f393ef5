import numpy as np
import pytest

from emulated_gpu.streams import StreamedGpu
from geneloom.kernels import transfer
from geneloom.kernels.transfer import download_large, upload_large


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(transfer, "PIECE_BYTES", 100)


@pytest.mark.parametrize("count", [0, 199, 200, 201, 1003])
def test_an_array_comes_back_whole_in_memory_of_its_own(device, count):
    array = np.random.default_rng(count).integers(0, 2**63, count, np.uint64)
    on_device = upload_large(device, array)
    assert device.download(on_device).tolist() == array.tolist()
    back = download_large(device, on_device)
    assert back.tolist() == array.tolist() and not np.shares_memory(back, array)


def test_the_threads_wait_for_the_work_before_them():
    with StreamedGpu(threads=3) as gpu, gpu.stream():
        numbers = upload_large(gpu, np.arange(300), gpu.zeros(300, np.int64))
        numbers += 1
        assert download_large(gpu, numbers).tolist() == [*range(1, 301)]
    assert not gpu.races
