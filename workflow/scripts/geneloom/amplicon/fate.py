"""The steps of the read fate, and words for one that drops most reads."""

from itertools import pairwise

# Reads that do not merge, or fail the filter, may still count. So only these steps lose any.
LOSSES = {
    "trimmed": "are mostly adapter",
    "not_host": "match the host",
    "with_primers": "lack the primers: treatments.tsv says which were sought",
    "of_length": "are too short or too long: see truncate and the limits of length",
}
STEPS = ("input", "trimmed", "not_host", "with_primers", "merged", "filtered")


def heavy_loss(fate: dict[str, int], stored: int) -> str | None:
    """Words for the step that keeps the least share of its reads, if that is under a half.
    `stored` reads came through all steps."""
    left = {step: n for step, n in fate.items() if step in ("input", *LOSSES)}
    steps = pairwise((left | {"of_length": stored}).items())
    kept = {step: after / before for (_, before), (step, after) in steps if before}
    step = min(kept, key=kept.__getitem__, default=None)
    return f"most reads {LOSSES[step]}" if step and kept[step] < 0.5 else None
