"""The threads that read, align and write wait for their GPU streams wherever they must."""

import gzip
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import MagicMock

import numpy as np
import pytest

from emulated_gpu.streams import StreamedGpu
from geneloom.formats.fastx import batches, gpu_fastq, lanes
from geneloom.kernels import Hardware
from geneloom.mapping import Lane, MappingOptions, SamOptions, Sample, samples
from geneloom.mapping.samples import SampleTask, map_samples
from geneloom.reads.stream import stream_samples


@pytest.fixture
def gpu():
    with StreamedGpu(threads=4) as gpu:
        yield gpu


def in_another_stream(gpu, work):
    def run():
        with gpu.stream():
            return work()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


@pytest.mark.parametrize("waits", [True, False])
def test_the_emulated_gpu_notices_a_missing_wait(gpu, waits):
    with gpu.stream():
        numbers = gpu.upload(np.arange(8))
        numbers[:4] += 1
        in_another_stream(gpu, lambda: gpu.download(numbers[4:]))
        assert not gpu.races
        if waits:
            gpu.synchronize()
        in_another_stream(gpu, lambda: gpu.download(numbers))
    assert bool(gpu.races) != waits


@pytest.mark.parametrize("waits", [True, False])
def test_the_emulated_gpu_notices_an_early_free(gpu, waits):
    numbers = gpu.upload(np.arange(8))
    with gpu.stream():
        numbers.sum()
        if waits:
            gpu.synchronize()
        del numbers
    assert bool(gpu.races) != waits


@pytest.mark.parametrize(
    ("ending", "with_host", "sort"),
    [("bam", True, False), ("bam", False, True), (None, False, False)],
)
def test_mapping_has_no_race(gpu, study, tmp_path, monkeypatch, ending, with_host, sort):
    monkeypatch.setattr(samples, "stream_samples", partial(stream_samples, batch_reads=80))
    monkeypatch.setattr("geneloom.mapping.memory.BYTES_PER_THREAD", 1)
    monkeypatch.setattr("geneloom.mapping.memory.SORTING_SHARE", 0)
    monkeypatch.setattr("geneloom.mapping.memory.LEAST_SORTING_SHARE", 0)
    monkeypatch.setattr("geneloom.mapping.memory.LEAST_SORTING_BYTES", 140_000)
    monkeypatch.setattr(batches, "STAGING_BYTES", 1 << 16)
    monkeypatch.setattr(lanes, "GPU_GZIP_BYTES", 1)
    monkeypatch.setattr(gpu_fastq, "MOST_SYMBOLS", 100_000)
    packed = tmp_path / "gut.fq.gz"
    packed.write_bytes(gzip.compress(study.mates[0].read_bytes()))
    # The aligner holds pairs back until it knows their insert size.
    given = {"on_host": Lane(*study.mates), "on_gpu": Lane(packed)}
    tasks = [
        SampleTask(Sample(name, (lane,)), tmp_path / name, ending and tmp_path / f"{name}.{ending}")
        for name, lane in given.items()
    ]
    hardware = Hardware("cpu", threads=4)
    hardware.device = gpu
    options = MappingOptions(sam=SamOptions(sort=sort))
    map_samples(study.index, tasks, options, hardware, study.host if with_host else None)
    assert all(task.counts.exists() for task in tasks)
    assert not gpu.races


def test_the_real_gpu_waits_where_the_emulated_one_does(monkeypatch):
    module = pytest.importorskip("geneloom.kernels.gpu", exc_type=ImportError)
    cupy, real = MagicMock(), module.Gpu.__new__(module.Gpu)
    monkeypatch.setattr(module, "cupy", cupy)

    def calls():
        names = [name for name, *_ in cupy.mock_calls if name.endswith((".synchronize", ".set"))]
        cupy.reset_mock()
        return names

    with real.stream():
        assert calls() == ["cuda.get_current_stream().synchronize"]
    assert calls() == ["cuda.Stream().__enter__().synchronize"]
    real.upload(np.arange(8))
    assert calls() == ["empty().set", "cuda.get_current_stream().synchronize"]
