"""What was adjusted for, why, and what the edges then mean, in words."""

from collections.abc import Iterable

from geneloom.network.design import (
    CLUSTERS,
    GRADIENT,
    HIDDEN_FACTORS,
    LABELS,
    QUANTITY,
    RELATED_SAMPLES,
    SUBJECTS,
    Design,
)

ALIKE = {
    LABELS: "the same {}",
    QUANTITY: "about the same {}",
    GRADIENT: "about the same place on {}",
    CLUSTERS: "the same kind",
    SUBJECTS: "the same set of repeats",
}


def listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def adjustments(design: Design) -> list[str]:
    """Sentences on what was adjusted for, and what was not."""
    sentences = [
        f"{name} was not adjusted for, since {why}." for name, why in design.declined.items()
    ]
    if design.terms:
        reasons = listed(f"{term.name} ({term.why})" for term in design.terms)
        sentences.insert(0, f"The network was adjusted for {reasons}.")
    return sentences


def edges_mean(design: Design) -> str:
    alike = [ALIKE[term.type].format(term.name) for term in design.terms if term.type in ALIKE]
    sentence = "Edges compare all samples with each other"
    if alike:
        sentence = (
            f"Edges compare samples of {listed(alike)}, so they are about change within such a "
            "set of samples, not about differences between the sets"
        )
    if any(term.type == HIDDEN_FACTORS for term in design.terms):
        sentence += "; links that a hidden factor explains are left out"
    return f"{sentence}."


def retest_methods(design: Design, rate: float) -> list[str]:
    types = {term.type: term for term in design.terms}
    how = f" (Benjamini-Hochberg at {rate:g} over all pairs of nodes)" if rate else ""
    sentences = [
        "Each edge was tested again by a saddlepoint approximation to its permutation distribution "
        f"within strata and classes of depth{how}."
    ]
    if HIDDEN_FACTORS in types:
        sentences.append(
            "That test was also given the hidden factors, as principal components of the other "
            "nodes, unless an end was a hub."
        )
    if RELATED_SAMPLES in types:
        sentences.append("Its variance allowed for related samples by Bartlett's formula.")
    return sentences
