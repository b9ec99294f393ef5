"""What a reader must know before trusting the results, each with its next step."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from geneloom.report.results import Results
from geneloom.report.samples import FAILED, FEW, LOW_SHARE, MOST_LOST, Fate
from geneloom.report.words import in_words, plural

LEAST_SHARE_IN_GROUPS = 0.9  # below it, what is outside may outweigh any one group
MORE_GENOMES = "Those organisms have only a relative among the genomes. Add genomes of their own."
# By step, or by study and step: what it means to be lost there, and what to do.
# Words to type are in backticks.
LOSSES = {
    "trimmed": (
        "were too short once trimmed, or marked as failed",
        "Check the library for adapter dimers and poly-G reads; no option brings them back.",
    ),
    "not_host": (
        "were the host's",
        "That is usual in biopsies and swabs. Only deeper sequencing or host depletion helps.",
    ),
    "with_primers": (
        "had no primer",
        "Check `--primers`, or leave it out: they are then found in the reads.",
    ),
    "merged": ("did not merge", ""),
    "filtered": ("failed the filters", ""),
    "aligned": (
        "matched no gene of the catalogue",
        "Add these samples' own assemblies to the catalogue with `--contigs`, and remove the "
        "host's reads with `--host GENOME`.",
    ),
    "counted": (
        "aligned too poorly to count",
        "The catalogue has only their relatives. Add their own assemblies with `--contigs`, or "
        "count relatives too with `--set count.min_identity=0.9`.",
    ),
    "amplicon counted": (
        "matched no sequence of the catalogue",
        "They are rare sequences, chimeras or reads with many errors. A lower "
        "`--set amplicon.min_abundance=N` keeps more of the rare ones.",
    ),
    "genomes aligned": (
        "matched no genome",
        "Add bins or reference genomes, and remove the host's reads with `--host GENOME`.",
    ),
    "genomes counted": ("aligned too poorly to count", MORE_GENOMES),
    "on_present_genomes": ("were on genomes that were judged absent", MORE_GENOMES),
}
FEW_SAMPLES = re.compile(r"only [\d,]+ samples?: ")
MORE_SAMPLES = (
    "Add samples. Until then, trust only confident edges, and conclude nothing from a missing one."
)
BINS_INSTEAD = "Add samples, or give a binner's bins with `--genomes FOLDER`."


@dataclass(frozen=True)
class Notice:
    heading: str
    text: str
    next_step: str = ""  # or else the text ends with it


def notices_of(results: Results) -> tuple[list[Notice], list[str]]:
    """The notices, and the run's other warnings."""
    network = results.network
    told = [*network.get("warnings", ())]
    if (stopped := network.get("stopped")) and not any(stopped in text for text in told):
        told.append(stopped)
    # The logs hold the network's warnings too, some of them after a file's name.
    logged = results.run.record.get("warnings", ())
    others = [t for t in logged if not t.endswith(tuple(told)) and not t.startswith("no network: ")]
    warnings = list(dict.fromkeys([*others, *told]))
    few = [text for text in warnings if FEW_SAMPLES.match(text)]
    notices = [
        *(_of_reads(results.fate, results.run.study) if results.fate else _of_table(results)),
        *_of_groups(results),
        *(
            Notice("Too few samples", _sentence(text), "" if "--genomes" in text else MORE_SAMPLES)
            for text in few
        ),
        *_of_edges(results),
    ]
    return notices, [_sentence(text) for text in warnings if text not in few]


def _sentence(text: str) -> str:
    """A path or an option at its start keeps its letters."""
    capital = text[:1].upper() if re.match("[a-z]+ ", text) else text[:1]
    return capital + text[1:] + "." * (not text.endswith((".", "?")))


