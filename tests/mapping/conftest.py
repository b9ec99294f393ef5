import random
from collections import Counter
from types import SimpleNamespace

import pytest

from geneloom.index.files import index_file
from geneloom.kernels import Hardware
from mapping.invented import letters, reverse_complement

NEXTERA = "CTGTCTCTTATACACATCTCCGAGCCCACGAGAC"


def sequenced(rng, fragment):
    """The first 100 bases, running on into the adapter, now and then with a fault."""
    read = (fragment + NEXTERA + letters(rng, 100))[:100]
    if len(fragment) < 100:
        return read
    return read[:40] + rng.choice([read[40], "N", "", read[40] + "T", "A"]) + read[41:]


def write_pairs(rng, prefix, fragments):
    pairs = [rng.sample([f, reverse_complement(f)], 2) for f in fragments]
    for mate in (0, 1):
        reads = (sequenced(rng, pair[mate]) for pair in pairs)
        lines = (f"@r{i}/{mate + 1}\n{r}\n+\n{'I' * len(r)}\n" for i, r in enumerate(reads))
        prefix.with_name(f"{prefix.name}_R{mate + 1}.fq").write_text("".join(lines))


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Sample gut has 120 pairs from genes, 30 from the host, 20 foreign and 10 of adapter alone."""
    folder, rng = tmp_path_factory.mktemp("study"), random.Random(4)
    genes = {name: letters(rng, 900) for name in ("g1", "a,b", "007", "twin1")}
    genes |= {"twin2": genes["twin1"], "blank": "N" * 80, "empty": "", "tiny": "ACGT"}
    host = letters(rng, 5000)
    for name, sequences in (("genes", genes), ("host", {"host": host})):
        (folder / f"{name}.fa").write_text("".join(f">{n}\n{s}\n" for n, s in sequences.items()))
        index_file(folder / f"{name}.fa", folder / f"{name}.index", Hardware("cpu"))

    def piece(source):
        length = rng.choice([70, *range(240, 260)])
        start = rng.randint(0, len(source) - length)
        return source[start : start + length]

    sources = rng.choices(["g1", "a,b", "007", "twin1"], k=120)
    fragments = [piece(genes[name]) for name in sources] + [piece(host) for _ in range(30)]
    fragments += [letters(rng, 250) for _ in range(20)] + [""] * 10
    rng.shuffle(fragments)
    write_pairs(rng, folder / "gut", fragments)
    write_pairs(rng, folder / "none", [])
    truth = Counter(sources)
    truth["twin1"] = truth["twin2"] = truth["twin1"] / 2
    return SimpleNamespace(
        folder=folder,
        index=folder / "genes.index",
        host=folder / "host.index",
        mates=(folder / "gut_R1.fq", folder / "gut_R2.fq"),
        truth={name: truth[name] for name in genes},
    )
