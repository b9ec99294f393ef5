"""A run's folder of any size, with real tables, made without reads."""

import json
from dataclasses import asdict

import numpy as np

from geneloom.abundance.table import write_tables
from geneloom.formats.names import SPREADSHEET
from geneloom.formats.sample_counts import IDENTITY_BINS, ONE, SampleCounts
from geneloom.kernels import Strings
from geneloom.study.config import SECTIONS

SITES = ("gut", "skin", "mouth")
STEPS = {
    "shotgun": ("input", "trimmed", "aligned", "counted"),
    "amplicon": ("input", "with_primers", "merged", "filtered", "counted"),
}


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ("\t".join(SPREADSHEET.encode(str(cell)) for cell in row) + "\n" for row in rows)
    path.write_text("".join(lines))


def make_run(folder, host, /, samples, features, edges, study="shotgun", **config):
    """Gives `write_report`'s keywords.

    The second sample has no reads, the third has few, and the fourth loses three quarters of its
    pairs at the second step.
    """
    random = np.random.default_rng(1)
    means = random.normal(0, 1.5, len(features)) + random.normal(0, 1, (3, len(features)))
    files = [folder / f"abundance/samples/{number}.counts" for number in range(len(samples))]
    for number, (name, file) in enumerate(zip(samples, files, strict=True)):
        shares = np.exp(means[number % 3] + random.normal(0, 1, len(features)))
        depth = {1: 0, 2: 300}.get(number, random.integers(20_000, 60_000))
        counts = random.multinomial(depth, shares / shares.sum())
        losses = np.cumprod([1, *random.uniform(0.8, 0.99, len(STEPS[study]) - 1)])
        if number == 3:
            losses = np.append(np.ones(len(losses) - 1), 0.25)
        fate = dict(zip(STEPS[study], (depth / losses)[::-1].astype(int), strict=True))
        mapped = 2 * fate["aligned"] if study == "shotgun" else depth
        identities = np.zeros(IDENTITY_BINS, np.int64)
        identities[-4:] = random.multinomial(mapped, [0.1, 0.2, 0.3, 0.4])
        summary = {"sample": name, "fate": fate, "identities": identities}
        SampleCounts.from_dense(counts * ONE, counts * ONE, counts > 0, **summary).save(file)
    catalogue = Strings.of(features), np.full(len(features), 900)
    write_tables(catalogue, files, folder / "abundance", host)

    sizes = random.geometric(0.5, len(features))
    write_rows(folder / "catalogue/catalogue.uc", (["C", *c, *"******"] for c in enumerate(sizes)))
    rows = (
        f"{name}\t{SITES[n % 3]}\t{n / 2}\t{2011 + n % 9}\t{101 + n % 8}\t"
        f"{'NA' if n == 0 else f'P{n % 14}'}\n"
        for n, name in enumerate(samples)
    )
    header = "sample\tsite\tage\tyear\tbatch\tsubject\n"
    (folder / "metadata.tsv").write_text("".join([header, *rows]))
    make_network(folder / "network", features, edges, len(samples), random)
    defaults = {"samples": "samples.tsv", "genes": ["genes.fa"] * (study == "shotgun")}
    defaults |= {name: asdict(options) for name, options in SECTIONS.items()}
    record = {
        "versions": {"geneloom": "0.1.0", "snakemake": "9.14"},
        "config": {"study": study, **defaults, **config},
        "devices": {"cluster": ["a GPU"], "tables": ["the CPU (2 threads)"]},
        "seconds": {"cluster": 2.5, "tables": 0.7},
        "inputs": {"samples.tsv": "0" * 64},
    }
    (folder / "run.json").write_text(json.dumps(record))
    return {"metadata": [folder / "metadata.tsv"], "count_files": files}


def change(path, **keys):
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))


def add_treatments(folder, samples, platform="short"):
    """The fourth sample is poor, and has a further primer."""
    titles = ["sample", "lane", "platform", "layout", "forward_primer", "reverse_primer"]
    titles += ["primers_from", "median_length", "truncate", "min_length", "max_expected_errors"]
    rows = (
        [
            x,
            1,
            platform,
            "paired",
            "515F GTGYCAGC",
            "<i>" * (n == 3),
            "found",
            250 + n,
            "",
            100,
            4 if n == 3 else 1,
        ]
        for n, x in enumerate(samples)
    )
    write_rows(folder / "abundance/treatments.tsv", [titles, *rows])


def make_network(folder, features, edges, samples, random):
    """Most edges join nodes of one guild of thirty. Those of 0.3 or more are confident.

    With `edges` None, the network was skipped.
    """
    nodes, pairs = features[: max(10, (edges or 0) * 2 // 3)], {}
    while len(pairs) < (edges or 0):
        a = random.integers(len(nodes))
        b = a // 30 * 30 + random.integers(30 if random.random() < 0.93 else 300)
        if a < b < len(nodes):
            pairs[a, b] = round(random.uniform(0.1, 0.7) * random.choice([1, 1, -1]), 3)
    titles = ["source", "target", "partial_correlation", "p", "level", "correlation", "q"]
    rows = (
        [nodes[a], nodes[b], r, 10 ** (-12 * abs(r)), 1, r, 1e-9, "no" if abs(r) < 0.3 else "yes"]
        for (a, b), r in pairs.items()
    )
    write_rows(folder / "network.tsv", [[*titles, "confident"], *rows])
    degrees = np.bincount(np.array(list(pairs), int).ravel(), minlength=len(nodes))
    lineage = "k__Bacteria|p__Phylum{}|c__Clostridia|o__Clostridiales|f__Family|g__Genus{}"
    rows = ([x, degrees[n], 0.5, lineage.format(n % 3, n % 7)] for n, x in enumerate(nodes))
    write_rows(folder / "network.nodes.tsv", [["node", "degree", "prevalence", "taxonomy"], *rows])
    left_out = [["feature", name, "never seen"] for name in features[len(nodes) :]]
    write_rows(folder / "network.dropped.tsv", [["kind", "name", "reason"], *left_out])
    summary = {
        "skipped": "too few samples" if edges is None else None,
        "warnings": [],
        **{"nodes": len(nodes), "edges": len(pairs), "samples": samples - 1, "groups": None},
        "confident_edges": int(sum(abs(r) >= 0.3 for r in pairs.values())),
        "dropped": {"sample": 1},
        "methods": "Edges were made up.",
    }
    (folder / "network.json").write_text(json.dumps(summary))
