"""What PREFIX.json says about a network. It names no device and no path."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from geneloom.controls.contaminants import Contaminants
from geneloom.network.design import CLUSTERS, LABELS, QUANTITY, SUBJECTS, Term
from geneloom.network.edges import DIFFERENT_Q
from geneloom.network.residuals import DEPTH_SQUARED
from geneloom.network.retest import RATE_OVER_FDR
from geneloom.network.state import Network
from geneloom.network.wording import adjustments, edges_mean, listed, retest_methods
from geneloom.species.groups import methods as grouping_methods

FORMAT, VERSION = "geneloom network", 1
TRANSFORMS = {
    "latent": "the posterior means of their logarithms under a Poisson log-normal model with a "
    "fitted size factor for each sample",
    "clr": "centred log-ratios",
    "adaptive-clr": "adaptive centred log-ratios (Tackmann et al., 2019)",
    "log": "logarithms",
}


def summary_of(network: Network, samples: int) -> dict[str, Any]:
    found, table, design = network.skeleton, network.tables[0], network.design
    reading, logs = table.reading, table.transformed
    # Tuples become lists, and NumPy's numbers Python's.
    options = {name: np.asarray(value).tolist() for name, value in asdict(network.options).items()}
    return {
        "format": FORMAT,
        "version": VERSION,
        "skipped": network.skipped,
        "warnings": network.exclusions.warnings,
        "input": {"features": len(table.features), "samples": len(table.file_samples)},
        "samples": samples,
        "nodes": len(network.nodes),
        "edges": len(network.edges),
        "groups": table.grouping,
        "dropped": network.exclusions.counts(),
        "controls": table.controls and table.controls.summary(_contaminants(network)),
        "pseudocount": logs and logs.pseudocount,
        "covariates": _covariates(network),
        "level": found.level if found else 0,
        "tests": found.tests if found else 0,
        "singular_sets": found.singular_sets if found else 0,
        "stopped": _stopped(network),
        "transform": logs and logs.name,
        "table": {
            "layout": None if reading.layout in ("general", "plain") else reading.layout,
            "measure": reading.measure,
            "rank": reading.rank or network.options.rank,
        },
        "share_in_groups": table.share_in_groups and round(table.share_in_groups, 4),
        "strata": {"columns": [x.name for x in design.stratifying], "count": design.stratum_count},
        "confident_edges": int(network.confident.sum()),
        "marked_edges": {title: int(marked.sum()) for title, marked in network.marks.items()},
        "unnamed_structure": _unnamed_structure(network),
        "adjusted": [_described(term) for term in design.terms] if found else [],
        "not_adjusted": [{"name": name, "why": why} for name, why in design.declined.items()],
        "edges_mean": edges_mean(design)
        if found and not network.options.plain and network.residuals
        else None,
        "compare": _comparison(network),
        "tables": _tables(network),
        "options": options,
        "methods": " ".join(_methods(network, samples)),
    }


def _covariates(network: Network) -> list[str]:
    """The quantities and labels of the metadata that cost a degree of freedom."""
    if not network.residuals:
        return []
    labels = (name for term in network.design.terms for name in term.label_names)
    return [*(name for name in network.residuals.quantities if name != DEPTH_SQUARED), *labels]


def _described(term: Term) -> dict[str, Any]:
    return {
        "name": term.name,
        "type": term.type,
        "automatic": term.automatic,
        "levels": term.levels,
        "explained": term.explained and round(term.explained, 2),
        "why": term.why,
    }


def _unnamed_structure(network: Network) -> dict[str, Any]:
    """What was found and adjusted for: columns, and the samples of each kind and likely subject."""
    terms = [x for x in network.design.terms if x.automatic]
    names = np.array(network.samples, object)

    def members(type_: str) -> list[list[str]]:
        found = (x.labels for x in terms if x.type == type_ and x.labels is not None)
        sets = (names[labels == at].tolist() for labels in found for at in range(labels.max() + 1))
        return sorted(sets, key=len, reverse=True)

    columns = {x.name: round(x.explained or 0, 2) for x in terms if x.type in (LABELS, QUANTITY)}
    return {"columns": columns, "kinds": members(CLUSTERS), "subjects": members(SUBJECTS)}


def _comparison(network: Network) -> dict[str, Any] | None:
    if not (found := network.comparison):
        return None
    return {
        "column": network.options.compare,
        "groups": {label: len(samples) for label, samples in found.groups.items()},
        "tested": len(found.ends),
        "different": found.different,
        "q": DIFFERENT_Q,
    }


def _tables(network: Network) -> list[dict[str, Any]]:
    nodes = Counter(node.table for node in network.nodes)
    return [
        {
            "name": name if len(network.tables) > 1 else None,
            "features": len(table.features),
            "samples": len(table.file_samples),
            "nodes": nodes[at],
            "transform": table.transformed and table.transformed.name,
        }
        for at, (name, table) in enumerate(zip(network.table_names, network.tables, strict=True))
    ]


def _contaminants(network: Network) -> list[Contaminants]:
    return [found for table in network.tables for _, found in table.contaminants]


def _stopped(network: Network) -> str | None:
    """The default's own last level is the end of its search."""
    why = network.skeleton.stopped if network.skeleton else None
    usual = why and why.startswith("max_level") and network.options.max_level is None
    return None if usual else why


