"""Each query's best match in a catalogue."""

from collections.abc import Sequence

import numpy as np

from geneloom.cluster.estimate import warn_if_slow
from geneloom.cluster.matches import Matches
from geneloom.cluster.options import MatchOptions
from geneloom.cluster.pages import REPRESENTATIVE, UNDECIDED, Page, Selection, StoredPage, paginate
from geneloom.cluster.pairing import Matcher
from geneloom.cluster.rule import Rule
from geneloom.cluster.words import Texts
from geneloom.kernels import Device, Strings
from geneloom.sequence.packed import Packed, pack_nucleotides

TRIAL_QUERIES, MOST_UNSETTLED = 2048, 0.6


def search(device: Device, queries: Strings, catalogue: Strings, options: MatchOptions) -> Matches:
    """The catalogue sequence that each query would join, if it came after all of them.

    The strings are letters on the host. A query may be shorter or longer than its match.
    """
    known = pack_nucleotides(device.host, catalogue, "the catalogue's sequence")
    return search_packed(device, pack_nucleotides(device.host, queries, "query"), known, options)


def search_packed(device: Device, queries: Packed, known: Packed, options: MatchOptions) -> Matches:
    warn_if_slow(device, options, queries.lengths, known.lengths)
    targets, pages = paginate(device, known, queries)
    matcher = Matcher(device, Rule.of(options), max(map(len, pages), default=0))
    for stored in targets:
        with stored.visit() as page:
            offer_representatives(matcher, page, pages, close_first=True)
        stored.finish()
    matches = Matches.none(len(queries))
    for stored in pages:
        first = stored.first - len(known)
        matches.put(slice(first, first + len(stored)), stored.finish())
    return matches


def offer_representatives(
    matcher: Matcher, page: Page, later: Sequence[StoredPage], *, close_first: bool = False
) -> None:
    """Match every sequence of the `later` pages with the representatives of `page`."""
    targets = page.select(matcher.device.download(page.roles) == REPRESENTATIVE)
    if not (later and len(targets)):
        return
    texts = matcher.texts(page, targets)
    for stored in later:
        with stored.visit() as queries:
            left = queries.select(np.ones(len(queries), bool))
            if close_first and (strict := matcher.rule.stricter()):
                left = _match_closely(matcher.by_rule(strict), queries, left, texts)
            matcher.match(queries, left, texts, targets)


def _match_closely(strict: Matcher, page: Page, queries: Selection, texts: Texts) -> Selection:
    """The queries that a stricter rule leaves without a match. The others have their best.

    Among many relatives, as in a catalogue of amplicons, that rule has far fewer hits and pairs to
    look at. It is tried on a few queries first, to see whether it settles enough of them.
    """
    download, unmatched = strict.device.download, np.ones(len(page), bool)
    had_none = download(page.roles) == UNDECIDED
    is_trial = queries.numbers % (len(queries) // TRIAL_QUERIES + 1) == 0
    for tried in queries.split(is_trial):
        if len(tried):
            strict.match(page, tried, texts, texts.chosen)
            unmatched = ~had_none | (download(page.roles) == UNDECIDED)
            if unmatched[tried.numbers].mean() > MOST_UNSETTLED:
                break
    return queries.where(unmatched)
