"""One sequence for an organism whose reads start and end at different places.

Two sequences are forms of one if they agree, without gaps and on either strand, in an overlap of
three quarters of the shorter; but for what forms.cu takes for a barcode or spacer at an end. A form
joins its most abundant one, which is then cut to what its common forms share. So all their reads
are exact copies of it, and every run is read over the same stretch.

A fragment cuts nothing, and simply joins the most abundant sequence that it is part of. It is the
forward read of an unmerged pair, a read that the survey cut short, or under two thirds as long as
the other; unless it is over eight times as abundant, as an organism is beside its chimeras.
"""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np

from geneloom.amplicon import tags
from geneloom.amplicon.options import SHORTEST_AMPLICON
from geneloom.amplicon.uniques import Uniques
from geneloom.kernels import Device, Integers

FILTER_BITS = 24  # as in forms.cu
LEAST_COMMON_READS = 4  # but among spacers, a form that cuts no more than a spacer needs only one
LONGEST_SPACER = 16
MOST_COMPARISONS = 10**7
INNER_RATIO = 8  # a form inside its leader is common if it has this part of the leader's reads
# One that sticks out would not count as exact unless the leader is cut. So a small run will do:
# where it occurs, it needs this part of the reads that the leader has where that occurs.
SHIFTED_RATIO = 16


@dataclass(frozen=True)
class _Links:
    """Sequence `members[i]` has the bases `starts[i]` to `ends[i]` of sequence `leaders[i]`."""

    members: Integers
    leaders: Integers
    starts: Integers
    ends: Integers

    @classmethod
    def to_roots(cls, partners: Integers) -> "_Links":
        """Of the kernel's partners, those that have none themselves. The rest must wait."""
        members = np.flatnonzero(partners >= 0)
        rest, ends = np.divmod(partners[members], 1 << tags.PLACE_BITS)
        leaders, starts = np.divmod(rest, 1 << tags.PLACE_BITS)
        ready = partners[leaders] < 0
        return cls(members[ready], leaders[ready], starts[ready], ends[ready])


def join_forms(
    device: Device, uniques: Uniques, prevalence: Integers, *, has_spacers: bool = False
) -> Uniques:
    """`uniques` come by falling size, and so does the result. `prevalence` is
    the number of samples that have each."""
    host, ranks = device.host, np.arange(len(uniques))
    settled, settled_ranks = [], []
    while True:
        wholes, forms, related = _find_partners(device, uniques)
        are_fragments = bool((wholes >= 0).any())
        links = _Links.to_roots(wholes if are_fragments else forms)
        if not len(links.members):
            break
        sizes = uniques.sizes.copy()
        np.add.at(sizes, links.leaders, sizes[links.members])
        if not are_fragments:
            uniques = _cut_to_shared(host, uniques, prevalence, links, has_spacers)
        uniques = replace(uniques, sizes=sizes)
        settled.append(uniques.take(host, np.flatnonzero(~related)))
        settled_ranks.append(ranks[~related])
        related[links.members] = False
        left = np.flatnonzero(related)
        left = left[np.lexsort((ranks[left], -sizes[left]))]
        uniques, ranks, prevalence = uniques.take(host, left), ranks[left], prevalence[left]
    if not settled:
        return uniques
    joined = Uniques.join([*settled, uniques])
    return joined.take(host, np.lexsort((np.concatenate([*settled_ranks, ranks]), -joined.sizes)))


def _find_partners(device: Device, uniques: Uniques) -> tuple[Integers, Integers, np.ndarray]:
    """The struct Partners of forms.cu, on the host, with -1 for none."""
    kernels, count = device.load("amplicon/forms.cu"), len(uniques)
    both = np.arange(2 * count)
    strands = uniques.sequences.take(device.host, both // 2, both % 2 > 0).upload(device)
    keys, bits = device.empty(len(both), np.uint64), device.zeros(1 << FILTER_BITS - 5, np.uint32)
    kernels.list_keys(len(both), strands, keys, bits)
    keys = device.download(keys)
    order = np.argsort(keys)
    index = SimpleNamespace(
        keys=device.upload(keys[order]), order=device.upload(order), count=len(both), filter=bits
    )
    pool = SimpleNamespace(
        strands=strands, sizes=device.upload(uniques.sizes), tags=device.upload(uniques.tags)
    )
    partners = device.upload(np.full((2, count), np.iinfo(np.uint64).max))
    out = SimpleNamespace(
        wholes=partners[0], forms=partners[1], related=device.zeros(count, np.uint8)
    )
    kernels.find_partners(len(both), pool, index, out, block=64)
    wholes, forms = device.download(partners).view(np.int64)
    return wholes, forms, device.download(out.related) > 0


def _cut_to_shared(
    host: Device, uniques: Uniques, prevalence: Integers, links: _Links, has_spacers: bool
) -> Uniques:
    """Each leader, cut to the bases that its common forms have too."""
    lengths = uniques.sequences.lengths.astype(np.int64)
    own, leading = uniques.sizes[links.members], uniques.sizes[links.leaders]
    is_slight = np.maximum(links.starts, lengths[links.leaders] - links.ends) <= LONGEST_SPACER
    is_common = ((own >= LEAST_COMMON_READS) | (has_spacers & is_slight)) & np.where(
        links.ends - links.starts == lengths[links.members],
        INNER_RATIO * own >= leading,
        SHIFTED_RATIO * own * prevalence[links.leaders] >= leading * prevalence[links.members],
    )
    firsts, stops = np.zeros_like(lengths), lengths.copy()
    np.maximum.at(firsts, links.leaders[is_common], links.starts[is_common])
    np.minimum.at(stops, links.leaders[is_common], links.ends[is_common])
    too_short = stops - firsts < np.maximum(lengths // 2, SHORTEST_AMPLICON)
    firsts[too_short], stops[too_short] = 0, lengths[too_short]
    return uniques.cut(host, firsts, stops - firsts)


def affordable(uniques: Uniques) -> Integers:
    """The sequences to join, of many that are single reads. All that share their inner bases are
    compared with each other, so the single reads of the largest such groups are left out. Those
    are errors of the commonest organisms."""
    sequences, single = uniques.sequences, uniques.sizes == 1
    second_words = np.minimum(sequences.starts[:-1] + 1, sequences.starts[1:] - 1)
    third_words = np.minimum(second_words + 1, sequences.starts[1:] - 1)
    keys = sequences.words[second_words] - 3 * sequences.words[third_words]
    _, groups, members = np.unique(keys, return_inverse=True, return_counts=True)
    rising = np.sort(members)
    largest = rising[np.cumsum(rising**2) <= MOST_COMPARISONS].max(initial=0)
    return np.flatnonzero(~single | (members[groups] <= largest))
