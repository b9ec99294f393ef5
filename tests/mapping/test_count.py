import random
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.abundance.count import Counter, Rows
from geneloom.abundance.options import CountOptions
from geneloom.abundance.windows import window_starts
from geneloom.formats.alignments import CAPPED
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.reads.stream import reads_of
from mapping.invented import Found, Place, alignments_of

LENGTHS = [300, 0, 129, 640, 200, 128]


def count(
    device, reads, paired=False, batch=None, tie_bytes=1 << 20, length=100, window=None, **options
):
    rows = Rows.of(device, np.cumsum([0, *LENGTHS]), window)
    counter = Counter(device, rows, CountOptions(**options), tie_bytes)
    batch = batch or len(reads)
    for start in range(0, len(reads), batch):
        part = reads[start : start + batch]
        records = [("r", "A" * length, "I" * length)] * len(part)
        counter.add(reads_of(device, records, paired), alignments_of(device, part))
    return counter.finish("s", {"input": len(reads)}), counter.capped


def by_gene(sample, column="counts", unit=ONE):
    return dict(zip(sample.rows.tolist(), (getattr(sample, column) / unit).tolist(), strict=True))


def on(*genes, **place):
    return Found([Place(gene, **place) for gene in genes])


def oracle(reads, paired, options):
    """Counts, aligned bases and covered positions in exact fractions, straight from the rules."""

    def passing(read):
        places = [
            p
            for p in read.places
            if 1 - Fraction(p.edits, p.columns) >= Fraction(str(options.min_identity))
            and p.aligned >= options.min_aligned
            and Fraction(p.aligned, 100) >= Fraction(str(options.min_aligned_fraction))
        ]
        return [] if options.ties == "unique" and len(places) > 1 else places

    step = 2 if paired and not options.per_mate else 1
    fragments = [
        [places for places in map(passing, reads[i : i + step]) if places]
        for i in range(0, len(reads), step)
    ]
    mates = [(places, Fraction(1, len(f))) for f in fragments for places in f]
    unique = [sum(w for ps, w in mates if [p.sequence for p in ps] == [g]) for g in range(6)]
    counts, bases, covered = {}, {}, {}
    for places, weight in mates:
        shares = [unique[p.sequence] for p in places]
        if options.ties == "even" or not any(shares):
            shares = [1] * len(places)
        for p, share in zip(places, shares, strict=True):
            if share := Fraction(share) / sum(shares):
                counts[p.sequence] = counts.get(p.sequence, 0) + share * weight
                bases[p.sequence] = bases.get(p.sequence, 0) + share * p.span
                covered.setdefault(p.sequence, set()).update(range(p.position, p.position + p.span))
    return counts, bases, {g: len(c) for g, c in covered.items()}, sum(map(bool, fragments))


def random_read(rng):
    places = []
    for gene in rng.sample([0, 2, 3, 4, 5], rng.choice([0, 1, 1, 2, 3, 5])):
        aligned = rng.choice([44, 45, 60, 80, 100])
        span = aligned + rng.randint(-1, 2)
        position = rng.choice([0, LENGTHS[gene] - span, rng.randint(0, LENGTHS[gene] - span)])
        places.append(Place(gene, position, span, aligned, max(span, aligned), rng.randint(0, 6)))
    return Found(places)


@given(
    seed=st.integers(0, 10**6),
    paired=st.booleans(),
    options=st.builds(
        CountOptions,
        min_identity=st.sampled_from([0.95, 0.9, 0.97]),
        min_aligned_fraction=st.sampled_from([0, 0.6, 0.8]),
        per_mate=st.booleans(),
        ties=st.sampled_from(["proportional", "proportional", "even", "unique"]),
    ),
)
def test_equals_exact_fractions(device, seed, paired, options):
    rng = random.Random(seed)
    reads = [random_read(rng) for _ in range(2 * rng.choice([2, 6, 40]))]
    sample, _ = count(device, reads, paired, batch=10, **vars(options))
    counts, bases, covered, counted = oracle(reads, paired, options)
    assert by_gene(sample) == pytest.approx(counts, abs=1e-6)
    assert by_gene(sample, "aligned_bases") == pytest.approx(bases, abs=1e-4)
    assert by_gene(sample, "covered_bases", 1) == covered
    assert sample.fate["counted"] == counted


def test_batches_and_spilled_ties_change_no_bit(device, cpu):
    rng = random.Random(1)
    reads = [random_read(rng) for _ in range(600)]
    whole, _ = count(cpu, reads, True)
    parts, _ = count(device, reads, True, batch=34, tie_bytes=1000)
    for column in ("rows", "counts", "aligned_bases", "covered_bases", "identities"):
        assert getattr(parts, column).tolist() == getattr(whole, column).tolist()
    assert parts.fate == whole.fate


