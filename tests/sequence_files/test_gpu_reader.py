"""Large gzip files take another way on the GPU; here small ones do too."""

import gzip
import io
import random
import zlib
from functools import partial
from itertools import chain

import pytest
from Bio import bgzf
from isal import igzip

from geneloom.errors import InputError
from geneloom.formats.fastx import gpu_fastq, gpu_inflate, lanes
from sequence_files.fuzz import TROUBLE, damage, outcome
from sequence_files.plain import fastq, marks_in, named, reads_in


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(lanes, "GPU_GZIP_BYTES", 1)
    monkeypatch.setattr(gpu_fastq, "MOST_SYMBOLS", 24_000)
    monkeypatch.setattr(gpu_fastq, "TILE_BYTES", 1024)
    monkeypatch.setattr(gpu_inflate, "STRETCH_BYTES", 384)
    monkeypatch.setattr(gpu_inflate, "SPARE_SYMBOLS", 100)
    monkeypatch.setattr(gpu_inflate, "CHECKSUM_STEP", 256)


def records(count, ending=b"", seed=1, sizes=(0, 1, 30, 50, 77)):
    rng = random.Random(seed)
    for number in range(count):
        size = rng.choice(sizes)
        bases, qualities = rng.choices(b"ACGTACGTNr", k=size), rng.choices(b"FFFFFF@+", k=size)
        yield b"run:%d%s" % (number, ending), bytes(bases), bytes(qualities)


