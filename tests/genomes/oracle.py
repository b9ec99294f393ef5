"""Sketches, ANI and greedy clusters in plain Python, and genomes to try them on."""

import re
from collections import defaultdict
from itertools import groupby, pairwise

import numpy as np

OTHER_STRAND = str.maketrans("ACGT", "TGCA")


def reverse_complement(text):
    return text.translate(OTHER_STRAND)[::-1]


def random_text(rng, length):
    return "".join(np.array(list("ACGT"))[rng.integers(0, 4, length)])


def mutated(rng, text, rate, indels=0):
    """Exactly `rate` of the bases differ; then there are some indels of up to 400 bases."""
    codes = np.frombuffer(text.encode().translate(bytes.maketrans(b"ACGT", b"\0\1\2\3")), "u1")
    codes, places = codes.copy(), rng.permutation(len(text))[: round(rate * len(text))]
    codes[places] = (codes[places] + rng.integers(1, 4, len(places))) % 4
    text = np.frombuffer(b"ACGT", "u1")[codes].tobytes().decode()
    for _ in range(indels):
        at, size = rng.integers(len(text)), rng.integers(1, 400)
        text = text[:at] + (text[at + size :] if size % 2 else random_text(rng, size) + text[at:])
    return text


def binned(rng, text, share, pieces=10):
    """That share of a genome's contigs, in any order and on either strand."""
    cuts = np.linspace(0, len(text), pieces + 1).astype(int)
    contigs = [text[start:end] for start, end in pairwise(cuts)]
    kept = rng.permutation(pieces)[: round(share * pieces)]
    return [reverse_complement(contigs[i]) if rng.random() < 0.5 else contigs[i] for i in kept]


def fasta(contigs):
    return "".join(f">c{number}\n{contig}\n" for number, contig in enumerate(contigs)).encode()


def planes(text):
    """The low bits of the bases, and above them the high bits."""
    bits = text.translate(str.maketrans("ACGT", "0101")) + text.translate(
        str.maketrans("ACGT", "0011")
    )
    return int(bits[::-1], 2)


def seeds_of(contigs):
    """Each seed as (key, position, is reversed, flanks)."""
    seeds, offset = [], 0
    for contig in contigs:
        for stretch in re.findall("[ACGT]+", contig.upper().replace("U", "T")):
            other = reverse_complement(stretch)
            for at in range(len(stretch) - 26):
                strands = stretch[at : at + 27], other[len(other) - at - 27 : len(other) - at]
                kmer, flipped = min((planes(s[6:21]), i) for i, s in enumerate(strands))
                key = (kmer ^ 0x2545F491) * 0x9E3779B1 % 2**30
                if key < 2**23 and (not seeds or seeds[-1][0] != key):
                    flanks = strands[flipped][:6] + strands[flipped][21:]
                    seeds.append((key, (offset + at) % 2**16, flipped, flanks))
            offset += len(stretch) + 8192
    return seeds


def packed(seed):
    key, position, flipped, flanks = seed
    return key << 41 | position << 25 | flipped << 24 | planes(flanks)


def unpacked(word):
    flanks = "".join("ACGT"[(word >> i & 1) + 2 * (word >> (12 + i) & 1)] for i in range(12))
    return word >> 41, word >> 25 & 0xFFFF, word >> 24 & 1, flanks


def step_between(before, after):
    """The bases and the indel from one match (number, query's seed, reference's) to the next."""
    flipped = before[1][2] != before[2][2]
    bases = (after[1][1] - before[1][1]) % 2**16
    other = (after[2][1] - before[2][1] + 2**15) % 2**16 - 2**15
    indel = abs(bases + other if flipped else bases - other)
    follows = flipped == (after[1][2] != after[2][2]) and bases <= 5000 and indel <= 300
    return (bases, indel) if follows else None


def chains_of(window, copies):
    chains, rival = [], None
    for number, seed in enumerate(window):
        if seed[0] not in copies:
            continue
        matches = [(number, seed, pick(copies[seed[0]], key=packed)) for pick in (min, max)]
        if chains and (fit := [m for m in matches if step_between(chains[-1][-1], m)]):
            chains[-1].append(fit[0])
        elif rival and (fit := [m for m in matches if step_between(rival, m)]):
            chains.append([rival, fit[0]])
        rival = None if chains and chains[-1][-1][0] == number else matches[0]
    return chains


def likeness(query, reference):
    """The ANI of two lists of seeds, and the aligned share of each."""
    copies = {key: list(same) for key, same in groupby(sorted(reference), lambda seed: seed[0])}
    total = defaultdict(float)
    for window in (query[first : first + 64] for first in range(0, len(query), 64)):
        chains = chains_of(window, copies)
        trials = sum(chain[-1][0] - chain[0][0] - 1 for chain in chains)
        survival = (sum(len(chain) - 2 for chain in chains) + 7 / 15) / (trials + 7 / 15)
        total["trials"] += trials
        total["identity"] += trials * survival ** (1 / 15)
        total["aligned"] += min(sum(map(len, chains)) / survival, len(window))
        for chain in chains:
            for _, own, other in chain:
                total["flanks"] += 12
                total["differing"] += sum(a != b for a, b in zip(own[3], other[3], strict=True))
            for bases, indel in (step_between(*pair) for pair in pairwise(chain)):
                total["indels"] += max(indel - 1, 0)
                total["columns"] += bases + max(indel - 1, 0)
    if not total["trials"]:
        return 0, 0, 0
    apart = 1 - total["identity"] / total["trials"]
    expected = apart * total["flanks"]
    clustering = max(apart - total["differing"] / total["flanks"], 0) * expected / (expected + 90)
    ani = 1 - apart - 0.9 * clustering - 0.7 * total["indels"] / total["columns"]
    return ani, total["aligned"] / len(query), min(total["aligned"] / len(reference), 1)


def greedy(matches, kept):
    """`matches[query][reference]` is their ANI, or 0 if they do not match."""
    chosen = []
    for genome, row in enumerate(matches):
        if genome < kept or not any(row[other] for other in chosen):
            chosen.append(genome)
    return [
        genome if genome in chosen else max(chosen, key=row.__getitem__)
        for genome, row in enumerate(matches)
    ]
