"""Joined streams are read whole, or refused."""

import bz2
import gzip
import io
import lzma
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from geneloom.errors import InputError
from geneloom.formats import bzip2_blocks, compression, xz_blocks
from geneloom.formats.compression import DamagedError, unpacked
from sequence_files.plain import named, reads_in, sequences_in

SKIPPABLE = b"\x50\x2a\x4d\x18\4\0\0\0size"
PARTS = named(b"a " + b"long " * 20, b"b"), named(b"c")


def zstd(text):
    with xopen(file := io.BytesIO(), "wb", format="zst", threads=0) as packer:
        packer.write(text)
    return file.getvalue()


def pzstd(text):
    return SKIPPABLE + zstd(text)


PACKERS = pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd, pzstd])


def whole(packed):
    return unpacked(io.BufferedReader(io.BytesIO(packed))).read()


@PACKERS
@given(st.lists(st.tuples(st.binary(min_size=1), st.sampled_from([0, 0, 4, 200])), max_size=3))
def test_streams_with_padding_between_them(monkeypatch, pack, streams):
    monkeypatch.setattr(compression, "INPUT_BYTES", 64)
    monkeypatch.setattr(compression, "PIECE_BYTES", 5)
    packed = b"".join(pack(text) + bytes(padding) for text, padding in streams)
    assert whole(packed) == b"".join(text for text, _ in streams)


@PACKERS
def test_no_damage_or_cut_in_a_later_stream_loses_text_silently(pack):
    first, second = map(pack, PARTS)
    start = len(SKIPPABLE) + 1 if pack is pzstd else 1
    for at in range(start, len(second)):
        with pytest.raises(DamagedError):
            whole(first + second[:at])
    for at in range(3):
        with pytest.raises(DamagedError):
            whole(first + second[:at] + b"?" + second[at + 1 :])


@PACKERS
def test_reads_and_sequences(cpu, write, pack):
    first, second = map(pack, PARTS)
    for read in (reads_in, sequences_in):
        assert [record[0][:1] for record in read(cpu, write(first + bytes(4) + second))] == [
            *b"a b c".split()
        ]
        with pytest.raises(InputError, match=r"record 3.*damaged"):
            read(cpu, write(first + b"?" + second[1:]))


TEXT = bytes(random.Random(1).choices(b"ACGT\n", k=350_000))


def xz_in_blocks(text, *options):
    if not shutil.which("xz"):
        pytest.skip("needs xz")
    command = "xz", "-0", f"--block-size={len(text) // 4 + 1}", *options
    return subprocess.run(command, input=text, capture_output=True, check=True).stdout


def from_file(path, threads):
    with path.open("rb") as file:
        return unpacked(file, threads).read()


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except DamagedError as error:
        return str(error)


@pytest.mark.parametrize("threads", [1, 3])
def test_bzip2_blocks_of_joined_streams(write, threads):
    path = write(bz2.compress(TEXT, 1) + bz2.compress(b"end"))
    with path.open("rb") as file:
        assert b"".join(bzip2_blocks.pieces(file, threads)) == TEXT + b"end"


@pytest.mark.parametrize("options", [["-T1"], ["-T2"], ["--check=none"], ["--check=sha256"]])
def test_xz_blocks_of_joined_streams(write, options):
    streams = xz_in_blocks(TEXT, *options), lzma.compress(b""), lzma.compress(b"end"), b""
    with write(bytes(8).join(streams)).open("rb") as file:
        texts = list(xz_blocks.pieces(file, 3))
    assert (len(texts), b"".join(texts)) == (5, TEXT + b"end")


def test_xz_blocks_too_large_to_hold_come_in_pieces(monkeypatch, write):
    monkeypatch.setattr(xz_blocks, "TEXT_BYTES_PER_THREAD", 1000)
    monkeypatch.setattr(compression, "PIECE_BYTES", 1000)
    with write(xz_in_blocks(TEXT)).open("rb") as file:
        texts = list(compression.unpacked_pieces(file, "xz", 3))
    assert (max(map(len, texts)), b"".join(texts)) == (1000, TEXT)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("pack", [bz2.compress, xz_in_blocks])
def test_a_file_read_by_blocks_has_the_text_or_error_of_its_streams(
    monkeypatch, write, pack, threads
):
    monkeypatch.setattr(bzip2_blocks, "PIECE_BYTES", 7)
    first, second = map(pack, PARTS)
    sound = first + second + first
    files = [first + between + second for between in (b"", b"\0", bytes(4), b"junk")]
    files += [sound + bytes(3), sound + b"junk"]
    for at in range(6, len(sound), 1 if pack is bz2.compress else 3):
        files += [sound[:at], sound[:at] + bytes([sound[at] ^ 0x20]) + sound[at + 1 :]]
    for packed in files:
        assert outcome(from_file, write(packed), threads) == outcome(whole, packed)


@pytest.mark.parametrize("pack", [bz2.compress, xz_in_blocks])
def test_blocks_from_a_pipe(pack):
    reading, writing = os.pipe()
    os.write(writing, pack(TEXT[:1000]))
    os.close(writing)
    assert from_file(Path(f"/dev/fd/{reading}"), 3) == TEXT[:1000]
    os.close(reading)


def test_python_exits_cleanly_while_a_daemon_thread_reads_bzip2(write):
    program = """
import sys, threading
from geneloom.formats.compression import unpacked
text = unpacked(open(sys.argv[1], "rb"), 2)
text.read(1)
threading.Thread(target=text.read, daemon=True).start()
"""
    path = write(bz2.compress(TEXT) * 100)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", program, path], env=environment).returncode == 0
