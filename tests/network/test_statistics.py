"""The steps between a table and the search."""

import numpy as np
import pytest

from geneloom.abundance.matrix import Margins
from geneloom.errors import InputError
from geneloom.formats.names import as_text
from geneloom.formats.tables.read import read_table
from geneloom.network import NetworkOptions, SkeletonOptions, skeleton
from geneloom.network.transform import transformed
from pangenomes import pangenomes

PLANTED = {(f"f{at}", f"f{at + 1}") for at in range(0, 24, 2)}


def pairs_in(path):
    return [tuple(line.split("\t")[:2]) for line in path.read_text().splitlines()[1:]]


def positive(found):
    return {pair for pair, row in found.edges.items() if float(row["partial_correlation"]) > 0}


def test_clr_is_the_stated_method(infer, sequenced, cpu):
    counts = sequenced(np.zeros((60, 200)))
    logs = np.log1p(counts)
    expected = skeleton(cpu, logs - logs.mean(0), covariates=[logs.mean(0)])
    found = infer(counts, transform="clr")
    kept = np.array([(f"f{a}", f"f{b}") in found.edges for a, b in expected.edges])
    assert len(found.edges) == kept.sum() and positive(found) <= PLANTED
    # The second test takes out only edges that closure made up, which are negative.
    assert len(positive(found)) == 6 and (expected.correlation[~kept] < 0).all()
    r, p = ([float(row[title]) for row in found.edges.values()] for title in ("correlation", "p"))
    np.testing.assert_allclose(r, expected.correlation[kept], rtol=1e-5)
    assert max(p) < 0.01
    node = found.nodes["f3"]
    assert float(node["mean_share"]) == pytest.approx((counts / counts.sum(0))[3].mean(), 1e-5)
    assert float(node["prevalence"]) == (counts[3] > 0).mean()
    assert int(node["degree"]) == (expected.edges[kept] == 3).sum()


@pytest.mark.parametrize("name", ["hmp_gut", "american_gut", "diet_swap"])
def test_plain_equals_causal_learn_on_real_tables(infer, save, shared, cpu, name):
    table = read_table(shared / f"data/tables/{name}.tsv.gz", cpu)
    values = table.values
    kept = np.flatnonzero((np.ptp(values, 1) > 0) & (10 * (values > 0).sum(1) >= values.shape[1]))
    logs = np.log1p(values[kept][:, values[kept].any(0)])
    path = save(logs - logs.mean(0), features=[as_text(table.features[at]) for at in kept])
    found = infer(path, plain=True)
    assert list(found.edges) == pairs_in(shared / f"data/tables/{name}.skeleton.tsv")
    assert not found.dropped


def test_adaptive_clr_equals_flashweave(shared, cpu):
    folder = shared / "data/tables"
    table = read_table(folder / "hmp_gut.tsv.gz", cpu)
    values = table.values.compress(table.values.any(0), axis=1)
    options = NetworkOptions(transform="adaptive-clr")
    found = transformed(cpu, values, Margins.of(cpu, values), options).values
    expected = read_table(folder / "hmp_gut.flashweave_clr.tsv.gz", cpu).values
    np.testing.assert_allclose(found, expected, atol=2e-6)
    unconditional, deeper = (
        {
            frozenset(as_text(table.features[end]) for end in ends)
            for ends in skeleton(cpu, found, SkeletonOptions(fdr=0.01, max_level=level)).edges
        }
        for level in (0, 3)
    )
    assert unconditional == set(map(frozenset, pairs_in(folder / "hmp_gut.flashweave_k0.tsv")))
    assert len(deeper) == 46
    assert deeper <= set(map(frozenset, pairs_in(folder / "hmp_gut.flashweave_k3.tsv")))


def test_what_is_dropped_is_listed_and_changes_nothing_else(infer, counts):
    expected = infer(counts).edges
    extra = np.zeros((4, 202), int)
    extra[0, :19], extra[1, :200], extra[1, 201], extra[2, 201] = 5, 7, 7, 3
    found = infer(np.vstack([np.pad(counts, [(0, 0), (0, 2)]), extra]), min_depth=0)
    assert found.edges == expected
    assert found.dropped == {
        ("sample", "s200"): "empty",
        ("feature", "f24"): "seen in 19 of 201 samples, under 21",
        ("feature", "f25"): "constant",
        ("feature", "f26"): "seen in 1 of 201 samples, under 21",
        ("feature", "f27"): "never seen",
        ("sample", "s201"): "holds no feature that is kept",
    }


