"""Sorted alignments and their index, against Python's sort and against htslib."""

import random
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geneloom.formats.sam.sorting import Sorter, sorted_run
from geneloom.kernels import Strings
from geneloom.mapping.options import SamOptions
from geneloom.mapping.writer import Writers
from geneloom.reads.stream import reads_of
from mapping.invented import Found, Place, alignments_of, letters

WINDOW = 2**14
FOR_BAI = [40, 0, 5 * WINDOW, 900, 2**29 - 1, 77]
FOR_CSI = [*FOR_BAI, 2**31 - 1]


@settings(max_examples=15)
@given(
    batches=st.lists(
        st.lists(st.tuples(st.sampled_from([0, 1, 2, 7, 2**40]), st.binary(max_size=30))),
        max_size=6,
    ),
    room=st.sampled_from([100, 700, 10**6]),
)
def test_the_sorter_is_stable_in_any_room(device, tmp_path, batches, room):
    sorter = Sorter(device, room, tmp_path, lambda file, data: file.write(device.download(data)))
    for batch in batches:
        keys = device.upload(np.array([key for key, _ in batch], np.uint64))
        sorter.add(sorted_run(device, keys, Strings.of(text for _, text in batch).upload(device)))
    found = []
    for keys, records in sorter.pieces():
        assert len(records.data) <= room / 10 + 30 * len(batches)
        found += zip(device.download(keys).tolist(), records.download(device).tolist(), strict=True)
    sorter.close()
    assert found == sorted(chain(*batches), key=lambda record: record[0])
    assert not list(tmp_path.iterdir())


def near_a_bins_edge(rng, length):
    edge = rng.choice([0, 1, 2, 3, 5, 8, 16, 64, 65, 512, 4096, 2**15, 2**16]) * WINDOW
    return min(max(edge + rng.randint(-150, 60), 0), length - 1)


def invented_pairs(seed, lengths, pairs):
    rng, found = random.Random(seed), []
    for _ in range(2 * pairs):
        sequence = rng.choice([i for i, length in enumerate(lengths) if length > 900])
        position = min(near_a_bins_edge(rng, lengths[sequence]), lengths[sequence] - 90)
        gap = rng.choice([1, 30])
        cigar = [(5, "S"), (30, "="), (gap, "D"), (2, "I"), (30, "=")]
        place = Place(sequence, position, span=60 + gap, reverse=rng.random() < 0.5)
        mapped = Found([place], cigar=cigar, changed="A" * gap)
        found.append(mapped if rng.random() < 0.8 else Found())
    return [(f"r{i // 2}", letters(rng, 67), "I" * 67) for i in range(2 * pairs)], found


def write(device, path, lengths, records, found, *, sort=True, batch=10**6, room=10**8):
    ids = Strings.of(f"s{i}" for i in range(len(lengths)))
    index = SimpleNamespace(ids=ids, lengths=np.array(lengths))
    with Writers(device, index, SamOptions(sort=sort), room) as writers:
        writer = writers.open(path, "gut")
        for at in range(0, len(records), batch):
            reads = reads_of(device, records[at : at + batch], paired=True)
            writer.prepare(reads, reads.length, alignments_of(device, found[at : at + batch]))()
        writer.finish()
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


@pytest.mark.parametrize("name", ["x.bam", "x.sam"])
def test_the_order_is_that_of_samtools_on_any_device_in_any_budget(device, cpu, tmp_path, name):
    pysam = pytest.importorskip("pysam")
    given = FOR_BAI, *invented_pairs(0, FOR_BAI, 300)
    whole = write(cpu, tmp_path / "whole" / name, *given)
    assert set(whole) == {"x.bam": {"x.bam", "x.bam.bai"}, "x.sam": {"x.sam"}}[name]
    assert write(device, tmp_path / "parts" / name, *given, batch=90, room=70_000) == whole
    write(cpu, unsorted := tmp_path / "unsorted" / name, *given, sort=False)
    pysam.sort("--no-PG", "-o", str(tmp_path / "expected.sam"), str(unsorted))
    expected = (tmp_path / "expected.sam").read_text()
    assert pysam.view("--no-PG", "-h", str(tmp_path / "whole" / name)) == expected


@pytest.mark.parametrize("pairs", [0, 12, 40, 900])
@pytest.mark.parametrize(("lengths", "ending"), [(FOR_BAI, "bai"), (FOR_CSI, "csi")])
def test_the_index_finds_every_record_of_a_region(cpu, tmp_path, lengths, ending, pairs):
    pysam = pytest.importorskip("pysam")
    path, rng = tmp_path / "x.bam", random.Random(pairs)
    files = write(cpu, path, lengths, *invented_pairs(pairs, lengths, pairs), room=10**6)
    assert set(files) == {"x.bam", f"x.bam.{ending}"}
    with pysam.AlignmentFile(path) as bam:
        records = list(bam.fetch(until_eof=True))
        spans = [(r.reference_id, r.pos, r.reference_end or r.pos + 1) for r in records]
        for _ in range(400):
            sequence = rng.choice([0, 2, 4, len(lengths) - 1])
            start = near_a_bins_edge(rng, lengths[sequence])
            stop = min(start + rng.choice([1, 50, WINDOW, 2**30]), lengths[sequence])
            assert list(bam.fetch(f"s{sequence}", start, stop)) == [
                record
                for record, (on, first, end) in zip(records, spans, strict=True)
                if on == sequence and first < stop and start < end
            ]
        assert list(bam.fetch("*")) == [record for record in records if record.reference_id < 0]
    ours = pysam.idxstats(str(path))
    pysam.index(f"-{ending[0]}", str(path))
    assert ours == pysam.idxstats(str(path))


@pytest.mark.parametrize(
    ("sort", "lengths", "left"),
    [(False, FOR_BAI, set()), (True, FOR_BAI, {"x.bam.bai"}), (True, FOR_CSI, {"x.bam.csi"})],
)
def test_no_index_outlives_its_bam_file(cpu, tmp_path, sort, lengths, left):
    others = {"x.sam", "y.bam.bai"}
    for name in ("x.bam", "x.bam.bai", "x.bam.csi", "x.bai", "x.csi", *others):
        (tmp_path / name).write_text("old")
    before = {file.name for file in tmp_path.iterdir()}
    with pytest.raises(ValueError, match="longer than the 254"):
        write(cpu, tmp_path / "x.bam", lengths, [("n" * 300, "A", "I")] * 2, [Found()] * 2)
    assert {file.name for file in tmp_path.iterdir()} == before

    files = write(cpu, tmp_path / "x.bam", lengths, *invented_pairs(0, lengths, 3), sort=sort)
    assert set(files) == {"x.bam", *left, *others}
    assert {name for name, text in files.items() if text == b"old"} == others
