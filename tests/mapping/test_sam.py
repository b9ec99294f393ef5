import itertools
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.formats import names
from geneloom.formats.alignments import CAPPED, PROPER_PAIR
from geneloom.formats.sam import bam_blocks
from geneloom.formats.sam.encode import SamEncoder
from geneloom.kernels import Strings
from geneloom.kernels.source import Source
from geneloom.reads.stream import reads_of
from mapping.invented import Found, Place, alignments_of, letters, reverse_complement

IDS, SHOWN_IDS = ["g1", "a,b", "*é"], ["g1", "a%2Cb", "%2A%C3%A9"]
LENGTHS = np.array([5000, 300_000_000, 40_000])
READ_NAME = names.Escaping(names.CONTROLS + names.BEYOND_ASCII + " @")


def encode(device, records, found, paired=False, kept=None, binary=False, eqx=False):
    encoder = SamEncoder(device, Strings.of(IDS), LENGTHS, binary, eqx)
    reads = reads_of(device, records, paired)
    kept = reads.length if kept is None else device.upload(np.array(kept, np.uint32))
    body = encoder.records("día 1", reads, kept, alignments_of(device, found))
    return encoder.header("día 1", "illumina"), device.download(body.data).tobytes()


def random_read(rng):
    """A record, what the aligner found, and the length that trimming kept."""
    found, kept = Found(flags=rng.choice([0, 0, CAPPED])), rng.randint(0, 9)
    if rng.random() < 0.8:
        inner = [(rng.randint(1, 3), op) for op in rng.choices("XXID=", k=rng.randint(0, 5))]
        steps = [(rng.choice([0, 4]), "S"), (rng.randint(1, 200), "="), *inner, (20, "=")]
        found.cigar = merged([*steps, (rng.choice([0, 7]), "S")])

        def total(operations):
            return sum(n for n, op in found.cigar if op in operations)

        gene, kept = rng.randrange(3), total("=XIS")
        place = Place(gene, rng.choice([0, 9, rng.randrange(LENGTHS[gene] - 300)]), total("=XD"))
        place.edits, place.reverse, place.score = total("XID"), rng.random() < 0.5, kept - 40
        found.places = [place] * rng.choice([1, 1, 3])
        found.changed, found.mapq = letters(rng, total("XD")), rng.randint(0, 60)
    length = kept + rng.choice([0, 0, 5])
    bases = "".join(rng.choices("ACGTACGTNacgtUuRYKMSWBDHVn", k=length))
    quality = "".join(rng.choices("!#5I~", k=length))
    name = "".join(rng.choices(["r", "7", ":", "@", "é", "%", "25", "40", "41", "C3"], k=4))
    return (name, bases, quality), found, kept


def merged(steps):
    groups = itertools.groupby((step for step in steps if step[0]), key=lambda step: step[1])
    return [(sum(n for n, _ in group), op) for op, group in groups]


def md_of(found):
    changed, text = iter(found.changed), ""
    for n, op in found.cigar:
        taken = "".join(itertools.islice(changed, n * (op in "XD")))
        text += {"=": "=" * n, "X": "".join(f"|{c}|" for c in taken), "D": f"|^{taken}|"}.get(
            op, ""
        )
    return "".join(p if p.strip("=") else str(len(p)) for p in text.split("|"))


def plain_line(record, found, kept, mate, second, eqx):
    """One SAM line, by the specification."""
    name, bases, quality = record
    own, other = (f.places[0] if f and f.places else None for f in (found, mate))
    flags = 4 * (not own) + 16 * bool(own and own.reverse)
    at, mate_at, length = own, None, 0
    if mate:
        flags += 1 + 8 * (not other) + 32 * bool(other and other.reverse) + (128 if second else 64)
        at, mate_at = own or other, other or own
        if own and other and own.sequence == other.sequence:
            flags += 2 * (found.flags & PROPER_PAIR)
            length = max(p.position + p.span for p in (own, other)) - min(
                own.position, other.position
            )
            if (own.position, own.reverse, second) > (other.position, other.reverse, not second):
                length = -length
    bases, cigar, tags = bases.upper().replace("U", "T"), "*", []
    if own:
        steps = [(n, op if eqx or op not in "=X" else "M") for n, op in found.cigar]
        steps.insert(0 if own.reverse else len(steps), (len(bases) - kept, "S"))
        cigar = "".join(f"{n}{op}" for n, op in merged(steps))
        tags = [f"NM:i:{own.edits}", f"MD:Z:{md_of(found)}", f"AS:i:{own.score}"]
        if own.reverse:
            bases, quality = reverse_complement(bases), quality[::-1]
    tags += [f"ZT:i:{len(found.places)}"] * (len(found.places) > 1)
    tags += ["ZC:i:1"] * bool(found.flags & CAPPED) + ["RG:Z:d%C3%ADa 1"]
    here, there = (
        (SHOWN_IDS[p.sequence], p.position + 1) if p else ("*", 0) for p in (at, mate_at)
    )
    if mate_at and there[0] == here[0]:
        there = "=", there[1]
    fields = [READ_NAME.encode(name), flags, *here, found.mapq, cigar, *there, length]
    return "\t".join(map(str, [*fields, bases or "*", quality or "*", *tags]))


