import gzip
import io
import random
from functools import partial

import pytest
from Bio import bgzf
from isal import igzip

from geneloom.formats import blocks, inflate
from geneloom.formats.faults import DamagedError
from sequence_files.plain import fastq

RNG = random.Random(1)
TEXT = fastq(
    *(
        (b"run:%d" % read, bytes(RNG.choices(b"ACGT", k=100)), bytes(RNG.choices(b"FFFF:,", k=100)))
        for read in range(3000)
    )
)


def as_bgzf(text):
    writer = bgzf.BgzfWriter(fileobj=(file := io.BytesIO()))
    writer.write(text)
    writer.flush()
    return file.getvalue() + gzip.compress(b"")


def with_name(text):
    with gzip.GzipFile("reads.fq", "wb", 6, file := io.BytesIO()) as packed:
        packed.write(text)
    return file.getvalue()


@pytest.fixture(autouse=True)
def small_stretches(monkeypatch):
    monkeypatch.setattr(inflate, "FIRST_STRETCH_BYTES", 20_000)
    monkeypatch.setattr(inflate, "MOST_SYMBOLS", 300_000)
    monkeypatch.setattr(blocks, "LARGE_GZIP_BYTES", 1)


@pytest.mark.parametrize(
    "pack", [with_name, igzip.compress, as_bgzf, partial(gzip.compress, compresslevel=0)]
)
@pytest.mark.parametrize("threads", [1, 3])
def test_usual_files_need_no_library(write, monkeypatch, pack, threads):
    monkeypatch.delattr(blocks, "_gzip_pieces")
    pieces = list(blocks.text_blocks(write(pack(TEXT)), threads))
    assert len(pieces) > 2 and b"".join(pieces) == TEXT


def test_bgzf_that_stops_between_members_is_suspected(write, caplog):
    assert b"".join(blocks.text_blocks(write(as_bgzf(b"text")))) == b"text" and not caplog.text
    assert b"".join(blocks.text_blocks(write(as_bgzf(b"text")[:-20]))) == b"text"
    assert "may be truncated" in caplog.text


def test_a_huge_block_is_left_to_the_library(write):
    packed = gzip.compress(TEXT, 1) + gzip.compress(b"A" * 10**6)
    assert b"".join(blocks.text_blocks(write(packed), 3)) == TEXT + b"A" * 10**6


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("place", [-1, -5, 70_000])
def test_damage_is_found(write, threads, place):
    packed = bytearray(gzip.compress(TEXT, 1))
    packed[place] ^= 1
    with pytest.raises(DamagedError, match="damaged"):
        list(blocks.text_blocks(write(packed), threads))


def test_the_text_before_a_cut_is_the_same_on_any_threads(write):
    path, found = write(gzip.compress(TEXT, 1)[:150_000]), {1: [], 3: []}
    for threads, pieces in found.items():
        with pytest.raises(DamagedError, match="truncated"):
            for piece in blocks.text_blocks(path, threads):
                pieces.append(piece.tobytes())
    text = b"".join(found[1])
    assert text == b"".join(found[3]) == TEXT[: len(text)] and len(text) > 300_000
