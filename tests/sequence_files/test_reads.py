import gzip
import os
import random
import threading
from contextlib import closing

import pytest

from geneloom.errors import InputError
from geneloom.formats.fastx import batches, lanes
from geneloom.formats.records import Lane, Sample
from geneloom.reads.options import ReadOptions
from geneloom.reads.stream import reads_of, stream_samples
from sequence_files.plain import batches_in, fastq, listed, named, reads_in


def random_reads(rng, names):
    sizes = [rng.randrange(600) for _ in names]
    return [
        (name, bytes(rng.choices(b"ACGTN", k=size)), bytes(rng.choices(range(33, 127), k=size)))
        for name, size in zip(names, sizes, strict=True)
    ]


def test_reads_of(device):
    records = [(b"a", b"ACG", b"I5!"), (b"bb", b"", b"")]
    assert listed(device, reads_of(device, records)) == records
    assert len(reads_of(device, [])) == 0
    assert listed(device, reads_of(device, records).slice(1, 2)) == records[1:]


@pytest.mark.parametrize(("batch_reads", "at_once"), [(2, 1), (7, 2), (None, None)])
def test_each_samples_lanes_arrive_in_order(hardware, write, monkeypatch, batch_reads, at_once):
    monkeypatch.setattr(batches, "STAGING_BYTES", 1000)
    monkeypatch.setattr(lanes, "PIECE_READS", 10)
    hardware.host.threads = 8
    rng, device = random.Random(1), hardware.device
    samples, expected = [], []
    for number in range(5):
        names = [b"s%d.r%d" % (number, read) for read in range(9 * number)]
        pairs = random_reads(rng, [name for name in names for _ in range(2)])
        singles = random_reads(rng, names)
        files = (
            Lane(write(fastq(*pairs[::2]), f"{number}a"), write(fastq(*pairs[1::2]), f"{number}b")),
            Lane(write(gzip.compress(fastq(*singles)), f"{number}c")),
            Lane(write(fastq(*pairs), f"{number}d"), interleaved=True),
        )
        samples.append(Sample(str(number), files))
        in_pairs = [(True, read) for read in pairs]
        expected.append([*in_pairs, *((False, read) for read in singles), *in_pairs, None])

    found = [[] for _ in samples]
    stream = stream_samples(hardware, samples, ReadOptions(), batch_reads, at_once=at_once)
    for number, reads in list(stream):  # a batch stays valid while later ones are made
        if reads is None:
            found[number].append(None)
        else:
            assert 0 < len(reads) <= (batch_reads or 100) and not (reads.paired and len(reads) % 2)
            found[number] += [(reads.paired, read) for read in listed(device, reads)]
        assert sum(bool(items and items[-1]) for items in found) <= (at_once or 4)
    assert found == expected


def test_long_reads_fill_a_batch_before_its_count_does(device, write):
    records = [
        (b"r%d" % number, b"ACGT"[number % 4 :][:1] * 10**6, b"5" * 10**6) for number in range(9)
    ]
    found = batches_in(device, write(fastq(*records)), batch_reads=40_000)
    assert len(found) > 1
    assert [read for reads in found for read in listed(device, reads)] == records


def test_the_longer_file_is_named(cpu, write):
    long, short = write(named(b"a", b"b"), "long"), write(named(b"a"), "short")
    for paths in ((long, short), (short, long)):
        with pytest.raises(InputError, match=r"long, record 2 \('b'\).*short ends after 1 "):
            reads_in(cpu, *paths)
    with pytest.raises(InputError, match="given for both mates"):
        reads_in(cpu, long, long)


def test_uncalled_bases_and_gaps(cpu, write):
    path = write(b"\xef\xbb\xbf\n@a x \nAC.-G \n+a\n12345 \n\n@b\nA\n+\n@")
    assert reads_in(cpu, path) == [(b"a", b"ACNG", b"1235"), (b"b", b"A", b"@")]


def test_phred64_is_told_by_the_first_qualities(cpu, write, caplog):
    def last(*lines, **options):
        records = ((b"r%dx" % n, b"A" * len(line), line) for n, line in enumerate(lines))
        return reads_in(cpu, write(fastq(*records)), **options)[-1][2]

    for phred33 in (b"FI~", b"III", b"???", b"BBB", b"h5h", b"hfB" * 300):
        assert last(phred33) == phred33
    assert last(b"hfB", phred64=False) == b"hfB" and not caplog.text
    assert last(b"hfB;") == b"IG#!" and "are Phred+64" in caplog.text
    assert last(*[b"BBB"] * 300, b"hfB") == b"IG#"
    with pytest.raises(InputError, match=r"record 301 .*joins runs of both scales"):
        last(*[b"hfB"] * 300, b"IG#")


def test_a_read_past_the_callers_limit_is_named(cpu, write):
    sample = Sample("s", (Lane(write(fastq((b"a", b"AAA", b"III"), (b"b", b"AAAA", b"IIII")))),))
    with pytest.raises(InputError, match=r"record 2 \('b'\).*limit of 3 bases"):
        list(stream_samples(cpu, [sample], ReadOptions(), longest=3))


def test_mates_from_two_pipes(cpu, tmp_path):
    records = random_reads(random.Random(2), [b"r%d" % number for number in range(400)])
    pipes = tmp_path / "1", tmp_path / "2"
    for pipe, pack in zip(pipes, (bytes, gzip.compress), strict=True):
        os.mkfifo(pipe)
        threading.Thread(
            target=pipe.write_bytes, args=(pack(fastq(*records)),), daemon=True
        ).start()
    assert reads_in(cpu, *pipes) == [read for read in records for _ in pipes]


def test_batches_shrink_when_memory_is_short(device, write, monkeypatch):
    def empty(shape, dtype):
        if shape == (6, 8):
            raise MemoryError
        return device.xp.empty(shape, dtype)

    monkeypatch.setattr(device, "empty", empty)
    path = write(named(*b"a b c d e f".split()))
    assert [len(reads) for reads in batches_in(device, path, batch_reads=8)] == [4, 2]


def test_a_missing_file_is_named(cpu, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        reads_in(cpu, tmp_path / "absent")


def test_closing_early_ends_the_threads(cpu, write):
    before = set(threading.enumerate())
    sample = Sample("s", (Lane(write(named(*(b"r%d" % number for number in range(999))))),))
    with closing(stream_samples(cpu, [sample] * 3, ReadOptions(), 2)) as stream:
        assert len(next(stream)[1]) == 2
    assert list(stream) == []
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
