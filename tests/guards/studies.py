"""Small seeded studies that between them run every stage.

They draw on `Random.random` alone, the one generator whose numbers Python keeps from version to
version, and share no code with the product.
"""

import gzip
from itertools import product
from random import Random

STOPS = ("TAA", "TAG", "TGA")
CODONS = [codon for codon in map("".join, product("ACGT", repeat=3)) if codon not in STOPS]
ADAPTERS = ("AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
PRIMERS = ("GTGYCAGCMGCCGCGGTAA", "GGACTACNVGGGTWTCTAAT")
PRIMED = ("GTGCCAGCAGCCGCGGTAA", "GGACTACCAGGGTATCTAAT")


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


class Draws:
    def __init__(self, seed):
        self.uniform = Random(seed).random

    def between(self, low, high):
        return low + int(self.uniform() * (high - low))

    def pick(self, items):
        return items[self.between(0, len(items))]

    def normal(self):
        return (self.between(0, 1000) + self.between(0, 1000) + self.between(0, 1000)) / 500 - 3

    def bases(self, length):
        return "".join(self.pick("ACGT") for _ in range(length))

    def gene(self):
        """Its codons are biased, as a gene caller expects."""
        liked = [codon for codon in CODONS if codon[0] in "AG" and codon[2] in "CG"]
        codons = (
            self.pick(self.pick([CODONS, liked, liked])) for _ in range(self.between(100, 260))
        )
        return f"ATG{''.join(codons)}TAA"

    def mutated(self, bases, substitutions, indels=0.0):
        def changed(base):
            chance = self.uniform()
            if chance < indels:
                return self.pick(["", base + self.bases(2)])
            return self.pick("ACGT".replace(base, "")) if chance < indels + substitutions else base

        return "".join(map(changed, bases))

    def abundances(self, features):
        """One sample's, in chains of four features that each follow the one before."""
        logs = []
        for feature in range(features):
            logs.append(self.normal() * 0.8 + (0.9 * logs[-1] if feature % 4 else 0))
        return [2**value for value in logs]

    def mates(self, fragment, length, errors, indels=0.0):
        """Each mate's bases and qualities; a short fragment is read into the adapter."""
        for strand, adapter in zip((fragment, reverse_complement(fragment)), ADAPTERS, strict=True):
            bases = self.mutated((strand + adapter)[: length + 8], errors, indels)[:length]
            if self.uniform() < 0.02:
                bases = f"{bases[:40]}N{bases[41:]}"
            yield bases, "".join(self.pick("FFFFFFIIII:") for _ in bases)


def write_fasta(path, sequences):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in sequences.items()))
    return path


def write_samples(folder, samples, single=()):
    """`samples` gives each sample's pairs of mates; those in `single` keep only the first."""
    lines = ["sample\tfq1\tfq2\tdiet"]
    for number, pairs in enumerate(samples):
        files = [f"s{number}_{mate}.fq.gz" for mate in (1, 2)]
        for mate, file in enumerate(files):
            reads = (pair[mate] for pair in pairs)
            text = "".join(f"@r{n}/{mate + 1}\n{b}\n+\n{q}\n" for n, (b, q) in enumerate(reads))
            (folder / file).write_bytes(gzip.compress(text.encode(), 1, mtime=0))
        second = files[1] * (number not in single)
        lines.append(f"s{number}\t{files[0]}\t{second}\t{'ab'[number % 2]}")
    (folder / "samples.tsv").write_text("\n".join(lines) + "\n")
    return folder / "samples.tsv"


def community(folder, samples):
    """Twelve species of five genes, with strains' copies, a shared domain and a host genome."""
    draw = Draws(1)
    species = [[draw.gene() for _ in range(5)] for _ in range(12)]
    species[1][0] = species[1][0][:-3] + species[0][0][60:]
    genes = {f"g{s}_{g} made up": x for s, own in enumerate(species) for g, x in enumerate(own)}
    for number, gene in enumerate([*genes.values()][::2]):
        copy = draw.mutated(gene, draw.pick([0, 0.02, 0.045, 0.08]), 0.002)[draw.between(0, 60) :]
        genes[f"copy{number}"] = reverse_complement(copy) if number % 3 else copy
    host = draw.bases(4000)

    def pair(source):
        size = min(draw.between(60, 320), len(source))
        start = draw.between(0, len(source) - size + 1)
        fragment = source[start : start + size]
        return [*draw.mates(draw.pick([fragment, reverse_complement(fragment)]), 90, 0.01, 0.001)]

    def sample():
        shares = draw.abundances(len(species))
        sources = [host, draw.bases(400)] * 6
        for own, share in zip(species, shares, strict=True):
            flanked = [draw.bases(30) + gene + draw.bases(30) for gene in own]
            sources += flanked * round(70 * share / sum(shares))
        return [*map(pair, sources)]

    return (
        write_samples(folder, [sample() for _ in range(samples)], single=[1]),
        write_fasta(folder / "genes.fa", genes),
        write_fasta(folder / "host.fa", {"chromosome": host}),
    )