@pytest.mark.parametrize(("samples", "least"), [(30, 10), (170, 17), (171, 18)])
def test_the_least_prevalence_is_exact(infer, counts, samples, least):
    counts = counts[:, :samples]
    counts[:2] = np.arange(samples) < [[least], [least - 1]]
    assert list(infer(counts).dropped) == [("feature", "f1")]


@pytest.mark.parametrize("total", [1, 100, 1e6])
def test_relative_abundances_get_a_pseudocount_on_their_scale(infer, counts, total):
    counts = np.vstack([counts, np.eye(200, dtype=int)])  # one read is each sample's least
    found = infer(counts / counts.sum(0) * total, transform="clr")
    assert found.summary["pseudocount"] == "each sample's least value"
    assert found.edges == infer(counts, transform="clr").edges


def test_a_few_split_reads_leave_a_table_one_of_counts(infer, counts):
    assert infer(counts + (counts % 3 == 1) / 3).summary["transform"] == "latent"
    assert infer(counts + 1 / 3).summary["transform"] == "clr"
    assert infer(counts + 1 / 3, counts=True).summary["transform"] == "latent"
    assert infer(counts + 1 / 3, counts=True, transform="clr").summary["pseudocount"] == 1
    assert infer(counts, pseudocount=0.5).summary["transform"] == "clr"


def test_near_copies_become_one_node(infer, counts):
    found = infer(np.vstack([counts, counts[[0, 0, 2]]]))
    assert positive(found) == PLANTED
    assert (found.nodes["f0"]["copies"], found.nodes["f0"]["size"]) == ("f24;f25", "3")
    assert found.dropped["feature", "f26"] == "merged into its near-copy f2 (r = 1.0000)"
    assert "f26" in infer(np.vstack([counts, counts[[0, 0, 2]]]), copy_correlation=1).nodes


def test_plain_keeps_empty_samples_and_copies_and_takes_negative_values(infer, counts):
    values = np.vstack([counts, -counts[:1]])
    values[:, 0] = 0
    found = infer(values, plain=True)
    assert (found.summary["samples"], len(found.nodes), found.dropped) == (200, 25, {})
    assert found.edges["f0", "f24"]["correlation"] == "-1"
    with pytest.raises(InputError, match=r"values below 0.*--plain"):
        infer(values)


@pytest.fixture
def batches(counts, save):
    """The second batch raises f0 and f2. The metadata is in another order than the table."""
    batch = np.arange(200) % 2
    counts[[0, 2]] *= 1 + 9 * batch
    rows = [(f"s{at}", "AB"[batch[at]], at % 3, "Mock" if at < 2 else "gut") for at in range(200)]
    return save([("sample", "Batch", "plate", "type"), *rows[::-1]], "metadata.tsv")


def test_a_batch_is_regressed_out_or_is_a_node(infer, counts, batches):
    assert ("f0", "f2") in infer(counts).edges
    found = infer(counts, metadata=batches, covariates=["batch"])
    assert positive(found) == PLANTED
    assert found.summary["covariates"] == ["Batch=B"]
    found = infer(counts, metadata=batches, metadata_nodes=["batch"])
    assert {("f0", "Batch=B"), ("f2", "Batch=B")} <= positive(found)
    assert found.nodes["Batch=B"]["kind"] == "metadata"


def test_numbers_are_quantities_unless_declared_labels(infer, counts, batches):
    options = {"metadata": batches, "covariates": ["plate"], "no_adjust": ["batch"]}
    summary = infer(counts, **options).summary
    assert summary["covariates"] == ["plate"] and "categorical" in summary["warnings"][0]
    summary = infer(counts, **options, categorical=["plate"]).summary
    assert summary["covariates"] == ["plate=0", "plate=1"] and not summary["warnings"]


def test_controls_are_left_out(infer, counts, batches):
    found = infer(counts, metadata=batches, leave_out=["type=mock", "s2"], no_adjust=["all"])
    assert [name for _, name in found.dropped] == ["s0", "s1", "s2"]
    assert found.edges == infer(counts[:, 3:], no_adjust=["all"]).edges


