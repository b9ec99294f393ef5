"""MetaBAT's table of depths, against a plain sum and against MetaBAT's own programs."""

import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.abundance.contig_depths import ContigDepths
from geneloom.cli import main
from geneloom.reads.stream import reads_of
from mapping.conftest import write_pairs
from mapping.invented import Found, Place, alignments_of, letters
from mapping.test_command import tool

LENGTHS = [300, 0, 2, 71, 72, 1000, 100]


def random_alignment(rng):
    contig, gap = rng.choice([0, 3, 4, 5, 6]), rng.choice([1, 2, 3])
    cigar = rng.choice(
        [
            [(67, "=")],
            [(5, "S"), (30, "="), (gap, "X"), (37 - gap, "="), (4, "S")],
            [(30, "="), (gap, "D"), (37, "=")],
            [(30, "="), (gap, "I"), (37, "=")],
        ]
    )
    span, columns, edits = (sum(n for n, op in cigar if op in s) for s in ("=XD", "=XDI", "XDI"))
    last = LENGTHS[contig] - span
    position = rng.choice([0, last, rng.randint(0, last)])
    primary = Place(contig, position, span, columns=columns, edits=edits)
    return Found([primary, Place(5)][: rng.choice([0, 1, 1, 1, 2])], cigar=cigar)


def plain_summaries(found, read_length):
    depths = [np.zeros(length) for length in LENGTHS]
    for read in found:
        if read.places and read.places[0].edits / read.places[0].columns <= 0.03:
            at = read.places[0].position
            for n, op in read.cigar:
                depths[read.places[0].sequence][at : at + n] += op in "=X"
                at += n * (op in "=XD")
    edge = min(read_length, 75)
    inner = (d[edge : len(d) - edge] if len(d) > 2 * edge + 1 else d for d in depths)
    return [(d.mean(), d.var(ddof=1)) if len(d) > 2 else (0, 0) for d in inner]


@given(
    seed=st.integers(0, 10**6),
    read_length=st.sampled_from([34, 35, 300]),
    room=st.sampled_from([200, 4000, 10**6]),
)
def test_depths_equal_a_plain_sum_in_any_room(device, seed, read_length, room):
    rng = random.Random(seed)
    found = [random_alignment(rng) for _ in range(60)]
    depths = ContigDepths(device, device.upload(np.cumsum([0, *LENGTHS])), room)
    for start, stop in pairwise([0, 7, 30, 60]):
        reads = reads_of(device, [("r", "A" * read_length, "I" * read_length)] * (stop - start))
        depths.prepare(reads, alignments_of(device, found[start:stop]))()
    np.testing.assert_allclose(depths.finish(), plain_summaries(found, read_length), atol=1e-9)


@pytest.fixture(scope="module")
def assembly(tmp_path_factory):
    """Two genomes of six contigs, at other depths in each of three samples, and a short contig."""
    folder, rng = tmp_path_factory.mktemp("assembly"), random.Random(1)
    weights = {"a": (4, 1, 1, 4), "b": (1, 4, 4, 1)}
    contigs = {
        f"{genome}{number}": "".join(rng.choices("ACGT", weights[genome], k=4000))
        for genome in weights
        for number in range(6)
    }
    contigs["short"] = letters(rng, 300)
    (folder / "contigs.fa").write_text("".join(f">{n}\n{s}\n" for n, s in contigs.items()))
    sheet = ["sample\tfq1\tfq2\n"]
    for sample, pairs in {"x": (200, 40), "y": (30, 160), "z": (100, 0)}.items():
        sources = [s for name, s in contigs.items() for _ in range(pairs[name[0] != "a"])]
        starts = [rng.randint(0, len(source) - 250) for source in sources]
        fragments = [s[at : at + 250] for s, at in zip(sources, starts, strict=True)]
        write_pairs(rng, folder / sample, fragments)
        sheet.append(f"{sample}\t{sample}_R1.fq\t{sample}_R2.fq\n")
    (folder / "samples.tsv").write_text("".join(sheet))
    main(["index", f"{folder}/contigs.fa", "--out", f"{folder}/index", "--device", "cpu"])
    align = ["align", f"{folder}/index", "--samples", f"{folder}/samples.tsv", "--device", "cpu"]
    main([*align, "--depths", f"{folder}/depths.tsv"])
    main([*align, "--out", f"{folder}/{{sample}}.bam", "--sort"])
    return folder


def cells(path):
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return header, [row[0] for row in rows], np.array([row[1:] for row in rows], float)


def test_the_table_agrees_with_metabats_own_from_our_bam_files(assembly):
    bams = [assembly / f"{sample}.bam" for sample in "xyz"]
    tool("jgi_summarize_bam_contig_depths", "--outputDepth", assembly / "jgi.tsv", *bams)
    ours, theirs = cells(assembly / "depths.tsv"), cells(assembly / "jgi.tsv")
    assert ours[:2] == ([title.replace(".bam", "") for title in theirs[0]], theirs[1])
    np.testing.assert_allclose(ours[2], theirs[2], rtol=1e-4)  # theirs are sums of 32-bit floats


def test_metabat_finds_the_genomes_with_the_table(assembly):
    files = "-i", assembly / "contigs.fa", "-a", assembly / "depths.tsv", "-o", assembly / "bin"
    done = tool("metabat2", *files, "--minClsSize", 8000, "--onlyLabel", "--seed", 1, "-t", 1)
    assert done.returncode == 0, done.stderr
    bins = [{name[0] for name in path.read_text().split()} for path in assembly.glob("bin.*")]
    assert {"".join(genomes) for genomes in bins} == {"a", "b"}
