"""The GPU's inflater against zlib, on blocks long enough for every lane to have a piece."""

import random
import zlib

import numpy as np
import pytest

from geneloom.formats.fastx.gpu_inflate import WINDOW, GpuInflater, InflateBuffers

STRATEGIES = {
    "default": zlib.Z_DEFAULT_STRATEGY,
    "literals": zlib.Z_HUFFMAN_ONLY,
    "runs": zlib.Z_RLE,
    "fixed": zlib.Z_FIXED,
}


def inflated(gpu, path):
    buffers = InflateBuffers(gpu, 4 << 20, gpu.pinned(1 << 20))
    text, end = gpu.empty(8 << 20, np.uint8), WINDOW
    with path.open("rb") as file:
        inflater = GpuInflater(buffers, file.fileno())
        while not inflater.finished:
            end = inflater.inflate(text, end)
    return gpu.download(text[WINDOW:end]).tobytes()


def packed(text, strategy="default", level=6):
    packer = zlib.compressobj(level, zlib.DEFLATED, 31, 9, STRATEGIES[strategy])
    return packer.compress(text) + packer.flush()


def mixed_text(rng, size):
    """Bytes so rare that their words are the longest, and matches of any length and distance."""
    text, weights = bytearray(b"@"), [0.7**rank + 1e-4 for rank in range(256)]
    while len(text) < size:
        text += bytes(rng.choices(range(256), weights, k=rng.randrange(40)))
        back = min(int(WINDOW ** rng.random()), len(text))
        for _ in range(int(300 ** rng.random() ** 2)):
            text.append(text[-back])
    return bytes(text)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_blocks_of_every_kind(gpu, write, strategy):
    for seed in range(1 if "emulated" in gpu.name else 40):
        rng = random.Random(f"{strategy}{seed}")
        text = mixed_text(rng, rng.randrange(20_000, 30_000) * (seed % 8 + 1))
        assert inflated(gpu, write(packed(text, strategy, rng.randint(1, 9)))) == text


def test_a_code_that_never_synchronises(gpu, write):
    """All but the rarest words have three bits, so a lane that starts amiss stays so."""
    text = bytes(random.Random(1).choices(b"ABCDEFG", k=15_000))
    assert inflated(gpu, write(packed(text, "literals"))) == text


def test_a_block_may_end_at_any_bit_of_a_piece(gpu, write):
    """With two bits a letter, these end before, at and after the ends of lanes' pieces."""
    text = bytes(random.Random(1).choices(b"ACG", k=2100))
    sizes = [*range(508, 516), *range(1020, 1028)] if "emulated" in gpu.name else range(2100)
    members = [text[:size] for size in sizes]
    path = write(b"".join(packed(member, "literals") for member in members))
    assert inflated(gpu, path) == b"".join(members)