def test_samples_with_no_value_are_left_out(infer, counts, save):
    rows = [("sample", "age"), ("s0", "NA"), *((f"S{at}", 20 + at % 40) for at in range(1, 199))]
    found = infer(counts, metadata=save(rows, "ages.tsv"), covariates=["age"])
    assert [name for _, name in found.dropped] == ["s0", "s199"]
    assert "2 of 200 samples have no 'age'" in found.summary["warnings"][0]
    rows[5] = ("s4", "unsure")
    with pytest.raises(InputError, match=r"not numbers \('unsure'\)"):
        infer(counts, metadata=save(rows, "ages.tsv"), covariates=["age"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariates": ["bach"]}, "no column 'bach'"),
        ({"covariates": ["batch"], "metadata": None}, "needs a metadata file"),
        ({"leave_out": ["S12"]}, "no sample 'S12'. Is it 's12'"),
        ({"leave_out": ["type=blank"]}, "no sample's 'type' is 'blank'"),
        ({"covariates": ["type"], "samples_in_rows": True}, "no sample of the table"),
        ({"covariates": ["type"], "metadata_nodes": ["Type"]}, "choose one"),
        ({"plain": True, "fdr": 0.01}, "plain turns fdr off"),
    ],
)
def test_mistaken_options_are_refused(infer, counts, batches, options, message):
    with pytest.raises(InputError, match=message):
        infer(counts, **{"metadata": batches, **options})


def unmarked(found):
    assert {row.pop("same_organism") for row in found.edges.values()} == {"no"}
    return found.edges


@pytest.fixture
def genes(counts):
    """Four genes for each feature, then a stray gene and one that is never seen."""
    rng = np.random.default_rng(2)
    genes = rng.poisson(np.repeat(counts, 4, axis=0) * np.tile([[1], [2], [8], [1]], (24, 1)))
    return np.vstack([genes, rng.poisson(3, 200), np.zeros(200, int)])


def test_genes_are_summed_into_species(infer, save):
    study = pangenomes(reads=10)
    taxa = [("gene", "taxon"), *((f"f{at}", f"taxon {x}") for at, x in enumerate(study.species))]
    found = infer(study.counts, co_abundance=True, annotations=save(taxa, "taxa.tsv"))
    assert sorted(node["taxon"] for node in found.nodes.values()) == [
        f"taxon {x}" for x in range(8)
    ]
    for gene in np.flatnonzero(study.core)[::20]:
        assert found.nodes[found.groups[f"f{gene}"]]["taxon"] == f"taxon {study.species[gene]}"


def test_genes_are_summed_into_given_groups(infer, genes, save):
    rows = [(f"f{at}", "Bacteria", f"bin {at // 4}") for at in range(96)]
    bins = save([("gene", "domain", "bin"), *rows], "bins.tsv")
    notes = save([("bin", "size"), ("bin 1", "2.1 Mb")], "notes.tsv")
    found = infer(genes, groups=bins, group_column="bin", annotations=notes)
    assert found.dropped == {("feature", "f96"): "in no group", ("feature", "f97"): "in no group"}
    assert found.nodes["bin 1"]["annotation_size"] == "2.1 Mb"
    sums = save(genes[:96].reshape(24, 4, 200).sum(1), features=list(found.nodes))
    assert unmarked(found) == infer(sums).edges
    with pytest.raises(InputError, match="describes no feature"):
        infer(genes, groups=notes)


@pytest.mark.parametrize("transform", ["clr", "adaptive-clr"])
def test_a_pseudocount_may_be_typed_as_a_whole_number(infer, counts, transform):
    expected = infer(counts, transform=transform).edges
    assert infer(counts, transform=transform, pseudocount=1).edges == expected
    assert infer(counts, transform=transform, pseudocount=2).edges != expected


def test_groups_are_written_from_too_few_samples_for_a_network(infer):
    found = infer(pangenomes(samples=18, reads=10).counts, co_abundance=True)
    assert "20 samples or more" in found.summary["skipped"] and not found.edges
    assert len(found.nodes) >= 6 and set(found.nodes) <= set(found.groups.values())
    assert found.summary["share_in_groups"] > 0.5 and "species" in found.summary["methods"]


def test_an_edge_between_two_halves_of_a_genome_is_marked(infer, genes, save):
    rows = [(f"f{at}", "half" if at in (10, 11) else f"bin{at // 4}") for at in range(96)]
    found = infer(genes, groups=save([("gene", "bin"), *rows], "bins.tsv"), copy_correlation=1)
    marked = [ends for ends, row in found.edges.items() if row["same_organism"] == "yes"]
    assert marked == [("bin2", "half")] and "genomes that carry" in found.summary["warnings"][-1]
    assert found.edges["bin2", "half"]["confident"] == "no"


def test_qiimes_types_declare_labels(infer, counts, save):
    rows = [("id", "cage"), ("#q2:types", "categorical"), *((f"s{x}", x % 3) for x in range(200))]
    found = infer(counts, metadata=save(rows, "metadata.tsv"), metadata_nodes=["cage"])
    assert list(found.nodes)[24:] == ["cage=0", "cage=1", "cage=2"]
    assert not found.summary["warnings"]