def _features(network: Network) -> list[str]:
    """What was done to them, even if there is no network."""
    options, table, sentences = network.options, network.tables[0], []
    sentences += table.controls.methods(_contaminants(network)) if table.controls else []
    excluded = (rows for x in network.tables if x.taxa for rows in x.taxa.left_out.values())
    if left_out := sum(map(len, excluded)):
        taxa = " or ".join(options.exclude_taxa)
        sentences.append(f"Features classified as {taxa} ({left_out:,} in all) were left out.")
    if table.grouping == "given":
        sentences.append("Features were summed into the given groups.")
    elif table.species:
        sentences += [grouping_methods(options), f"Those were summed by {options.rank}."]
    elif table.grouping and table.grouping == options.rank:
        sentences.append(f"Features were summed by {options.rank}.")
    elif table.groups and (table.groups.sizes >= options.min_group_size).any():
        sentences.append(grouping_methods(options))
    elif table.groups:
        sentences.append("A search for species by co-abundance found none.")
    return sentences


def _methods(network: Network, samples: int) -> list[str]:
    options, table, found = network.options, network.tables[0], network.skeleton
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
    rows = "Groups" if table.grouping else "Features"
    if options.min_prevalence or options.min_present:
        sentences.append(
            f"{rows} seen in under {options.min_prevalence * 100:g}% of samples, or in fewer than "
            f"{options.min_present}, were dropped."
        )
    sentences += _adjustments(network)
    if merged := sum(len(node.copies) for node in network.nodes):
        sentences.append(
            f"Near-copies (|r| > {options.copy_correlation:g}; {merged:,} in all) were merged."
        )
    first = f"the Benjamini-Hochberg procedure at {options.fdr:g} for unconditional tests and "
    sentences.append(
        f"Direct associations among {len(network.nodes):,} nodes in {samples:,} samples "
        "were inferred as the PC-stable skeleton (Colombo and Maathuis, 2014) with Fisher's z "
        f"test, using {first if options.fdr else ''}alpha {options.alpha:g}"
        f"{' for conditional tests' if options.fdr else ''}. The search "
        f"{'was stopped' if _stopped(network) else 'ended'} at conditioning sets of size "
        f"{found.level} and left {len(found.edges):,} edges."
    )
    if network.residuals and not options.plain and len(found.edges):
        sentences += retest_methods(network.design, RATE_OVER_FDR * options.fdr)
        sentences.append(f"That left {len(network.edges):,} edges.")
    sentences.append(
        f"Of these, {network.confident.sum():,} were called confident: their weakest test passed "
        f"the Benjamini-Hochberg procedure at {options.confident_q:g} over all pairs of nodes"
        f"{', and their ends are not likely to be one organism' * bool(network.marks)}."
    )
    if (compared := network.comparison) and len(compared.groups) > 1:
        sentences.append(
            f"The partial correlations of {len(compared.ends):,} pairs were compared between the "
            f"groups of {options.compare} by Cochran's Q test with cluster-robust variances, and "
            f"{compared.different:,} differed (weighted Benjamini-Hochberg at {DIFFERENT_Q:g})."
        )
    return sentences


def _adjustments(network: Network) -> list[str]:
    design, sentences = network.design, []
    for name, table in zip(network.table_names, network.tables, strict=True):
        if (logs := table.transformed) and logs.name in TRANSFORMS:
            added = logs.pseudocount
            added = f"{added:g}" if isinstance(added, float) else added
            added = "" if added in (None, "adaptive") else f", with {added} as the pseudocount"
            whose = f" in the table {name}" * (len(network.tables) > 1)
            sentences.append(f"Abundances{whose} were turned into {TRANSFORMS[logs.name]}{added}.")
    if network.residuals and (quantities := network.residuals.quantities):
        verb = "were" if len(quantities) > 1 else "was"
        sentences.append(f"Each sample's {listed(quantities)} {verb} regressed out.")
    sentences += adjustments(design)
    if design.strata:
        sentences.append(
            f"Associations were taken within {design.stratum_count:,} strata, and each pair was "
            "tested against its own permutation variance there."
        )
    return sentences + [edges_mean(design)] * bool(design.terms)
