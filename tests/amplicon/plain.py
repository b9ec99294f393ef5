"""Plain strings in and out of the amplicon steps."""

import numpy as np
from Bio.Data.IUPACData import ambiguous_dna_values
from Bio.Seq import reverse_complement

from geneloom.amplicon.fragments import cut_primers
from geneloom.amplicon.merge import merge
from geneloom.amplicon.uniques import Uniques
from geneloom.formats.records import Lane, Sample
from geneloom.reads.stream import reads_of
from geneloom.sequence.two_bit import TwoBit


def random_bases(rng, length):
    return "".join(rng.choices("ACGT", k=length))


def substitute(bases, places):
    return "".join("CGTA"["ACGT".index(b)] if at in places else b for at, b in enumerate(bases))


def mutate(rng, bases, edits):
    for _ in range(edits):
        at = rng.randrange(len(bases))
        bases = bases[:at] + random_bases(rng, rng.choice([0, 1, 1, 1, 2])) + bases[at + 1 :]
    return bases


def pack(sequences):
    pieces = [bases[at : at + 32] for bases in sequences for at in range(0, len(bases), 32)]
    words = [sum("ACGT".index(base) << 2 * at for at, base in enumerate(p)) for p in pieces]
    return TwoBit.of(np.array(words, np.uint64), np.array(list(map(len, sequences)), np.int32))


def unpack(device, packed):
    return [bases.decode() for bases in packed.letters(device).download(device).tolist()]


def uniques_of(sized):
    """Of (bases, size) or (bases, size, tag)."""
    sizes, tags = (np.array([(*row, 0)[at] for row in sized], np.int64) for at in (1, 2))
    return Uniques(pack([row[0] for row in sized]), sizes, tags)


def sized(cpu, uniques):
    return list(zip(unpack(cpu, uniques.sequences), uniques.sizes.tolist(), strict=True))


def write_sample(folder, name, molecules, read_length=100, paired=True, beyond=""):
    """Faultless reads of each molecule's ends, which run into `beyond`."""
    paths = [folder / f"{name}_{mate}.fq" for mate in range(1 + paired)]
    for path, strand in zip(paths, (str, reverse_complement), strict=False):
        reads = ((strand(molecule) + beyond)[:read_length] for molecule in molecules)
        path.write_text("".join(f"@r{i}\n{r}\n+\n{'I' * len(r)}\n" for i, r in enumerate(reads)))
    return Sample(name, (Lane(*paths),))


def instance(rng, primer):
    return "".join(rng.choice(ambiguous_dna_values[letter]) for letter in primer)


def batch(device, reads, paired):
    """Of bases, or of (bases, qualities as numbers)."""
    reads = [(read, [40] * len(read)) if isinstance(read, str) else read for read in reads]
    return reads_of(device, [("r", b, bytes(33 + q for q in own)) for b, own in reads], paired)


def sequences_of(device, reads, treatment, options):
    """What each fragment of a batch becomes, with its tag and its insert's length."""
    merged = merge(device, cut_primers(device, reads, treatment, options), treatment, options)
    columns = (device.download(column).tolist() for column in (merged.tags, merged.inserts))
    return list(zip(unpack(device, merged.sequences), *columns, strict=True))


def fasta(text):
    records = (record.split("\n", 1) for record in text.split(">")[1:])
    return {header: body.replace("\n", "").upper() for header, body in records}
