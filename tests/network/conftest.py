import csv
from inspect import signature
from types import SimpleNamespace

import numpy as np
import pytest

from geneloom.kernels import Hardware
from geneloom.network import NetworkOptions, network_file

FILE_ARGUMENTS = [
    x.name for x in signature(network_file).parameters.values() if x.kind == x.KEYWORD_ONLY
]


@pytest.fixture
def save(tmp_path):
    """Writes rows as a TSV file, or an array as a table of features f0... and samples s0..."""

    def save(rows, name="table.tsv", features=None):
        if isinstance(rows, np.ndarray):
            features = features or [f"f{at}" for at in range(len(rows))]
            header = ["feature", *(f"s{at}" for at in range(rows.shape[1]))]
            rows = [header, *([f, *row] for f, row in zip(features, rows.tolist(), strict=True))]
        text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def described(save):
    """Writes metadata with these columns, for the samples s0..."""

    def described(**columns):
        rows = enumerate(zip(*columns.values(), strict=True))
        return save([("sample", *columns), *((f"s{at}", *row) for at, row in rows)], "metadata.tsv")

    return described


@pytest.fixture
def sequenced():
    """Counts of 60 features. Each of the first six even ones is tied to the next, and `shifts`,
    features by samples, are added to their logarithms."""

    def sequenced(shifts, seed=0):
        rng = np.random.default_rng(seed)
        logs = rng.normal(size=shifts.shape)
        logs[1:12:2] += logs[:12:2]
        amounts = np.exp(logs + shifts + rng.normal(0, 1, (len(logs), 1)))
        depths = rng.integers(5000, 15000, logs.shape[1])
        return rng.multinomial(depths, (amounts / amounts.sum(0)).T).T

    return sequenced


@pytest.fixture
def infer(tmp_path, save, cpu):
    """Runs `network_file` on a table or an array, and reads back what it wrote."""
    on_cpu = Hardware("cpu")
    on_cpu.host = on_cpu.device = cpu

    def records(ending):
        with (tmp_path / f"out/net{ending}").open(encoding="utf-8") as file:
            return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    def infer(table, hardware=on_cpu, **options):
        given = {name: options.pop(name) for name in FILE_ARGUMENTS if name in options}
        table = save(table) if isinstance(table, np.ndarray) else table
        prefix = tmp_path / "out/net"
        return SimpleNamespace(
            summary=network_file(table, prefix, NetworkOptions(**options), hardware, **given),
            edges={(row["source"], row["target"]): row for row in records(".tsv")},
            nodes={row["node"]: row for row in records(".nodes.tsv")},
            dropped={(row["kind"], row["name"]): row["reason"] for row in records(".dropped.tsv")},
            groups={row["feature"]: row["group"] for row in records(".groups.tsv")},
            records=records,
            files={path.name: path.read_bytes() for path in prefix.parent.iterdir()},
        )

    return infer


@pytest.fixture
def counts():
    """24 features in 200 samples; each even feature is tied to the next, and to no other."""
    rng = np.random.default_rng(1)
    latent = rng.standard_normal((24, 200))
    latent[1::2] += latent[::2]
    amounts = np.exp(latent + rng.normal(0, 1, (24, 1)))
    return rng.multinomial(rng.integers(1000, 5000, 200), (amounts / amounts.sum(0)).T).T