def in_small_blocks(text, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    packer = zlib.compressobj(level, zlib.DEFLATED, 31, 2, strategy)
    return packer.compress(text) + packer.flush()


def as_bgzf(text):
    writer = bgzf.BgzfWriter(fileobj=(file := io.BytesIO()), compresslevel=1)
    writer.write(text)
    writer.flush()
    return file.getvalue() + gzip.compress(b"")


def without_the_host(monkeypatch, device, *paths, **options):
    with monkeypatch.context() as patch:
        patch.delattr(lanes.LaneReader, "pieces")
        return reads_in(device, *paths, **options)


def test_pairs_in_members_of_every_kind(gpu, cpu, write, small, monkeypatch):
    first = fastq(*records(160, b"/1 x")) + b"\n\n"
    second = fastq(*records(160, b"/2", seed=2)).replace(b"\n", b"\r\n")[:-2]
    members = (
        in_small_blocks(second[:5000]),
        gzip.compress(b""),
        in_small_blocks(second[5000:5500], level=0),
        in_small_blocks(second[5500:6000], strategy=zlib.Z_FIXED) + bytes(9),
        in_small_blocks(second[6000:], level=1),
    )
    paths = write(in_small_blocks(first), "1"), write(b"".join(members), "2")
    assert without_the_host(monkeypatch, gpu, *paths, batch_reads=70) == reads_in(cpu, *paths)


def test_interleaved_text_that_packs_very_well(gpu, cpu, write, small, monkeypatch):
    monkeypatch.setattr(gpu_fastq, "MOST_SYMBOLS", 200_000)
    record = b"@r%d x\n" + b"AC" * 90 + b"\n+r%d x\n" + b"I" * 180 + b"\n"
    path = write(in_small_blocks(b"".join(record % (n // 2, n // 2) for n in range(24))))
    assert without_the_host(monkeypatch, gpu, path, batch_reads=11) == reads_in(cpu, path)


def test_failed_reads_and_numbered_mates(gpu, cpu, write, small, monkeypatch):
    def mates(mate):
        failed = {1: (4, 9), 2: (4, 17)}[mate]
        return [b"Y:%d_R%d_7 %d:%c:0:AC" % (n, mate, mate, b"NY"[n in failed]) for n in range(30)]

    paths = [write(gzip.compress(named(*mates(mate))), str(mate)) for mate in (1, 2)]
    both = write(gzip.compress(named(*chain(*zip(mates(1), mates(2), strict=True)))))
    for files in (paths, [both], paths[:1]):
        expected = reads_in(cpu, *files), marks_in(cpu, *files)
        with monkeypatch.context() as patch:
            patch.delattr(lanes.LaneReader, "pieces")
            found = reads_in(gpu, *files, batch_reads=8), marks_in(gpu, *files, batch_reads=8)
        assert found == expected and sum(expected[1]) == (2 if files == paths[:1] else 6)


def test_the_host_goes_on_from_a_lone_read_or_a_late_pair(gpu, cpu, write, small, caplog):
    pairs = [b"p%d/%d" % (n, mate) for n in range(20) for mate in (1, 2)]
    singles = [b"s%d" % n for n in range(300)]
    path = write(gzip.compress(named(*pairs[:31], *pairs[32:])))
    expected = reads_in(cpu, path)
    caplog.clear()
    assert reads_in(gpu, path, batch_reads=24) == expected and "1 of 20" in caplog.text
    with pytest.raises(InputError, match="later reads are mates"):
        reads_in(gpu, write(gzip.compress(named(*singles, *pairs))), batch_reads=24)


def test_a_false_start_is_passed_over(gpu, cpu, write, small, monkeypatch):
    """A member's extra field holds what looks like a block."""
    text = fastq(*records(60))
    decoy = bytes(400) + in_small_blocks(text)[10:200] + bytes(400)
    second = in_small_blocks(text[2000:])
    second = (
        second[:3] + b"\4" + second[4:10] + len(decoy).to_bytes(2, "little") + decoy + second[10:]
    )
    path = write(in_small_blocks(text[:2000]) + second)
    assert without_the_host(monkeypatch, gpu, path) == reads_in(cpu, path)


def test_the_host_goes_on_from_an_unusual_record(gpu, cpu, write, small):
    text = fastq(*records(30)) + b"@wrapped\nAC\nG.\n+\nII\nII\n" + fastq(*records(5))
    path = write(in_small_blocks(text))
    assert reads_in(gpu, path, batch_reads=8) == reads_in(cpu, path)


@pytest.mark.parametrize("change", ["checksum", "size", "cut", "no trailer", "mate"])
def test_faults_are_named_as_on_the_host(gpu, cpu, write, small, change):
    text = fastq(*records(20))
    packed = in_small_blocks(text)
    changed = {
        "checksum": packed[:-8] + bytes(4) + packed[-4:],
        "size": packed[:-4] + bytes(4),
        "cut": packed[:-40],
        "no trailer": packed[:-8],
        "mate": in_small_blocks(text.replace(b"run:17", b"run:71")),
    }
    paths = write(packed, "1"), write(changed[change], "2")
    with pytest.raises(InputError):
        reads_in(gpu, *paths)
    assert outcome(reads_in, gpu, *paths) == outcome(reads_in, cpu, *paths)


def test_damaged_text_reads_as_on_the_host(gpu, cpu, write, small):
    rng, text = random.Random(1), fastq(*records(9, b"/1 x", sizes=(0, 1, 9)))
    first = write(gzip.compress(text), "1")
    for _ in range(25 if "emulated" in gpu.name else 150):
        packed = gzip.compress(damage(rng, text.replace(b"/1", b"/2"), 0, TROUBLE), 0)
        paths = first, write(packed, "2")
        assert outcome(reads_in, gpu, *paths) == outcome(reads_in, cpu, *paths)


def test_damaged_packing_reads_as_on_the_host(gpu, cpu, write, small):
    rng = random.Random(1)
    for seed in range(8 if "emulated" in gpu.name else 150):
        text = fastq(*records(25, seed=seed))
        strategy = rng.choice([0, 0, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE, zlib.Z_FIXED])
        packed = in_small_blocks(text[:1500]) + in_small_blocks(text[1500:], 6, strategy)
        path = write(damage(rng, packed, len(packed) // 2, range(256)))
        assert outcome(reads_in, gpu, path) == outcome(reads_in, cpu, path)


@pytest.mark.large
@pytest.mark.parametrize("pack", [partial(gzip.compress, compresslevel=4), igzip.compress, as_bgzf])
def test_a_file_of_many_chunks(gpu, cpu, write, monkeypatch, pack):
    monkeypatch.setattr(gpu_fastq, "MOST_SYMBOLS", 8 << 20)
    monkeypatch.setattr(lanes, "GPU_GZIP_BYTES", 1)
    path = write(pack(fastq(*records(20_000, sizes=(35, 150, 251))) * 4))
    found = without_the_host(monkeypatch, gpu, path, batch_reads=30_000)
    assert found == reads_in(cpu, path)
