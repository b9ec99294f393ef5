import gzip
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.formats.sam.bam_blocks import BLOCK_BYTES, compress


def blocks_of(device, text):
    """Each block, cut out by the size that it states."""
    blocks = compress(device, device.upload(np.frombuffer(text, np.uint8)))
    rest = device.download(blocks.data).tobytes()
    blocks = []
    while rest:
        size = int.from_bytes(rest[16:18], "little") + 1
        blocks.append(rest[:size])
        rest = rest[size:]
    return blocks


def check(device, cpu, text):
    blocks = blocks_of(device, text)
    pieces = [text[at : at + BLOCK_BYTES] for at in range(0, len(text), BLOCK_BYTES)]
    assert list(map(gzip.decompress, blocks)) == pieces
    assert blocks == blocks_of(cpu, text)
    return sum(map(len, blocks))


@given(
    seed=st.integers(0, 10**6), size=st.sampled_from([0, 1, 7, 8, 9, 300, BLOCK_BYTES + 1, 150_000])
)
def test_zlib_reads_back_any_mix_of_copies(device, cpu, seed, size):
    rng, text = random.Random(seed), bytearray()
    while len(text) < size:
        start = max(len(text) - int(2 ** rng.uniform(0, 16)), 0)
        text += rng.randbytes(rng.choice([0, 1, 30])) + text[start : start + rng.randint(1, 600)]
    check(device, cpu, bytes(text[:size]))


def fibonacci_letters():
    """Huffman's code for these has words of over 15 bits."""
    counts = [1, 2]
    while sum(counts) < BLOCK_BYTES // 3:
        counts.append(counts[-1] + counts[-2])
    rng = random.Random(0)
    letters = [letter for letter, count in enumerate(counts) for _ in range(count)]
    letters += rng.choices(range(100, 108), k=BLOCK_BYTES - len(letters))
    return bytes(rng.sample(letters, len(letters)))


@pytest.mark.parametrize(
    ("text", "most"),
    [
        pytest.param(random.Random(0).randbytes(BLOCK_BYTES), 1.01, id="noise"),
        pytest.param(bytes(2 * BLOCK_BYTES), 0.01, id="zeros"),
        pytest.param(fibonacci_letters(), 0.55, id="skewed"),
        pytest.param((b"just too far".ljust(32769, b"\0") * 2)[:BLOCK_BYTES], 0.01, id="far"),
    ],
)
def test_extremes(device, cpu, text, most):
    assert check(device, cpu, text) < most * len(text)
