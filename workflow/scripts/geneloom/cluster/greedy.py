"""Greedy clustering, with the result of taking the sequences one at a time.

A page is decided in batches of the first sequences that match nothing yet. A batch is matched
with itself and resolved in order; then every later sequence is offered its representatives.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from geneloom.cluster.matches import Clustering, Matches
from geneloom.cluster.options import ClusterOptions
from geneloom.cluster.pages import REPRESENTATIVE, UNDECIDED, Page, numbers_where, paginate
from geneloom.cluster.pairing import Matcher
from geneloom.cluster.rule import Rule
from geneloom.cluster.search import offer_representatives, rows_of
from geneloom.errors import InputError
from geneloom.kernels import Device, Strings
from geneloom.pairwise.packed import Spans
from geneloom.progress import progress

FIRST_BATCH = {"gpu": 4096, "cpu": 512}
GROWTH = 16  # the most that a batch exceeds the last
# Pairs within a batch are wasted where the earlier one turns out a member, so a batch with more
# than this many candidates for each sequence, and for each worker, is cut down.
CANDIDATES_PER_SEQUENCE = 16
CANDIDATES_PER_WORKER = {"gpu": 4, "cpu": 2048}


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
    if sizes is not None and len(sizes) != len(letters):
        raise InputError(f"there are {len(letters):,} sequences but {len(sizes):,} sizes")
    if not 0 <= fixed <= len(letters):
        raise InputError(f"fixed must be from 0 to {len(letters):,}, not {fixed}")
    spans = Spans.of(letters)
    weights = spans.lengths if options.order == "length" else sizes
    order = np.arange(len(letters))
    if weights is not None:
        order[fixed:] = fixed + _heaviest_first(np.asarray(weights)[fixed:])
    catalogue, others = paginate(device, spans.take(order[:fixed]), spans.take(order[fixed:]))
    pages = catalogue + others
    matcher = Matcher(device, Rule.of(options), max(map(len, pages), default=0))
    with progress("clustering", len(letters) - fixed, "sequences") as advance:
        for number, stored in enumerate(pages):
            with stored.visit() as page:
                _decide(matcher, page, advance)
                offer_representatives(matcher, page, pages[max(number + 1, len(catalogue)) :])
    ranked = rows_of(pages)
    ranked["target"] = np.where(ranked["target"] < 0, -1, order[ranked["target"]])
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return Clustering(order, Matches.of(ranked.take(ranks)))


def _heaviest_first(weights: NDArray[Any]) -> NDArray[np.int64]:
    lightness = weights.max(initial=0) - weights
    if lightness.dtype.kind in "iu" and lightness.max(initial=0) < 2**16:
        lightness = lightness.astype(np.uint16)  # NumPy sorts these by radix
    return np.argsort(lightness, kind="stable")


def _decide(matcher: Matcher, page: Page, advance: Callable[[int], object]) -> None:
    """Give a role and a best match to all of a page that has met every earlier representative."""
    device, kind = matcher.device, "gpu" if matcher.device.is_gpu else "cpu"
    roles, size, reported = device.download(page.roles), FIRST_BATCH[kind], 0
    while len(batch := numbers_where(roles == UNDECIDED)[:size]):
        texts = matcher.texts(page, batch)
        allowed = (
            CANDIDATES_PER_SEQUENCE * len(batch) + CANDIDATES_PER_WORKER[kind] * device.workers
        )
        allowed = min(allowed, matcher.room)
        candidates = matcher.resolve(texts, allowed)
        if candidates is None:
            size = max(1, len(batch) // 4)
            continue
        founders = batch[device.download(page.roles)[batch] == REPRESENTATIVE]
        if 2 * len(founders) < len(batch):
            texts = matcher.texts(page, founders)
        later = np.arange(len(page)) > batch[0]
        later[batch] = False
        matcher.match(page, numbers_where(later), texts, founders)
        del texts
        size = max(1, int(len(batch) * min(GROWTH, _safe_growth(candidates, len(batch), allowed))))
        roles = device.download(page.roles)
        advance(int(batch[-1]) + 1 - reported)
        reported = int(batch[-1]) + 1
    if roles[0] != REPRESENTATIVE or reported:
        advance(len(page) - reported)


def _safe_growth(candidates: int, size: int, allowed: int) -> float:
    """The factor at which candidates, rising with its square, would be half of those allowed."""
    linear = CANDIDATES_PER_SEQUENCE * size / (2 * candidates + 1)
    return max(linear, (allowed / (2 * candidates + 1)) ** 0.5)
