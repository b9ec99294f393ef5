"""Seeded sequences, and the clustering rule as plainly as it can be written with edlib."""

import math
import re
from fractions import Fraction

import edlib


def plain(letters):
    return re.sub("[^ACGT]", "N", letters.upper().replace("U", "T"))


def flipped(letters):
    return plain(letters)[::-1].translate(str.maketrans("ACGT", "TGCA"))


def random_letters(rng, length, alphabet="ACGT"):
    return "".join(rng.choices(alphabet, k=length))


def mutated(rng, letters, edits, alphabet="ACGT"):
    letters = list(letters)
    for _ in range(edits):
        at, kind = rng.randrange(len(letters) + 1), rng.random()
        letters[at : at + (kind < 0.8)] = rng.choice(alphabet) * (not 0.6 < kind < 0.8)
    return "".join(letters)


def distance_inside(short, long):
    return edlib.align(short, long, "HW")["editDistance"] if short and long else len(short)


def pair_match(earlier, later, options):
    """(clipped, edits / aligned, reverse, -aligned, edits) of their best match, or None."""
    short, long = (later, earlier) if len(later) <= len(earlier) else (earlier, later)
    slack, length = 1 - Fraction(str(options.identity)), len(short)
    least = math.ceil(Fraction(str(options.coverage)) * length)
    found = []
    for reverse, strand in enumerate([short, flipped(short)][: 1 + (options.strand == "both")]):
        for part in (lambda i, s=strand: s[:i], lambda i, s=strand: s[length - i :]):
            if distance_inside(part(least), long) > slack * length:
                continue
            for kept in range(length, least - 1, -1):
                if (edits := distance_inside(part(kept), long)) <= slack * kept:
                    found.append((kept < length, Fraction(edits, kept or 1), reverse, -kept, edits))
                    break
    return min(found, default=None)


def best_match(query, targets, options):
    """(target, edits, aligned, reverse), of (number, letters) pairs in their order."""
    ranked = [
        (*match[:2], rank, (number, match[4], -match[3], bool(match[2])))
        for rank, (number, letters) in enumerate(targets)
        if (match := pair_match(plain(letters), plain(query), options))
    ]
    return min(ranked)[-1] if ranked else (-1, 0, 0, False)


def greedy(sequences, options, sizes=None, fixed=0):
    weights = sizes if options.order == "abundance" else list(map(len, sequences))
    representatives, matches = [], {}
    for number in [*range(fixed), *sorted(range(fixed, len(sequences)), key=lambda i: -weights[i])]:
        matches[number] = best_match(
            sequences[number], representatives * (number >= fixed), options
        )
        if matches[number][0] < 0:
            representatives.append((number, sequences[number]))
    return [matches[number] for number in range(len(sequences))]


def families(rng, count, longest, slack):
    """Relatives around the threshold: cut, flipped, with foreign ends, N and low complexity."""
    sequences = []
    while len(sequences) < count:
        alphabet = rng.choice(["ACGT"] * 5 + ["ACGTN", "AC", "AAAAAAAT", "acgtuRY"])
        family = [random_letters(rng, rng.randint(1, longest), alphabet)]
        if rng.random() < 0.15:
            family[0] += random_letters(rng, rng.randint(0, 80)) + mutated(rng, family[0], 3)
        for _ in range(rng.choice([0, 2, 5, 12])):
            letters = rng.choice(family)
            if rng.random() < 0.4:
                start = rng.randint(0, len(letters) // 2)
                letters = letters[start : start + rng.randint(len(letters) // 3, len(letters))]
            letters = mutated(
                rng, letters, round(len(letters) * slack * rng.uniform(0, 1.5)), alphabet
            )
            if rng.random() < 0.3:
                letters += random_letters(rng, rng.randint(0, len(letters) // 4))
            family.append(flipped(letters) if rng.random() < 0.3 else letters)
        sequences += filter(None, family)
    rng.shuffle(sequences)
    return sequences[:count]


def replayed_edits(cigar, query, window):
    """The edits of a SAM CIGAR, which must use up both sequences."""
    row = column = edits = 0
    for count, operation in re.findall(r"(\d*)(\D)", cigar):
        count = int(count or 1)
        if operation in "ID":
            edits += count
        else:
            pairs = zip(query[row : row + count], window[column : column + count], strict=True)
            differences = sum(a != b for a, b in pairs)
            assert differences == {"=": 0, "X": count, "M": differences}[operation]
            edits += differences
        row, column = row + count * (operation != "D"), column + count * (operation != "I")
    assert (row, column) == (len(query), len(window))
    return edits
