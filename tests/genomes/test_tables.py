import biom
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.formats.fastx.sequences import read_lengths
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.genomes.catalogue import genomes_of, write_catalogue
from geneloom.genomes.presence import FEWEST_BLOCKS, Windows, _medians
from geneloom.genomes.tables import write_genome_tables
from geneloom.kernels import Strings

LENGTH, READ = 500_000, 150


def counted(*genomes, name="s", insert=350):
    """Each genome is a list of (pairs, identity, the stretches that they come from)."""
    rng, size = np.random.default_rng(0), LENGTH * len(genomes)
    covered, (counts, edits) = np.zeros(size, bool), np.zeros((2, size // 5000))
    for number, sources in enumerate(genomes):
        for pairs, identity, places in sources:
            starts = number * LENGTH + rng.choice(places, pairs).clip(0, LENGTH - insert)
            for mate in (starts, starts + insert - READ):
                covered[mate[:, None] + np.arange(READ)] = True
                np.add.at(counts, (mate + READ // 2) // 5000, 0.5)
                np.add.at(edits, (mate + READ // 2) // 5000, READ * (1 - identity))
    covered = covered.reshape(-1, 5000).sum(axis=1)
    rows, total = np.flatnonzero(covered), int(counts.sum())
    return SampleCounts(
        sample=name,
        catalogue_size=len(counts),
        rows=rows.astype(np.uint32),
        counts=(ONE * counts[rows]).astype(np.uint64),
        aligned_bases=(2 * READ * ONE * counts[rows]).astype(np.uint64),
        covered_bases=covered[rows].astype(np.uint32),
        edits=(ONE * edits[rows]).astype(np.uint64),
        fate={"input": total + 1500, "trimmed": total + 1000, "aligned": total, "counted": total},
    )


EVERYWHERE = np.arange(LENGTH)
ONE_CONTIG = EVERYWHERE[:40_000]
CONSERVED_GENES = EVERYWHERE[EVERYWHERE % 4000 < 800]


@pytest.mark.parametrize(
    ("sources", "insert", "depth"),
    [
        ([(5000, 0.99, EVERYWHERE)], 350, 3),
        ([(50, 0.98, EVERYWHERE)], 350, 0.03),
        ([(300, 0.99, EVERYWHERE)], 150, 0.18),
        ([(5000, 0.966, EVERYWHERE[60_000:])], 350, 3 * 50 / 44),
        ([(5000, 0.99, EVERYWHERE), (3000, 1, ONE_CONTIG)], 350, 3),
        ([(5000, 1, ONE_CONTIG)], 350, 0),
        ([(25, 1, ONE_CONTIG)], 350, 0),
        ([(5000, 0.98, CONSERVED_GENES)], 350, 0),
        ([(1000, 0.955, EVERYWHERE)], 350, 0),
        ([(40, 0.965, EVERYWHERE)], 350, 0),
        ([(5, 1, EVERYWHERE)], 350, 0),
        ([], 350, 0),
    ],
    ids=[
        *("deep", "shallow", "mates overlap", "another strain", "contaminated", "contamination"),
        *("faint contamination", "shared genes", "relative", "faint relative", "strays", "nothing"),
    ],
)
def test_depth_or_absence(sources, insert, depth):
    windows = Windows(np.array([LENGTH] * 2), np.arange(3))
    found = windows.weigh(counted(sources, [(100, 1, EVERYWHERE)], insert=insert), 0.93)
    assert found.depth[0] == pytest.approx(depth, rel=0.07)
    assert found.is_present.tolist() == [depth > 0, True]


@given(st.lists(st.lists(st.floats(0, 1000), max_size=9), min_size=1, max_size=5))
def test_each_genome_gets_the_median_of_its_own_blocks(blocks):
    genomes = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
    found = _medians(np.concatenate(blocks), genomes, len(blocks))
    assert found.tolist() == [np.median(x) if len(x) >= FEWEST_BLOCKS else 0 for x in blocks]


def table(path):
    lines = (line.split("\t") for line in path.read_text().splitlines()[1:])
    return {name: [float(cell) for cell in cells] for name, *cells in lines}


def test_the_tables_account_for_every_read(cpu, tmp_path):
    deep, shallow, stray = (
        [(n, 1, at)] for n, at in [(6000, EVERYWHERE), (2000, EVERYWHERE), (1000, ONE_CONTIG)]
    )
    counted(deep, shallow, stray).save(tmp_path / "s")
    counted([], [], [], name="empty").save(tmp_path / "empty")
    (tmp_path / "names").write_text("id\tTaxon\na\td__D; g__G; s__G a\nb\td__D; g__G; s__G b\n")
    catalogue = Strings.of(["a|1", "b|1", "c|1"]), np.array([LENGTH] * 3)
    files = [tmp_path / "s", tmp_path / "empty"]
    write_genome_tables(catalogue, files, tmp_path, cpu, tmp_path / "names")
    counts = {"a": [6000, 0], "b": [2000, 0], "c": [0, 0], "unassigned": [2000, 1000]}
    assert table(tmp_path / "genomes/counts.tsv") == counts
    relative = np.array([*table(tmp_path / "genomes/relative.tsv").values()])
    np.testing.assert_allclose(relative.T, [[0.6, 0.2, 0, 0.2], [0, 0, 0, 1]], atol=0.01)
    assert [table(tmp_path / f"genomes/{x}.tsv")["c"] for x in ("depth", "covered")] == [[0, 0]] * 2
    assert table(tmp_path / "read_fate.tsv")["s"] == [10_500, 10_000, 9000, 9000, 8000]
    assert (tmp_path / "genomes/absent.tsv").read_text().split("\n")[1].startswith("s\tc\t1000.")
    assert [*table(tmp_path / "by_genus/counts.tsv").values()] == [[8000, 0], [0, 0], [2000, 1000]]
    loaded = biom.load_table(str(tmp_path / "genomes/counts.biom"))
    assert loaded.sum("sample").tolist() == [8000, 0]
    assert loaded.metadata("b", "observation")["taxonomy"][-1] == "s__G b"


def test_contigs_of_one_name_stay_apart_in_the_catalogue(cpu, tmp_path):
    genomes = dict.fromkeys(["my bin|1", "Köln"], tmp_path / "bin.fa")
    (tmp_path / "bin.fa").write_text(">k141_1 flag=1\nACGT\n>none\n>a|b\nAC\n")
    write_catalogue(genomes, tmp_path / "all.fa", cpu)
    ids, lengths = read_lengths(tmp_path / "all.fa", cpu)
    names, firsts = genomes_of(ids)
    assert (names, firsts.tolist(), lengths.tolist()) == ([*genomes], [0, 2, 4], [4, 2, 4, 2])
