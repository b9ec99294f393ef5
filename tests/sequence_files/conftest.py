import pytest


@pytest.fixture
def write(tmp_path):
    def write(content, name="input"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def gpu(device):
    if not device.is_gpu:
        pytest.skip("the CPU always reads on the host")
    return device
