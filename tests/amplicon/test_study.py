"""The three steps together, from files to counts."""

import gzip
import random
from functools import partial

import edlib
import pytest
from Bio.Seq import reverse_complement

from amplicon.plain import fasta, mutate, random_bases, substitute, write_sample
from geneloom.amplicon import count, samples
from geneloom.amplicon.files import catalogue_files, count_samples, dereplicate_samples
from geneloom.amplicon.options import AmpliconOptions
from geneloom.errors import InputError
from geneloom.formats.records import Sample
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.formats.sheet import read_sheet
from geneloom.index.files import index_file
from geneloom.reads.options import COMMON_ADAPTERS, ReadOptions

A = random_bases(random.Random(1), 150)
B = substitute(A, range(3, 150, 7))
CHIMERA = A[:75] + B[75:]
FORWARD, REVERSE = "GTGCCAGCAGCCGCGGTAA", "GGACTACAAGGGTATCTAAT"


def run(hardware, folder, study, catalogue=None, host=None, **changes):
    """The catalogue, and each sample's counts on it and its read fate."""
    options = AmpliconOptions(**changes)
    uniques, counts = ([folder / f"{s.name}.{kind}" for s in study] for kind in ("u", "counts"))
    dereplicate_samples(study, uniques, options, ReadOptions(), hardware, host)
    if not catalogue:
        catalogue_files(uniques, folder / "catalogue", options, hardware)
        catalogue = folder / "catalogue.fa"
    count_samples(uniques, catalogue, counts, options, hardware)
    loaded = [SampleCounts.load(path) for path in counts]
    table = {
        s.sample: dict(zip(s.rows.tolist(), (s.counts // ONE).tolist(), strict=True))
        for s in loaded
    }
    return fasta(catalogue.read_text()), table, {s.sample: s.fate for s in loaded}


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


@pytest.mark.parametrize("batch_reads", [None, 6])
def test_a_small_study(hardware, tmp_path, monkeypatch, batch_reads):
    stream = partial(samples.stream_samples, batch_reads=batch_reads)
    monkeypatch.setattr(samples, "stream_samples", stream)
    monkeypatch.setattr(count, "GROUP_BYTES", batch_reads or 10**6)
    monkeypatch.setattr(count, "GPU_BYTES_PER_SEARCH", 1)
    inserts = [A] * 9 + [B] * 5 + [CHIMERA] * 2 + [substitute(A, [9])] * 2 + [substitute(B, [70])]
    molecules = [FORWARD + insert + reverse_complement(REVERSE) for insert in [*inserts, A[:45]]]
    turned = [reverse_complement(m) if i % 2 else m for i, m in enumerate(molecules)]
    beyond = COMMON_ADAPTERS[0] + "G" * 200
    study = [
        write_sample(tmp_path, "pairs", [*turned, A, "ACGTA"], 110, beyond=beyond),
        write_sample(tmp_path, "empty", []),
        write_sample(tmp_path, "singles", molecules[9:13], 250, False, beyond),
    ]
    study.append(Sample("lanes", (*study[2].lanes, *study[1].lanes, *study[0].lanes)))
    catalogue, table, fates = run(hardware, tmp_path, study, primers=(FORWARD, REVERSE))
    assert catalogue == {"OTU1 size=22": A, "OTU2 size=20": B}
    assert table == {
        "pairs": {0: 11, 1: 6},
        "empty": {},
        "singles": {1: 4},
        "lanes": {0: 11, 1: 10},
    }
    steps = ["input", "trimmed", "with_primers", "merged", "filtered", "counted"]
    assert [*fates["pairs"].items()] == [*zip(steps, [22, 21, 20, 20, 19, 17], strict=True)]
    assert fates["empty"] == dict.fromkeys(steps, 0)
    members = [row[:2] for row in rows(tmp_path / "catalogue.tsv")[1:]]
    assert sorted(members) == [["OTU1", "OTU1"], ["OTU2", "OTU2"], ["U4", "OTU1"], ["U5", "OTU2"]]
    [chimera] = rows(tmp_path / "catalogue.chimeras.tsv")[1:]
    assert chimera[:5] + chimera[6:] == ["U3", "4", "OTU1", "OTU2", "74", CHIMERA]


def test_variants_from_reads_in_both_orientations(hardware, tmp_path):
    variant, error = substitute(A, [40]), substitute(A, [90])
    molecules = [A, reverse_complement(A)] * 40 + [reverse_complement(variant)] * 20 + [error] * 8
    study = [write_sample(tmp_path, "s", molecules)]
    catalogue, table, _ = run(hardware, tmp_path, study, method="unoise")
    assert catalogue == {"ASV1 size=88": A, "ASV2 size=20": variant}
    assert table == {"s": {0: 88, 1: 20}}


def test_reads_count_on_their_best_match_in_a_users_catalogue(hardware, tmp_path):
    rng = random.Random(2)
    genes = [random_bases(rng, 30) + mutate(rng, A, 3) + random_bases(rng, 30) for _ in range(6)]
    genes[1] = reverse_complement(genes[1])
    (tmp_path / "own.fa").write_text("".join(f">g{i}\n{g.lower()}\n" for i, g in enumerate(genes)))
    reads = [mutate(rng, rng.choice(genes)[30:180], rng.randrange(8)) for _ in range(60)]
    reads.append(genes[0][30:170] + random_bases(rng, 10))  # a local match would count
    expected = {}
    for read in reads:
        strands = read, reverse_complement(read)
        edits = [min(edlib.align(s, gene, "HW")["editDistance"] for s in strands) for gene in genes]
        if min(edits) <= 3 * len(read) // 100:
            expected[edits.index(min(edits))] = expected.get(edits.index(min(edits)), 0) + 1
    study = [write_sample(tmp_path, "s", reads, 200, paired=False)]
    assert run(hardware, tmp_path, study, tmp_path / "own.fa")[1] == {"s": expected}


def test_covered_bases_are_the_union_of_the_matches(hardware, tmp_path):
    gene = random_bases(random.Random(4), 600)
    (tmp_path / "own.fa").write_text(f">none\n{B}\n>long\n{gene}\n>short\n{A[10:120]}\n")
    reads = [gene[:100], gene[50:170], reverse_complement(gene[400:510]), gene[405:505], A]
    run(hardware, tmp_path, [write_sample(tmp_path, "s", reads, 200, False)], tmp_path / "own.fa")
    counts = SampleCounts.load(tmp_path / "s.counts")
    assert counts.covered_bases.tolist() == [280, 110]
    assert (counts.aligned_bases // ONE).tolist() == [430, 110]
    assert counts.identities[100] == 5


@pytest.mark.large
def test_host_reads_are_removed_first(hardware, tmp_path):
    genome = random_bases(random.Random(3), 3000)
    (tmp_path / "host.fa").write_text(f">host\n{genome}\n")
    index_file(tmp_path / "host.fa", tmp_path / "host.index", hardware)
    study = [write_sample(tmp_path, "s", [A] * 3 + [genome[500:650]] * 4)]
    catalogue, _, fates = run(hardware, tmp_path, study, host=tmp_path / "host.index")
    assert [*catalogue.values()] == [A]
    assert [*fates["s"].items()][:3] == [("input", 7), ("trimmed", 7), ("not_host", 3)]


@pytest.mark.parametrize(
    ("changes", "length", "cause"),
    [
        ({"min_amplicon_length": 200}, 100, "too short or too long"),
        ({"max_expected_errors": 0}, 100, "fail the filter"),
        ({"min_abundance": 4}, 100, "lower min_abundance"),
    ],
)
def test_a_study_with_nothing_left_says_why(hardware, tmp_path, changes, length, cause):
    molecules = [FORWARD + A + reverse_complement(REVERSE)] * 3
    with pytest.raises(InputError, match=cause):
        run(hardware, tmp_path, [write_sample(tmp_path, "s", molecules, length)], **changes)
    assert not [*tmp_path.glob("*catalogue*")]


@pytest.mark.parametrize(
    ("ends", "warning"),
    [
        ((FORWARD, reverse_complement(REVERSE)), "lack the given forward primer but have 515F"),
        (("", ""), "no sample has the given reverse primer"),
    ],
)
def test_given_primers_that_the_reads_lack_lose_none(hardware, tmp_path, caplog, ends, warning):
    study = [write_sample(tmp_path, "s", [A.join(ends)] * 3, 120)]
    assert run(hardware, tmp_path, study, primers=("ITS1F", "ITS2"))[0] == {"OTU1 size=3": A}
    assert warning in caplog.text


@pytest.mark.large
def test_the_mouse_gut_study_and_its_mock(hardware, tmp_path, shared, caplog):
    folder = shared / "data/amplicon"
    catalogue, table, fates = run(hardware, tmp_path, read_sheet(folder / "samples.tsv").samples)
    assert len(catalogue) == pytest.approx(151, abs=2)
    assert sum(fate["filtered"] for fate in fates.values()) == pytest.approx(10213, rel=0.02)
    assert sum(fate["counted"] for fate in fates.values()) > 11_000
    strains = fasta(gzip.decompress((folder / "mock_reference.fa.gz").read_bytes()).decode())
    otus = [*catalogue.values()]
    exact = [n for row, n in table["Mock"].items() if any(otus[row] in s for s in strains.values())]
    assert len(exact) >= 19
    assert sum(exact) >= 0.99 * fates["Mock"]["counted"]
    assert "primer" not in caplog.text


@pytest.mark.large
def test_the_study_with_primers(hardware, tmp_path, shared, caplog):
    study = read_sheet(shared / "data/amplicon/with_primers/samples.tsv").samples
    primers = "CCTACGGGNGGCWGCAG", "GACTACHVGGGTATCTAATCC"
    catalogue, _, fates = run(hardware, tmp_path, study, primers=primers)
    assert len(catalogue) == pytest.approx(12, abs=1)
    assert sum(fate["counted"] for fate in fates.values()) > 1000
    assert run(hardware, tmp_path, study)[0] == catalogue
    assert "primer" not in caplog.text
