"""Single reads from both ends of an amplicon, with no primer to tell which is which.

They show as two groups of sequences that start alike. Adapters are ligated either way round by
chance, so the groups are of like size in every sample. But so may two pooled markers be. One group
is therefore dropped only on evidence that both are the same molecules: their reads overlap, or each
common sequence has a partner in the other group that rises and falls with it.
"""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon.starts import alike, first_words, turned
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import commonest_in
from geneloom.cluster.options import MatchOptions
from geneloom.cluster.searching import search_packed
from geneloom.files import StrPath
from geneloom.kernels import Device, Integers
from geneloom.kernels.device import Floats
from geneloom.sequence.two_bit_planes import planes_of

log = logging.getLogger(__name__)

LEAST_SHARE, LEAST_JOINT_SHARE = 0.15, 0.8  # of the study's reads: in either group, and in both
MOST_STRAY_SHARE = 0.05  # of a sample that was read from the other end
MOST_BIAS = 0.15  # of a group's share from a half, besides three standard deviations
COUNTED_SEQUENCES, COUNTED_IDENTITY = 500, 0.97  # the commonest of each sample
COMPARED_SEQUENCES = 20  # the commonest of each group
LEAST_OVERLAP, LEAST_OVERLAPPING_SHARE = 20, 1 / 3  # bases, and of those sequences' reads
# Tables may agree by chance with few samples, or few cells of COMMON_SHARE besides one in each.
LEAST_SAMPLES, LEAST_COMMON_CELLS, COMMON_SHARE = 4, 16, 0.01
MOST_SAMPLES = 200  # that are compared with each other
LEAST_CONTRAST = 3  # times farther apart that the groups are if they come from different samples

Flags = NDArray[np.bool_]


def keep_one_end(
    device: Device, uniques: Uniques, samples: Sequence[StrPath], unoriented: Sequence[bool]
) -> Uniques:
    """`uniques` are those of `samples`, by falling size. The `unoriented` samples have single reads
    with no known primer. Sequences that reach both ends stay."""
    host = device.host
    if not (any(unoriented) and len(uniques) and (groups := _two_groups(host, uniques))):
        return uniques
    parts = [commonest_in(host, path, COUNTED_SEQUENCES) for path in samples]
    reads, owners = Uniques.join(parts), np.repeat(range(len(parts)), list(map(len, parts)))
    queries, known = (planes_of(host, own.sequences) for own in (reads, uniques))
    targets = search_packed(device, queries, known, MatchOptions(identity=COUNTED_IDENTITY)).target

    def by_sample(chosen: Flags) -> Floats:
        return np.bincount(owners[chosen], reads.sizes[chosen], len(samples)).astype(np.float64)

    members = [(targets >= 0) & group[targets] for group in groups]
    counts = np.array([by_sample(chosen) for chosen in members])
    totals = counts.sum(axis=0)
    mixed = abs(counts[0] - totals / 2) <= np.hypot(MOST_BIAS * totals, 1.5 * np.sqrt(totals))
    mixed &= np.array(unoriented)
    # Another run may have been read from one end alone, which must be the one that is kept.
    is_spare = (mixed | (counts <= MOST_STRAY_SHARE * totals)).all(axis=1)
    if totals[mixed].sum() < counts.sum(axis=1).min() or not (mixed.any() and is_spare.any()):
        return uniques

    # A sample's sequences are on the strand that was read, while the study's may be turned.
    in_deepest = owners == np.argmax(totals * mixed)
    as_read = (reads.take(host, _first_few(chosen & in_deepest)) for chosen in members)
    tables = (
        np.array([by_sample(targets == row)[mixed][:MOST_SAMPLES] for row in _first_few(group)])
        for group in groups
    )
    if _overlap(host, *as_read) or _covary(*tables):
        log.warning(
            "the single reads come from both ends of the amplicon, so those of one end are "
            "dropped, or each organism would be two features"
        )
        return uniques.take(host, np.flatnonzero(~groups[is_spare.argmax()]))
    log.warning(
        "the single reads form two groups, which are kept as two markers. If they are the two ends "
        "of one amplicon, each organism is two features: give reads that still have their primers"
    )
    return uniques


def _two_groups(host: Device, uniques: Uniques) -> list[Flags]:
    """If most reads have one of two starts: for each, the sequences with it and not the other."""
    # A row for each strand, since a sequence may have been turned.
    heads = np.stack([first_words(uniques.sequences), first_words(turned(host, uniques.sequences))])
    shares, left, starts = uniques.sizes / uniques.sizes.sum(), np.ones(len(uniques), bool), []
    for _ in range(2):
        own = heads[:, left.argmax()]
        starts.append(max(own, key=lambda head: shares[alike(heads, head).any(axis=0)].sum()))
        left &= ~alike(heads, starts[-1]).any(axis=0)
    # Their order is by their letters, so that added samples do not change it.
    starts.sort(key=lambda word: [int(word) >> shift & 3 for shift in range(0, 64, 2)])
    one, other = np.array([alike(heads, start).any(axis=0) for start in starts])
    groups = [one & ~other, other & ~one]
    smaller = min(shares[group].sum() for group in groups)
    return groups if smaller >= LEAST_SHARE and shares[~left].sum() >= LEAST_JOINT_SHARE else []


def _first_few(chosen: Flags) -> Integers:
    return np.flatnonzero(chosen)[:COMPARED_SEQUENCES]


def _overlap(host: Device, one: Uniques, other: Uniques) -> bool:
    """Whether many reads of `one` end as the opposite strand of a read of `other` starts."""
    opposites = turned(host, other.sequences).letters(host).tolist()
    starts = tuple(bases[:end] for bases in opposites for end in range(LEAST_OVERLAP, len(bases)))
    overlapping = [bases.endswith(starts) for bases in one.sequences.letters(host).tolist()]
    return bool(np.dot(one.sizes, overlapping) > LEAST_OVERLAPPING_SHARE * one.sizes.sum())


def _covary(one: Floats, other: Floats) -> bool:
    """Whether two tables of counts, of sequences by samples, agree far better as they are than
    with one's samples swapped. They are compared by the Hellinger distance."""
    shares = [table / table.sum(axis=0).clip(1) for table in (one, other)]
    samples, common = one.shape[1], min(np.count_nonzero(own >= COMMON_SHARE) for own in shares)
    if samples < LEAST_SAMPLES or common - samples < LEAST_COMMON_CELLS:
        return False
    first, second = map(np.sqrt, shares)
    # Any two markers vary together between habitats, so the most similar sample is tried too.
    between_samples = _squared_distances(first.T, first.T)
    np.fill_diagonal(between_samples, np.inf)
    swaps = between_samples.argmin(axis=1), np.roll(np.arange(samples), 1)
    swapped = min(_distance_to_partners(first, second[:, swap]) for swap in swaps)
    return LEAST_CONTRAST * _distance_to_partners(first, second) < swapped


def _distance_to_partners(rows: Floats, others: Floats) -> float:
    """Summed over the rows of both tables, the distance to the nearest row of the other; or to
    zero, for a sequencing error that has no partner."""
    zero = np.zeros((1, rows.shape[1]))
    distances = _squared_distances(np.vstack([rows, zero]), np.vstack([others, zero]))
    return float(distances.min(axis=0).sum() + distances.min(axis=1).sum())


def _squared_distances(rows: Floats, others: Floats) -> Floats:
    squares: Floats = ((rows[:, None] - others) ** 2).sum(axis=2)
    return squares
