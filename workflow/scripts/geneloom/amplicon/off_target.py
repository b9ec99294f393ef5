"""Reads without the given primers are either the marker, delivered with them cut off, or junk
such as PhiX and host DNA. Only the marker is related to the reads that have the primers."""

import logging
from collections.abc import Sequence

from geneloom.amplicon.orient import are_related
from geneloom.amplicon.treatment import Treatment
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import commonest_in
from geneloom.exclusions import some_of
from geneloom.files import StrPath
from geneloom.kernels import Device

log = logging.getLogger(__name__)

MOST_REFERENCES = 64  # samples that have the primers
COMPARED_SEQUENCES = 300  # of each sample
LEAST_RELATED_SHARE = 0.05  # of a sample's reads


def are_off_target(
    host: Device, samples: Sequence[StrPath], described: Sequence[tuple[str, Sequence[Treatment]]]
) -> list[bool]:
    """Which samples lack the given primers and the marker too. `described` has each one's name and
    treatments."""
    primers = [[lane.primers for lane in lanes] for _, lanes in described]
    lack = [bool(own) and all(p.absent and not p.required for p in own) for own in primers]
    have = [
        path for path, own in zip(samples, primers, strict=True) if any(p.required for p in own)
    ]
    if not (have and any(lack)):
        return [False] * len(samples)
    spread = have[:: -(-len(have) // MOST_REFERENCES)]
    marker = Uniques.join([commonest_in(host, path, COMPARED_SEQUENCES) for path in spread])

    def is_junk(path: StrPath) -> bool:
        own = commonest_in(host, path, COMPARED_SEQUENCES)
        related = own.sizes[are_related(host, own.sequences, marker.sequences)].sum()
        return bool(related < LEAST_RELATED_SHARE * own.sizes.sum())

    junk = [
        lacks and len(marker) > 0 and is_junk(p) for p, lacks in zip(samples, lack, strict=True)
    ]
    if names := [name for (name, _), found in zip(described, junk, strict=True) if found]:
        log.warning(
            "the reads of %s lack the given primers and are unlike those that have them, so they "
            "give no features",
            some_of(names),
        )
    return junk