def from_genes(folder):
    sheet, genes, host = community(folder, 24)
    return [
        *("--samples", sheet, "--genes", genes, "--host", host, "--bam"),
        *("--set", "sam.sort=false"),
    ]


def from_a_catalogue(folder):
    sheet, genes, _ = community(folder, 2)
    return [
        *("--samples", sheet, "--catalogue", genes, "--bam", "--until", "abundance"),
        *("--set", "sam.sort=false", "sam.eqx=true", "align.end_to_end=true"),
        *("count.per_mate=true", "count.ties=even"),
    ]


def from_contigs(folder):
    draw = Draws(2)

    def stretch():
        gene = f"{draw.bases(50)}AGGAGG{draw.bases(7)}{draw.gene()}"
        return draw.pick([gene, reverse_complement(gene)])

    contigs = {f"contig{n}": "".join(stretch() for _ in range(3))[100:] for n in range(4)}
    contigs["strain"] = draw.mutated(contigs["contig0"], 0.004)
    return ["--contigs", write_fasta(folder / "contigs.fa", contigs), "--until", "catalogue"]


def with_labels(folder):
    sheet, genes, _ = community(folder, 3)
    lines = (f"g{s}_{g}\tbin{s // 2}\tK{g},K{s}\n" for s in range(10) for g in range(5))
    (labels := folder / "labels.tsv").write_text("".join(["gene\tbin\tKO\n", *lines]))
    return [
        *("--samples", sheet, "--genes", genes, "--until", "abundance"),
        *("--groups", labels, "--annotations", labels, "--sum-by", "KO"),
    ]


def from_genomes(folder):
    """Two bins of each of six species, of which two are relatives; four have a reference."""
    draw = Draws(5)
    species = [draw.bases(16_000) for _ in range(5)]
    species.append(draw.mutated(species[0], 0.08, 0.001))
    for name in ("bins", "references"):
        (folder / name).mkdir()
    for n, genome in enumerate(species):
        write_fasta(folder / f"bins/a{n}.fa", {"c1": genome[:6000], "c2": genome[6000:]})
        write_fasta(folder / f"bins/b{n}.fa", {"c1": draw.mutated(genome[3000:], 0.01, 0.001)})
    for n, genome in enumerate(species[:4]):
        write_fasta(folder / f"references/r{n}.fna", {"c": draw.mutated(genome, 0.01)})
    lineages = folder / "lineages.tsv"
    lineages.write_text("".join(f"r{n}\td__Bacteria;g__G{n};s__G{n} one\n" for n in range(4)))

    def sample(number):
        sources = [genome for n, genome in enumerate(species) if n != number for _ in range(40)]
        starts = (draw.between(0, 15_000) for _ in sources)
        return [
            [*draw.mates(g[at : at + 300], 90, 0.005)]
            for g, at in zip(sources, starts, strict=True)
        ]

    sheet = write_samples(folder, [sample(number) for number in range(3)])
    return [
        *("--samples", sheet, "--genomes", folder / "bins", "--until", "abundance"),
        *("--taxonomy", folder / "references", lineages),
    ]


def amplicons(folder):
    """Twelve taxa, three close variants and a chimera, read from both ends with primers."""
    draw = Draws(3)
    ancestor = draw.bases(200)
    taxa = [draw.mutated(ancestor, 0.1, 0.005) for _ in range(12)]
    rare = [draw.mutated(taxon, 0.015) for taxon in taxa[:3]] + [taxa[2][:100] + taxa[3][100:]]

    def sample():
        shares = draw.abundances(len(taxa))
        copies = (round(160 * share / sum(shares)) for share in shares)
        sources = [
            taxon for taxon, n in zip(taxa, copies, strict=True) for _ in range(n)
        ] + rare * 2
        fragments = [PRIMED[0] + source + reverse_complement(PRIMED[1]) for source in sources]
        return [[*draw.mates(whole, 150, 0.002)] for whole in [*fragments, draw.bases(240)]]

    sheet = write_samples(folder, [sample() for _ in range(24)])
    return ["--study", "amplicon", "--samples", sheet, "--primers", *PRIMERS]


