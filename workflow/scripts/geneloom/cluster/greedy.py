"""Greedy clustering, with the result of taking the sequences one at a time.

A page is decided in batches of the first sequences that match nothing yet. A batch is matched
with itself and resolved in order; then every later sequence is offered its representatives.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.cluster.estimate import warn_if_slow
from geneloom.cluster.matches import Clustering, Matches
from geneloom.cluster.options import ClusterOptions
from geneloom.cluster.pages import REPRESENTATIVE, UNDECIDED, Page, Selection, paginate
from geneloom.cluster.pairing import Matcher
from geneloom.cluster.rule import Rule
from geneloom.cluster.searching import offer_representatives
from geneloom.errors import InputError
from geneloom.kernels import Device, Integers, Strings
from geneloom.progress import progress
from geneloom.sequence.packed import Packed, pack_nucleotides

FIRST_BATCH = {"gpu": 4096, "cpu": 1024}  # on the GPU, amplicons took longer with larger ones
GROWTH = 8  # the most that a batch exceeds the last
# Pairs within a batch are wasted where the earlier one turns out a member, so a batch is cut down
# if it has more candidates than this for each of its sequences, with a few more for each worker
# and for each sequence that another round would have to visit again.
CANDIDATES_PER_SEQUENCE = 64
CANDIDATES_PER_WORKER = {"gpu": 8, "cpu": 2048}
CANDIDATES_PER_LATER = 2


def cluster(
    device: Device,
    letters: Strings,
    options: ClusterOptions,
    sizes: NDArray[Any] | None = None,
    fixed: int = 0,
) -> Clustering:
    """Cluster sequences, given as letters on the host.

    `sizes` are their abundances, for the order by abundance; without them that is the input order.
    The first `fixed` sequences are a catalogue that is added to: they come first, as they are
    given, and all stay representatives.
    """
    packed = pack_nucleotides(device.host, letters, "sequence")
    return cluster_packed(device, packed, order_of(packed, options, sizes, fixed), fixed, options)


def order_of(
    packed: Packed, options: ClusterOptions, sizes: NDArray[Any] | None, fixed: int
) -> Integers:
    """The order in which sequences are taken."""
    if sizes is not None and len(sizes) != len(packed):
        raise InputError(f"there are {len(packed):,} sequences but {len(sizes):,} sizes")
    if not 0 <= fixed <= len(packed):
        raise InputError(f"fixed must be from 0 to {len(packed):,}, not {fixed}")
    weights = packed.lengths if options.order == "length" else sizes
    order = np.arange(len(packed))
    if weights is not None:
        order[fixed:] = fixed + _heaviest_first(np.asarray(weights)[fixed:])
    return order


def cluster_packed(
    device: Device,
    packed: Packed,
    order: Integers,
    fixed: int,
    options: ClusterOptions,
    on_page: Callable[[Integers, Matches], object] = lambda numbers, matches: None,
) -> Clustering:
    """`on_page` is given each run of `order` as soon as its rows of the matches are final."""
    catalogue, others = paginate(device, packed.take(order[:fixed]), packed.take(order[fixed:]))
    pages, matches = catalogue + others, Matches.none(len(order))
    warn_if_slow(
        device, options, packed.lengths[fixed:], packed.lengths[:fixed], among_queries=True
    )
    matcher = Matcher(device, Rule.of(options), max(map(len, pages), default=0))
    with progress("clustering", len(order) - fixed, "sequences") as advance:
        for number, stored in enumerate(pages):
            with stored.visit() as page:
                if number >= len(catalogue):
                    _decide(matcher, page, advance)
                offer_representatives(matcher, page, pages[max(number + 1, len(catalogue)) :])
            rows, numbers = stored.finish(), order[stored.first : stored.first + len(stored)]
            matched = np.flatnonzero(rows["target"] >= 0)
            rows = rows.take(matched)
            rows["target"] = order[rows["target"]]
            matches.put(numbers[matched], rows)
            on_page(numbers, matches)
    return Clustering(order, matches)


def _heaviest_first(weights: NDArray[Any]) -> NDArray[np.int64]:
    lightness = weights.max(initial=0) - weights
    if lightness.dtype.kind in "iu" and lightness.max(initial=0) < 2**16:
        lightness = lightness.astype(np.uint16)  # NumPy sorts these by radix
    return np.argsort(lightness, kind="stable")


def _decide(matcher: Matcher, page: Page, advance: Callable[[int], object]) -> None:
    """Give a role and a best match to all of a page that has met every earlier representative."""
    device = matcher.device
    size, done = device.pick(**FIRST_BATCH), 0
    while len(undecided := page.select(device.download(page.roles) == UNDECIDED)):
        batch = Selection(undecided.numbers[:size], undecided.lengths[:size])
        own = CANDIDATES_PER_SEQUENCE * len(batch)
        spare = device.pick(**CANDIDATES_PER_WORKER) * device.workers
        spare += CANDIDATES_PER_LATER * (len(page) - done)
        allowed, texts = min(own + spare, matcher.room), matcher.texts(page, batch)
        candidates = matcher.resolve(texts, allowed)
        if candidates is None:
            size = max(1, len(batch) // 4)
            continue
        founders = batch.where(device.download(page.roles)[batch.numbers] == REPRESENTATIVE)
        if 4 * len(founders) < len(batch):
            texts = matcher.texts(page, founders)
        later = np.ones(len(page), bool)
        later[: batch.numbers[0]] = later[batch.numbers] = False
        matcher.match(page, page.select(later), texts, founders)
        # At worst, candidates rise with the square of the batch.
        expected = 1.5 * candidates + 1
        growth = min(max(own / expected, (allowed / expected) ** 0.5), matcher.room / expected)
        size = max(1, int(len(batch) * min(growth, GROWTH)))
        advance(int(batch.numbers[-1]) + 1 - done)
        done = int(batch.numbers[-1]) + 1
    advance(len(page) - done)
