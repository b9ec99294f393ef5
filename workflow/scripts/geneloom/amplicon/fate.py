"""The steps that drop reads, and what to try when one drops too many."""

from itertools import pairwise

ADVICE = {
    "trimmed": "are mostly adapter",
    "not_host": "match the host",
    "with_primers": "lack the primers: give each 5' to 3', and none if they are already cut off",
    "merged": "do not merge: raise max_differences, or give only fq1 if mates do not overlap",
    "filtered": "fail the filters: see max_expected_errors, truncate and the length limits",
}
STEPS = ("input", *ADVICE)


def heavy_loss(fate: dict[str, int]) -> str | None:
    """Advice on the step that keeps the least share of its reads, if that is under a half."""
    kept = {step: left / had for (_, had), (step, left) in pairwise(fate.items()) if had}
    step = min(kept, key=kept.__getitem__, default=None)
    return f"most reads {ADVICE[step]}" if step and kept[step] < 0.5 else None
