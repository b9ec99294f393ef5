"""Long reads matched with a catalogue, for counting."""

import numpy as np

from geneloom.cluster.matches import MATCH, Matches
from geneloom.consensus.nearest import Targets
from geneloom.consensus.read_set import ReadSet
from geneloom.kernels import Device, Strings
from geneloom.sequence.two_bit import TwoBit
from geneloom.sequence.two_bit_letters import two_bit_of

# No read is forgiven more errors than this many times its sample's median, and a few. So the gaps
# between two organisms do not pass for errors in an accurate read.
MOST_ERRORS_OVER_MEDIAN, FEW_ERRORS = 5, 4


def match_reads(device: Device, reads: TwoBit, catalogue: Strings, identity: float) -> Matches:
    """For each read of one sample, the nearest sequence of the catalogue, if the two have this
    identity once the read's errors are forgiven. Both are on the host."""
    targets = Targets(device, two_bit_of(device.host, catalogue))
    hits = targets.nearest(ReadSet(device, reads), np.arange(len(reads)), contained=False)
    errors = hits.errors[hits.target >= 0]
    most = MOST_ERRORS_OVER_MEDIAN * int(np.median(errors)) + FEW_ERRORS if len(errors) else 0
    found = hits.within(identity, hits.errors.clip(max=most))
    rows = np.zeros(len(reads), MATCH)
    rows["target"], rows["aligned"] = np.where(found, hits.target, -1), hits.overlap
    rows["edits"], rows["place"] = hits.rows["edits"], hits.rows["start"]
    rows["reverse"] = hits.rows["reverse"]
    return Matches.of(rows)