def otus(folder):
    return [*amplicons(folder), "--until", "network"]


def variants(folder):
    return [*amplicons(folder), "--until", "abundance", "--set", "amplicon.method=unoise"]


def with_taxonomy(folder):
    """The reads of `amplicons` on a given catalogue of their taxa, which is its own reference."""
    words, draw = amplicons(folder), Draws(3)
    ancestor = draw.bases(200)
    taxa = [draw.mutated(ancestor, 0.1, 0.005) for _ in range(12)]
    named = {f"r{n};tax=d:Bacteria,f:F{n // 4},g:G{n // 2};": taxon for n, taxon in enumerate(taxa)}
    notes = "".join(f"{taxon}\tnote{n}\n" for n, taxon in enumerate(taxa))
    (folder / "notes.tsv").write_text(f"sequence\tnote\n{notes}")
    catalogue = write_fasta(folder / "given.fa", {f"t{n}": taxon for n, taxon in enumerate(taxa)})
    return [
        *(*words, "--catalogue", catalogue, "--annotations", folder / "notes.tsv"),
        *("--taxonomy", write_fasta(folder / "reference.fa", named), "--until", "network"),
    ]


def from_a_table(folder):
    draw, features, samples = Draws(4), 40, range(150)
    columns = [draw.abundances(features) for _ in samples]
    depths = [draw.between(500, 3000) / sum(column) for column in columns]
    rows = [["feature", *(f"s{sample}" for sample in samples)]]
    for row in range(features):
        counts = (int(columns[s][row] * depths[s] * (1 + s % 2 * (row % 7 == 0))) for s in samples)
        rows.append([f"f{row}", *map(str, counts)])
    table, metadata = folder / "table.tsv", folder / "metadata.tsv"
    table.write_text("".join("\t".join(row) + "\n" for row in rows))
    metadata.write_text("sample\tdiet\n" + "".join(f"s{s}\t{'ab'[s % 2]}\n" for s in samples))
    return [
        *("--table", table, "--metadata", metadata, "--until", "network"),
        *("--set", "network.covariates=diet", "network.separating_sets=true"),
    ]


def with_a_design(folder):
    """Subjects that nothing names as a covariate, two arms, and blanks with a contaminant."""
    draw, features = Draws(6), 30
    subjects = [draw.abundances(features) for _ in range(20)]
    columns, notes = {}, [["sample", "subject", "arm", "control"]]
    for sample in range(120):
        own = zip(subjects[sample % 20], draw.abundances(features), strict=True)
        columns[f"s{sample}"] = [
            *(int(30 * usual * now) for usual, now in own),
            2 * (sample % 4 == 0),
        ]
        notes.append([f"s{sample}", f"p{sample % 20}", "ab"[sample % 2], "sample"])
    for blank in range(6):
        columns[f"b{blank}"] = [*(int(row == blank) for row in range(features)), 40 + blank]
        notes.append([f"b{blank}", "", "", "negative"])
    rows = [["feature", *columns]]
    rows += (
        [f"f{at}", *map(str, row)] for at, row in enumerate(zip(*columns.values(), strict=True))
    )
    table, metadata = folder / "table.tsv", folder / "metadata.tsv"
    for path, lines in ((table, rows), (metadata, notes)):
        path.write_text("".join("\t".join(line) + "\n" for line in lines))
    return ["--table", table, "--metadata", metadata, "--compare", "arm", "--until", "network"]


# Each writes its inputs into a folder, and returns the words for `geneloom run`.
STUDIES = {
    "genes": from_genes,
    "catalogue": from_a_catalogue,
    "contigs": from_contigs,
    "labels": with_labels,
    "genomes": from_genomes,
    "otus": otus,
    "taxonomy": with_taxonomy,
    "variants": variants,
    "table": from_a_table,
    "design": with_a_design,
}
