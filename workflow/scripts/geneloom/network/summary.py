"""What PREFIX.json says about a network. It names no device and no path."""

from dataclasses import asdict
from typing import Any

import numpy as np

from geneloom.network.adjust import Adjustment
from geneloom.network.state import Network
from geneloom.species.groups import methods as grouping_methods

FORMAT, VERSION = "geneloom network", 1
TRANSFORMS = {
    "latent": "the posterior means of their logarithms under a Poisson log-normal model with a "
    "fitted size factor for each sample",
    "clr": "centred log-ratios",
    "adaptive-clr": "adaptive centred log-ratios (Tackmann et al., 2019)",
    "log": "logarithms",
}


def summary_of(network: Network) -> dict[str, Any]:
    found, prepared, reading = network.skeleton, network.prepared, network.source.reading
    # Tuples become lists, and NumPy's numbers Python's.
    options = {name: np.asarray(value).tolist() for name, value in asdict(network.options).items()}
    return {
        "format": FORMAT,
        "version": VERSION,
        "skipped": network.skipped,
        "warnings": network.exclusions.warnings,
        "input": {"features": len(network.source.features), "samples": len(network.source.samples)},
        "samples": prepared.samples,
        "nodes": len(prepared.nodes),
        "edges": len(found.edges) if found else 0,
        "groups": network.grouping,
        "dropped": network.exclusions.counts(),
        "pseudocount": prepared.how.pseudocount,
        "covariates": list(prepared.how.terms),
        "level": found.level if found else 0,
        "tests": found.tests if found else 0,
        "singular_sets": found.singular_sets if found else 0,
        "stopped": _stopped(network),
        "transform": prepared.how.transform,
        "table": {
            "layout": None if reading.layout in ("general", "plain") else reading.layout,
            "measure": reading.measure,
            "rank": reading.rank or network.options.rank,
        },
        "share_in_groups": network.share_in_groups and round(network.share_in_groups, 4),
        "strata": {"columns": list(prepared.how.strata), "count": prepared.how.stratum_count},
        "confident_edges": int(network.confident.sum()),
        "marked_edges": {title: int(marked.sum()) for title, marked in network.marks.items()},
        "unnamed_structure": prepared.structure.summary(),
        "options": options,
        "methods": " ".join(_methods(network)),
    }


def _stopped(network: Network) -> str | None:
    """The default's own last level is the end of its search."""
    why = network.skeleton.stopped if network.skeleton else None
    usual = why and why.startswith("max_level") and network.options.max_level is None
    return None if usual else why


def _features(network: Network) -> list[str]:
    """What was done to them, even if there is no network."""
    options, sentences = network.options, []
    if left_out := len(network.source.left_out):
        taxa = " or ".join(options.exclude_taxa)
        sentences.append(f"Features classified as {taxa} ({left_out:,} in all) were left out.")
    if network.grouping == "given":
        sentences.append("Features were summed into the given groups.")
    elif network.grouping and network.grouping == options.rank:
        sentences.append(f"Features were summed by {options.rank}.")
    elif network.groups:
        sentences.append(grouping_methods(options))
    return sentences


def _methods(network: Network) -> list[str]:
    options, prepared, found = network.options, network.prepared, network.skeleton
    sentences = _features(network)
    if found is None:
        return sentences
    if options.min_depth is None:
        sentences.append(
            "Samples were left out if their total was under Tukey's lower fence of the log totals, "
            "held between a tenth and a quarter of the median."
        )
    elif options.min_depth:
        sentences.append(f"Samples with a total under {options.min_depth:g} were left out.")
    rows = "Groups" if network.grouping else "Features"
    if options.min_prevalence or options.min_present:
        sentences.append(
            f"{rows} seen in under {options.min_prevalence * 100:g}% of samples, or in fewer than "
            f"{options.min_present}, were dropped."
        )
    sentences += _adjustments(prepared.how)
    if merged := sum(len(node.copies) for node in prepared.nodes):
        sentences.append(
            f"Near-copies (|r| > {options.copy_correlation:g}; {merged:,} in all) were merged."
        )
    first = f"the Benjamini-Hochberg procedure at {options.fdr:g} for unconditional tests and "
    sentences.append(
        f"Direct associations among {len(prepared.nodes):,} nodes in {prepared.samples:,} samples "
        "were inferred as the PC-stable skeleton (Colombo and Maathuis, 2014) with Fisher's z "
        f"test, using {first if options.fdr else ''}alpha {options.alpha:g}"
        f"{' for conditional tests' if options.fdr else ''}. The search "
        f"{'was stopped' if _stopped(network) else 'ended'} at conditioning sets of size "
        f"{found.level} and left {len(found.edges):,} edges."
    )
    sentences.append(
        f"Of these, {network.confident.sum():,} were called confident: their weakest test passed "
        f"the Benjamini-Hochberg procedure at {options.confident_q:g} over all pairs of nodes."
    )
    return sentences


def _adjustments(how: Adjustment) -> list[str]:
    sentences = []
    if how.transform in TRANSFORMS:
        added = f"{how.pseudocount:g}" if isinstance(how.pseudocount, float) else how.pseudocount
        added = "" if added in (None, "adaptive") else f", with {added} as the pseudocount"
        sentences.append(f"Abundances were turned into {TRANSFORMS[how.transform]}{added}.")
    if how.quantities:
        *others, last = how.quantities
        listed = f"{', '.join(others)} and {last} were" if others else f"{last} was"
        sentences.append(f"Each sample's {listed} regressed out.")
    if how.strata:
        sentences.append(
            f"Associations were taken within the {how.stratum_count:,} strata of "
            f"{' and '.join(how.strata)}, and each pair was tested against its own permutation "
            "variance there."
        )
    return sentences
