"""The page's words, as HTML. Whatever came from a user is escaped here."""

import re
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from geneloom.report.applied import applied_options
from geneloom.report.genomes import Genomes
from geneloom.report.methods import methods_paragraph, read_unit
from geneloom.report.notices import Notice, notices_of
from geneloom.report.references import references_in
from geneloom.report.results import Results
from geneloom.report.words import in_words, plural

STUDIES = {
    "shotgun": "Shotgun study",
    "genomes": "Study of genomes",
    "amplicon": "Amplicon study",
    "table": "Abundance table",
}
MOST_WARNINGS, MOST_WARNINGS_OPEN = 100, 4


def passages(name: str, results: Results) -> dict[str, str]:
    """What fills the places in assets/page.html."""
    record, methods = results.run.record, methods_paragraph(results)
    tiles = (f"<div><b>{value}</b>{label}</div>" for value, label in _headlines(results))
    return {
        "name": escape(name),
        "study": STUDIES[results.run.study],
        "headlines": "".join(tiles),
        "notices": _notices(*notices_of(results)),
        "read_unit": read_unit(results),
        "network": escape(_about_network(results)),
        "adjustments": _adjustments(results.network),
        "genomes": _about_genomes(results.genomes),
        "blanks": escape(_about_blanks(results)),
        "methods": escape(methods),
        "references": "".join(f"<li>{escape(each)}</li>" for each in references_in(methods)),
        "versions": _table(record.get("versions", {})),
        "options": _table(applied_options(results)),
        "inputs": _table(record.get("inputs", {})),
    }


def _headlines(results: Results) -> Iterator[tuple[str, str]]:
    network = results.network
    if described := results.fate or results.abundance:
        yield f"{len(described.samples):,}", "samples"
    if fate := results.fate:
        given, counted = (sum(row[step] for row in fate.left) for step in (0, -1))
        yield _short(given), f"{read_unit(results)} in"
        yield f"{counted / max(given, 1):.1%}", "of reads counted"
    if size := results.catalogue_size:
        yield _short(size), f"{results.run.feature}s"
    if (share := network.get("share_in_groups")) is not None:
        yield f"{share:.1%}", "of counts in groups"
    if network and not network["skipped"]:
        yield _short(network["nodes"]), "nodes"
        if (confident := network.get("confident_edges")) is None:
            yield _short(network["edges"]), "edges"
        else:
            yield (
                f"{_short(confident)}<small> of {_short(network['edges'])}</small>",
                "edges confident",
            )


def _short(count: int) -> str:
    for size, unit in ((10**9, "billion"), (10**6, "million")):
        if count >= size:
            return f"{count / size:.1f}<small> {unit}</small>"
    return f"{count:,}"


def _notices(notices: list[Notice], warnings: list[str]) -> str:
    if not notices and not warnings:
        return '<p class="clear">No sample failed, and no step gave a warning.</p>'
    parts = ["<h2>Read this first</h2><ul>"]
    for notice in notices:
        step = re.sub("`(.*?)`", r"<code>\1</code>", escape(notice.next_step))
        step = f' <span class="next"><i>Next:</i> {step}</span>' if step else ""
        parts.append(f"<li><b>{escape(notice.heading)}.</b> {_told(notice.text)}{step}</li>")
    parts.append("</ul>")
    if warnings:
        more = [f"{len(warnings) - MOST_WARNINGS:,} more are in the folder logs."]
        listed = warnings[:MOST_WARNINGS] + more * (len(warnings) > MOST_WARNINGS)
        parts += [
            f"<details{' open' * (len(warnings) <= MOST_WARNINGS_OPEN)}>",
            f"<summary>{plural(len(warnings), 'other ' * bool(notices) + 'warning')}</summary>",
            f"<ul>{''.join(f'<li>{_told(text)}</li>' for text in listed)}</ul></details>",
        ]
    return "".join(parts)


def _told(text: str) -> str:
    """A flag is never broken at its hyphens."""
    return re.sub(r"(?<= )--[a-z-]{1,30}", r'<span class="flag">\g<0></span>', escape(text))


def _about_network(results: Results) -> str:
    network, graph = results.network, results.graph
    if not network or network["skipped"]:
        return ""
    kinds = {"co-abundance": "species by co-abundance", "given": "your groups"}
    grouping = network["groups"]
    grouped = f" ({kinds.get(grouping, f'sums by {grouping}')})" if grouping else ""
    about = (
        f"{plural(network['edges'], 'direct association')} among {plural(network['nodes'], 'node')}"
        f"{grouped}, from {plural(network['samples'], 'sample')}"
    )
    about += "."
    if len(tables := network.get("tables", ())) > 1:
        sources = [f"{table['nodes']:,} from {table['name']}" for table in tables]
        about += f" The nodes are of {len(tables)} tables: {in_words(sources)}."
    if confident := network.get("confident_edges"):
        about += (
            f" The {confident:,} confident ones are the likeliest to recur in other samples."
            " An edge is an association, and no proof of an interaction."
        )
    if graph and len(graph.weights) < network["edges"]:
        about += f" The {len(graph.weights):,} best can be drawn; network.graphml has them all."
    if dropped := [plural(n, kind) for kind, n in network["dropped"].items() if n]:
        listed = in_words(dropped).replace("metadatas", "metadata")
        about += f" Left out: {listed}; network.dropped.tsv says why."
    return about


def _adjustments(network: Mapping[str, Any]) -> str:
    """What the network was adjusted for, why, and what its edges then mean."""
    if not network or network["skipped"]:
        return ""
    # Earlier releases adjusted only for what they were told.
    named = network.get("options", {}).get("covariates", ())
    adjusted = network.get("adjusted", [{"name": name, "why": "you named it"} for name in named])
    items = [
        f"<li>{verb} for <b>{escape(each['name'])}</b>: {_told(each['why'])}.</li>"
        for verb, listed in (
            ("Adjusted", adjusted),
            ("Not adjusted", network.get("not_adjusted", ())),
        )
        for each in listed
    ]
    meaning = network.get("edges_mean")
    return f"<ul>{''.join(items)}</ul>" * bool(items) + (
        f"<p>{_told(meaning)}</p>" if meaning else ""
    )


def _about_genomes(found: Genomes | None) -> str:
    if not found:
        return ""
    about = (
        f"{plural(found.given, 'genome')} gave {plural(found.representatives, 'representative')}"
    )
    about += f", of which {found.named:,} are named." if found.named else "."
    if found.present is not None:
        about += f" Present in some sample: {found.present:,}. An absent genome counts 0."
    if found.absences:
        about += (
            f" In {plural(found.absences, 'case')} a genome drew reads of a sample and was still "
            "judged absent; abundance/genomes/absent.tsv has the evidence."
        )
    return about


def _about_blanks(results: Results) -> str:
    if not (found := results.blanks):
        return ""
    counts = (("blank", len(found.blanks)), ("mock", len(found.mocks)))
    marked = in_words([plural(count, role) for role, count in counts if count])
    about = f"The column {found.column} marks {marked}, which the network does not use."
    if found.count:
        about += (
            f" Blanks show {plural(found.count, results.run.feature)} to be contaminants, with "
            f"{100 * found.share_of_samples:.2g}% of the mean sample. They are left out of the "
            "network and of abundance/decontaminated.tsv. The figures of abundance show everything "
            "that was counted."
        )
    elif found.blanks:
        about += " They show no contaminant." if found.batches else " They could not be tested."
    return about


def _table(facts: Mapping[str, str]) -> str:
    return "".join(f"<tr><th>{escape(k)}<td>{escape(v)}" for k, v in facts.items())
