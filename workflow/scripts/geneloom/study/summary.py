"""The last words of a run: what it made, its headline numbers, its warnings and what to open."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from geneloom.report.words import plural
from geneloom.study.checksums import read_json
from geneloom.study.logs import messages
from geneloom.study.receipts import listed
from geneloom.study.study import Study

MOST_WARNINGS = 20
LOW_SHARE = 0.5  # of the reads, as in the report
READ_FATE, NETWORK = "abundance/read_fate.tsv", "network/network.json"
LOST_READS = (
    f"most reads were not counted. {READ_FATE} says where they were lost, and the report what to "
    "do about it"
)

Headlines = Iterator[tuple[str, str]]


class _Reads(NamedTuple):
    samples: int
    given: int
    counted_share: float


def closing_summary(study: Study, outputs: Collection[str], logs: Sequence[str]) -> str:
    """`outputs` has the run's results, by their paths in its folder."""
    reads = _reads(study) if READ_FATE in outputs else None
    network = read_json(Path(study.path(NETWORK))) if NETWORK in outputs else {}
    made = dict(_catalogue(study, outputs)) | dict(_tables(outputs, reads))
    if network:
        made |= dict(_network(network))
    width = max(map(len, made), default=0)
    lines = ["", f"Results in {study.top.out}:"]
    lines += [f"  {name:{width}}  {facts}" for name, facts in made.items()]
    if table := study.top.table:  # its layout, measure and rank
        lines += [f"  ({table}: {note})" for note in messages(logs, f"geneloom: {table}: ")]
    lines += _adjustments(network)
    lost = [LOST_READS] if reads and reads.counted_share < LOW_SHARE else []
    if warnings := [*lost, *messages(logs)]:
        lines += ["", *(f"warning: {text}" for text in warnings[:MOST_WARNINGS])]
        if len(warnings) > MOST_WARNINGS:
            lines.append(f"{len(warnings) - MOST_WARNINGS:,} more are in {study.path('logs')}")
    if "report.html" in outputs:
        lines += ["", f"Open {study.path('report.html')}"]
    return "\n".join(lines)


def _catalogue(study: Study, outputs: Collection[str]) -> Headlines:
    def rows(name: str) -> int:
        with Path(study.path(name)).open("rb") as file:
            return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 24), b"")) - 1

    for listing in {"catalogue/genes.tsv", "catalogue/ids.tsv"}.intersection(outputs):
        yield "catalogue/catalogue.fa", plural(rows(listing), "sequence")
    if (clusters := "genomes/clusters.tsv") in outputs:
        species = rows("genomes/representatives.tsv")
        yield clusters, f"{species:,} species among {plural(rows(clusters), 'genome')}"


def _reads(study: Study) -> _Reads:
    lines = Path(study.path(READ_FATE)).read_bytes().splitlines()[1:]
    given, counted = (sum(float(line.split(b"\t")[at]) for line in lines) for at in (1, -1))
    return _Reads(len(lines), round(given), counted / (given or 1))


def _tables(outputs: Collection[str], reads: _Reads | None) -> Headlines:
    """The first table of counts, and then the sums that follow from it."""
    tables = [Path(name) for name in outputs if Path(name).match("abundance/*/counts.tsv")]
    if reads:
        samples, given, share = reads
        first = "abundance/counts.tsv" if "abundance/counts.tsv" in outputs else str(tables.pop(0))
        yield first, f"{plural(samples, 'sample')}; {share:.0%} of {plural(given, 'read')} counted"
    for table in tables:
        by = table.parent.name.removeprefix("by_")
        yield str(table), f"the counts by {'species or bin' if by == 'groups' else by}"


def _network(found: dict[str, Any]) -> Headlines:
    facts = f"{plural(found['edges'], 'edge')} ({found['confident_edges']:,} confident) among "
    facts += plural(found["nodes"], "node")
    yield "network/network.tsv", "no network" if found["skipped"] else facts
    if share := found["share_in_groups"]:
        yield "network/network.groups.tsv", f"groups hold {share:.0%} of the counted reads"
    if compared := found.get("compare"):
        facts = f"of {plural(compared['tested'], 'edge')}, by {compared['column']}"
        yield "network/network.compare.tsv", f"a difference in {compared['different']:,} {facts}"


def _adjustments(found: dict[str, Any]) -> list[str]:
    adjusted = [f"  {each['name']}: {each['why']}" for each in found.get("adjusted", ())]
    meaning = listed(found.get("edges_mean"))
    return ["", "The network is adjusted for:", *adjusted, *meaning] if adjusted else []