def _of_reads(fate: Fate, study: str) -> Iterator[Notice]:
    def cause(samples: list[int]) -> tuple[str, str]:
        step, share = fate.worst_step(samples)
        what, remedy = LOSSES.get(f"{study} {step}") or LOSSES.get(step, ("were lost", ""))
        if not share:
            return "There were none to begin with.", "Check the files in the sample sheet."
        return f"Of their reads, {share:.0%} {what}.", remedy

    def with_shares(samples: list[int]) -> str:
        return in_words([f"{fate.samples[at]} ({int(fate.kept[at] or 0)}%)" for at in samples])

    if failed := fate.flagged(FAILED):
        why, remedy = cause(failed)
        names = in_words([fate.samples[at] for at in failed])
        text = f"No reads were left in {names}. {why} Such samples stay out of the network."
        yield Notice(f"{plural(len(failed), 'sample')} failed", text, remedy)
    if few := fate.flagged(FEW):
        depths = in_words([f"{fate.samples[at]} ({fate.left[at][-1]:,})" for at in few])
        yield Notice(
            f"{plural(len(few), 'sample')} with few reads",
            f"Under a tenth of the median sample's reads were counted in {depths}."
            + f" {cause(few)[0]}" * (fate.worst_step(few)[1] > LOW_SHARE),
            "Sequence again, or leave such samples out, as the network does by default.",
        )
    given, counted = (sum(row[step] for row in fate.left) for step in (0, -1))
    # A sample that is flagged for its few reads may also be the one that lost most.
    flagged = (*fate.flagged(MOST_LOST), *few)
    low = [at for at in flagged if fate.left[at][-1] < LOW_SHARE * fate.left[at][0]]
    low.sort(key=lambda at: fate.kept[at] or 0)
    if counted and counted < LOW_SHARE * given:
        why, remedy = cause(list(range(len(fate.samples))))
        heading = f"Only {counted / given:.0%} of the reads were counted"
        worst = f" The least were counted in {with_shares(low[:3])}." * bool(low)
        text = f"Every result describes only that part of the samples. {why}{worst}"
        yield Notice(heading, text, remedy)
    elif fate.flagged(MOST_LOST):
        why, remedy = cause(low)
        text = f"Under half of the reads were counted in {with_shares(low)}. {why}"
        yield Notice(f"{plural(len(low), 'sample')} lost most reads", text, remedy)


def _of_table(results: Results) -> Iterator[Notice]:
    if not (table := results.abundance):
        return
    blanks, seen = results.blanks.blanks if results.blanks else (), table.seen
    if empty := [x for x, n in zip(table.samples, seen, strict=True) if not n and x not in blanks]:
        yield Notice(
            f"{plural(len(empty), 'sample')} failed",
            f"The table has only zeros for {in_words(empty)}.",
            "Check the step that made the table.",
        )
    if table.negative:
        yield Notice(
            "No figures of abundance",
            "The table has negative values, so it has no shares to draw.",
            "For those figures, give the counts.",
        )


def _of_groups(results: Results) -> Iterator[Notice]:
    share, grouping = results.network.get("share_in_groups"), results.network.get("groups")
    if share is not None and share < LEAST_SHARE_IN_GROUPS:
        remedies = {
            "co-abundance": f"Rare species need more samples or more depth. {BINS_INSTEAD}",
            "given": "Check that the table of `--groups` covers the abundant features.",
        }
        yield Notice(
            f"{1 - share:.0%} of counted reads are in no group",
            "The network and the tables of groups say nothing of them, and an organism among them "
            "can be the hidden cause of an edge.",
            remedies.get(grouping or "", "Check the taxa that network.dropped.tsv lists."),
        )


def _of_edges(results: Results) -> Iterator[Notice]:
    network = results.network
    if why := network.get("skipped"):
        remedy = "network.dropped.tsv says which filter took the features; loosen that one."
        text = f"{_sentence(why)} The tables do not depend on it."
        yield Notice("No network", text, "Add samples." if "samples or more" in why else remedy)
    elif network.get("edges") and network.get("confident_edges") == 0:
        yield Notice(
            "No edge is confident",
            f"Chance alone can leave edges as weak as these {network['edges']:,}.",
            "Add samples, or make fewer nodes with `--rank` or `--set network.min_prevalence=0.3`.",
        )