def random_batch(seed):
    rng = random.Random(seed)
    records, found, kept = zip(*(random_read(rng) for _ in range(40)), strict=True)
    for first, second in zip(found[::2], found[1::2], strict=True):
        if rng.random() < 0.5:
            first.flags, second.flags = first.flags | PROPER_PAIR, second.flags | PROPER_PAIR
    return records, found, kept


@given(seed=st.integers(0, 10**6), paired=st.booleans(), eqx=st.booleans())
def test_sam_equals_a_plain_writer(device, seed, paired, eqx):
    records, found, kept = random_batch(seed)
    _, body = encode(device, records, found, paired, kept, eqx=eqx)
    assert body.decode().splitlines() == [
        plain_line(records[i], found[i], kept[i], paired and found[i ^ 1], i % 2 == 1, eqx)
        for i in range(len(records))
    ]


@pytest.mark.parametrize("paired", [False, True])
def test_bam_is_what_htslib_makes_of_the_sam(device, tmp_path, paired):
    pysam = pytest.importorskip("pysam")
    records, found, kept = (
        sum(parts, ()) for parts in zip(*map(random_batch, range(8)), strict=True)
    )
    text = b"".join(encode(device, records, found, paired, kept))
    header, body = encode(device, records, found, paired, kept, binary=True)
    (tmp_path / "x.sam").write_bytes(text)
    packed = bam_blocks.compress(device, device.upload(np.frombuffer(header + body, np.uint8)))
    bam = device.download(packed.data).tobytes() + bam_blocks.END_OF_FILE
    (tmp_path / "x.bam").write_bytes(bam)
    assert pysam.view("--no-PG", "-h", str(tmp_path / "x.bam")) == text.decode()
    with pysam.AlignmentFile(tmp_path / "x.sam") as sam:
        bins = [record.bin for record in sam]
    at, ours = 0, []
    while at < len(body):
        ours.append(int.from_bytes(body[at + 14 : at + 16], "little"))
        at += 4 + int.from_bytes(body[at : at + 4], "little")
    assert ours == bins


def test_a_worked_example(device):
    cigar = [(2, "S"), (3, "="), (2, "X"), (2, "D"), (1, "X"), (1, "I"), (2, "=")]
    found = Found([Place(1, 99, span=10, edits=6, reverse=True, score=-3)], 7, 0, cigar, "ACGTN")
    header, body = encode(device, [("r@1", "aacgtnACGUAGG", "ABCDEFGHIJKLM")], [found], kept=[11])
    assert body.decode().split("\t") == [
        *("r%401", "16", "a%2Cb", "100", "7", "4S5M2D1M1I2M", "*", "0", "0"),
        *("CCTACGTNACGTT", "MLKJIHGFEDCBA", "NM:i:6", "MD:Z:3A0C0^GT0N2", "AS:i:-3"),
        "RG:Z:d%C3%ADa 1\n",
    ]
    assert re.findall(r"SN:(\S+)\tLN:(\d+)", header.decode()) == list(
        zip(SHOWN_IDS, map(str, LENGTHS), strict=True)
    )


@pytest.mark.parametrize("binary", [False, True])
def test_a_name_past_the_limit_is_refused(device, binary):
    assert b"n" * 254 in encode(device, [("n" * 254, "A", "I")], [Found()], binary=binary)[1]
    for name in ("n" * 255, "n" * 252 + "@"):
        with pytest.raises(InputError, match=r"nnn\.\.\. is longer than the 254"):
            encode(device, [("ok", "A", "I"), (name, "A", "I")], [Found()] * 2, binary=binary)


def test_the_bam_encoder_builds_for_a_gpu():
    gpu = pytest.importorskip("geneloom.kernels.gpu", exc_type=ImportError)
    binary = gpu.cubin(
        Source("formats/sam/encode.cu", {"GPU": 1, "BINARY": 1}), "sm_75"
    ).read_bytes()
    assert b".text.kernel_records" in binary
