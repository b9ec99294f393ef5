"""The lists of named adapters and primers under resources/, which users may extend."""

from functools import cache
from string import digits
from typing import NamedTuple

from geneloom.bundle import ROOT
from geneloom.formats.metadata import Metadata, read_metadata


class KnownPrimer(NamedTuple):
    name: str
    sequence: str
    is_forward: bool
    gene: str  # its target without the region: 16S for "16S V4", and ITS for "ITS1"
    # The gene's own bases before the primer's site, where a read from another primer may pass it.
    gene_before: str


@cache
def _list_of(role: str) -> Metadata:
    return read_metadata(ROOT / f"resources/{role}s.tsv", ())


def sequence_of(typed: str, role: str) -> str:
    """The sequence of the adapter or primer of this name, in any case; or else `typed` itself."""
    listed = {name.casefold(): bases for name, bases in _list_of(role).column("sequence").items()}
    return listed.get(typed.strip().casefold(), typed)


def default_adapters() -> tuple[str, ...]:
    adapters = _list_of("adapter")
    wanted = (name for name, use in adapters.column("by_default").items() if use.lower() == "yes")
    return tuple(sequence_of(name, "adapter") for name in wanted)


@cache
def known_primers() -> tuple[KnownPrimer, ...]:
    primers = _list_of("primer")
    directions, before = primers.column("direction"), primers.columns.get("gene_before", {})
    targets = primers.columns.get("target", {})
    return tuple(
        KnownPrimer(
            name=name,
            sequence=bases.upper(),
            is_forward=directions.get(name) != "reverse",
            gene=targets.get(name, "").partition(" ")[0].rstrip(digits),
            gene_before=before.get(name, ""),
        )
        for name, bases in primers.column("sequence").items()
    )
