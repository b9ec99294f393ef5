"""The demo's study of genomes through the workflow, and the study that a config describes."""

import pytest

from geneloom.demo.score import score_genomes
from geneloom.errors import InputError
from geneloom.study.study import Study
from runs import GENELOOM, jobs_of, rows, start


def test_bins_become_named_nodes(tmp_path):
    sizes = ("demo.species=8", "demo.samples=24", "demo.pairs=1200")
    words = (*GENELOOM, "demo", "--genomes", "--out", tmp_path, "--device", "cpu", "--set", *sizes)
    start(*words)
    score = score_genomes(tmp_path, tmp_path / "simulated")
    assert (score.bins, score.clusters, score.named, score.false_presences) == (24, 8, 7, 0)
    assert score.absent >= 12

    fate = rows(tmp_path / "abundance/read_fate.tsv")
    counts = rows(tmp_path / "abundance/genomes/counts.tsv")[1:]
    assert fate[0][-1] == "on_present_genomes" and counts[-1][0] == "unassigned"
    for column, (_, _, trimmed, *_, present) in enumerate(fate[1:], 1):
        *own, unassigned = (float(row[column]) for row in counts)
        assert sum(own) == pytest.approx(int(present), abs=0.6)
        assert sum(own) + unassigned == pytest.approx(int(trimmed), abs=0.1)
    header, *nodes = rows(tmp_path / "network/network.nodes.tsv")
    lineages = dict(row[:2] for row in rows(tmp_path / "abundance/genomes/taxonomy.tsv")[1:])
    assert len(nodes) >= 6
    assert all(node[header.index("taxonomy")] == lineages[node[0]] for node in nodes)
    assert sum(lineage.endswith("g__Genus04") for lineage in lineages.values()) == 1

    (tmp_path / "simulated/bins/new.fa").write_text(">c\nACGT\n")
    planned = jobs_of(start(*words, "--verbose", "--", "-n"))
    assert "dereplicate_genomes" in planned and "sketch_references" not in planned


@pytest.fixture
def config(tmp_path):
    (tmp_path / "bin.fa").write_text(">c\nACGT\n")
    return {"genomes": str(tmp_path), "until": "catalogue", "out": str(tmp_path / "out")}


def test_reads_count_from_a_lower_identity_unless_one_is_given(config):
    assert Study(config, {}).options["count"]["min_identity"] == 0.93
    chosen = Study(config | {"count": {"min_identity": 0.95}}, {})
    assert chosen.options["count"]["min_identity"] == 0.95


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"genes": "genes.fa"}, "genes and genomes are each a place to start"),
        ({"groups": "bins.tsv"}, "a study of genomes has none"),
        ({"genomes": [], "genes": "genes.fa", "quality": "q.tsv"}, "quality ranks genomes"),
        ({"taxonomy": "silva.fa"}, "--taxonomy FOLDER TABLE"),
        ({"genomes": "missing"}, "missing cannot be read"),
    ],
)
def test_faults_are_named_before_any_job(config, keys, message):
    with pytest.raises(InputError, match=message):
        Study(config | keys, {}).check()