@pytest.mark.parametrize(
    ("place", "counted"),
    [
        ({"edits": 5}, 1),
        ({"edits": 6}, 0),
        ({"aligned": 57, "columns": 60, "edits": 3}, 1),
        ({"aligned": 56, "columns": 59, "edits": 3}, 0),
        ({"aligned": 45, "columns": 45}, 1),
        ({"aligned": 44, "columns": 45, "edits": 1}, 0),
    ],
)
def test_default_thresholds(device, place, counted):
    sample, _ = count(device, [on(0, **place)])
    assert sample.fate == {"input": 1, "aligned": 1, "counted": counted}


def test_a_fragment_counts_once(device):
    together, apart, one_passes = [on(0), on(0)], [on(2), on(3)], [on(4), on(5, edits=9)]
    reads = together + apart + one_passes + [Found(), Found(flags=CAPPED)]
    sample, capped = count(device, reads, paired=True)
    assert by_gene(sample) == {0: 1, 2: 0.5, 3: 0.5, 4: 1}
    assert (sample.fate["aligned"], sample.fate["counted"], capped) == (3, 3, 1)
    assert {i: n for i, n in enumerate(sample.identities) if n} == {91: 1, 100: 5}
    assert by_gene(count(device, reads, True, per_mate=True)[0]) == {0: 2, 2: 1, 3: 1, 4: 1}


@pytest.mark.parametrize(
    ("ties", "expected"),
    [
        ("proportional", {0: 3.75, 2: 1.25, 4: 0.5, 5: 0.5}),
        ("even", {0: 3 + 1 / 3, 2: 1 + 1 / 3, 3: 1 / 3, 4: 0.5, 5: 0.5}),
        ("unique", {0: 3, 2: 1}),
    ],
)
def test_ties_follow_unique_reads_that_come_later(device, ties, expected):
    reads = [on(0, 2, 3), on(4, 5), on(0), on(0), on(0), on(2)]
    assert by_gene(count(device, reads, batch=1, ties=ties)[0]) == pytest.approx(expected, abs=1e-6)


def test_many_thirds_do_not_drift(cpu):
    sample, _ = count(cpu, [on(0, 2, 3)] * 30_000)
    assert by_gene(sample) == pytest.approx({0: 10_000, 2: 10_000, 3: 10_000}, abs=1e-3)


@given(seed=st.integers(0, 10**6), window=st.sampled_from([1, 37, 100, 1000]))
def test_a_read_counts_in_the_window_of_its_midpoint(device, seed, window):
    rng, windows = random.Random(seed), []
    for gene, length in enumerate(LENGTHS):
        n = max(int(length / window + 0.5), 1)
        windows += [(gene, range(length * i // n, length * (i + 1) // n)) for i in range(n)]
    sizes = np.diff(window_starts(np.array(LENGTHS), window))
    assert sizes.tolist() == [len(bases) for _, bases in windows]

    genes = rng.choices([0, 2, 3, 4, 5], k=8)
    places = [Place(gene, rng.randint(0, LENGTHS[gene] - 99), span=99, edits=3) for gene in genes]
    expected = {}
    for row, (gene, bases) in enumerate(windows):
        starts = [place.position for place in places if place.sequence == gene]
        reads = sum(start + 49 in bases for start in starts)
        if covered := sum(any(0 <= base - start < 99 for start in starts) for base in bases):
            expected[row] = reads, 99 * reads, covered, 3 * reads
    sample, _ = count(device, [Found([place]) for place in places], window=window)
    columns = (
        sample.counts / ONE,
        sample.aligned_bases / ONE,
        sample.covered_bases,
        sample.edits / ONE,
    )
    assert dict(zip(sample.rows.tolist(), zip(*columns, strict=True), strict=True)) == expected
    assert sample.catalogue_size == len(windows)


def test_with_windows_ties_follow_the_unique_depths_of_whole_sequences(device, tmp_path):
    reads = [on(3, position=500)] * 10 + [on(5)] * 6 + [on(3, 5, edits=2)] * 4
    count(device, reads, window=128)[0].save(tmp_path / "counts")
    sample = SampleCounts.load(tmp_path / "counts")
    assert by_gene(sample, "edits") == pytest.approx({4: 2, 8: 0, 7: 0, 11: 6})
    assert by_gene(sample) == pytest.approx({4: 1, 8: 10, 7: 0, 11: 9})
