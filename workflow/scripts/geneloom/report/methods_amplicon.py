"""The methods of an amplicon study, up to its counts."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

from geneloom.report.results import Results
from geneloom.report.words import in_words, percent, plural

Config = Mapping[str, Any]
Lanes = list[dict[str, str]]  # rows of treatments.tsv


def amplicon_methods(results: Results) -> Iterator[str]:
    config = results.run.config
    options, lanes = config["amplicon"], [each.cells for each in results.treatments]
    short = [lane for lane in lanes if lane["platform"] == "short"]
    has_long, has_short = len(short) < len(lanes), bool(short) or not lanes
    if lanes:
        yield from _primers(lanes)
    for file, mate in (("fq1", "Forward"), ("fq2", "Reverse")):
        if length := options.get(f"truncate_{file}"):
            yield f"{mate} reads were cut to {length} bases."
    if short:
        yield from _short_reads(short, options, results.run.made_catalogue)
    elif not lanes and options["max_expected_errors"] is not None:
        yield from _settings_of_all_samples(options, results)
    if results.run.made_catalogue:
        yield from _catalogue(options, results, has_short, has_long)
    if results.fate:
        yield from _counting(options, results, has_short, has_long)
    if references := config.get("taxonomy"):
        yield (
            "Sequences were classified by the SINTAX method (Edgar, 2016b), with 100 bootstraps, "
            f"against {in_words([PurePath(path).name for path in references])}, down to the last "
            f"rank with a confidence of {config['classify']['min_confidence']:g} or more."
        )


def _span(cells: Iterable[str]) -> str:
    """One number, or the range of those that differ by sample."""
    least, *others = sorted({float(cell) for cell in cells})
    return f"{least:g} to {others[-1]:g} (by sample)" if others else f"{least:g}"


def _primers(lanes: Lanes) -> Iterator[str]:
    yield "Each sample's first reads settled its primers, lengths and limits of quality."
    cells = (lane[title] for title in ("forward_primer", "reverse_primer") for lane in lanes)
    primers = list(dict.fromkeys(filter(None, cells)))
    if not primers:
        yield "No primers were removed."
        return
    some = not all(lane["forward_primer"] or lane["reverse_primer"] for lane in lanes)
    yield f"Primers ({'; '.join(primers)}) were removed{' from the samples that had them' * some}."


def _short_reads(lanes: Lanes, options: Config, made_catalogue: bool) -> Iterator[str]:
    if any(lane["layout"] == "paired" for lane in lanes):
        yield (
            f"Paired reads were merged if they overlapped by {options['min_overlap']} bases or "
            "more; other pairs were represented by their forward read."
        )
    if lengths := [lane["truncate"] for lane in lanes if lane["truncate"]]:
        yield f"Reads were cut to {_span(lengths)} bases."
    limits = [lane["max_expected_errors"] for lane in lanes if lane["max_expected_errors"]]
    if made_catalogue:
        errors = (
            f" and expected errors (Edgar and Flyvbjerg, 2015) of at most {_span(limits)}"
            if limits
            else ""
        )
        yield (
            f"Sequences with at least {_span(lane['min_length'] for lane in lanes)} bases{errors} "
            "were dereplicated, and those that differed only in their ends were joined."
        )


def _settings_of_all_samples(options: Config, results: Results) -> Iterator[str]:
    """For a run that has no table of treatments."""
    if primers := options["primers"]:
        rest = "kept" if options["keep_without_primers"] else "dropped"
        yield f"Primers ({in_words(primers)}) were removed, and reads without a match were {rest}."
    if results.fate and results.fate.in_pairs:
        yield (
            f"Paired reads were merged, given an overlap of at least {options['min_overlap']} "
            f"bases with at most {options['max_differences']} differences."
        )
    cut = f"cut to {options['truncate']} bases and " if options["truncate"] else ""
    yield (
        f"Sequences were {cut}kept if they had {options['min_amplicon_length']} to "
        f"{options['max_amplicon_length']:,} bases, no N and expected errors (Edgar and Flyvbjerg, "
        f"2015) of at most {options['max_expected_errors']:g}."
    )


def _catalogue(options: Config, results: Results, has_short: bool, has_long: bool) -> Iterator[str]:
    denoised, identity = options["method"] == "unoise", percent(options["otu_identity"])
    if has_short:
        least = options["min_abundance"] or (8 if denoised else 2)
        how = (
            f"denoised by the UNOISE rule (Edgar, 2016a) with alpha {options['unoise_alpha']:g}"
            if denoised
            else f"clustered greedily by abundance at {identity} identity"
        )
        yield f"Distinct sequences with {plural(least, 'read')} or more in the study were {how}."
    if has_long:
        yield (
            "Long reads were not filtered by quality. They were clustered by k-mer sketches and "
            "overlap alignment (Myers, 1986), each cluster's consensus was taken by majority vote, "
            "and clusters were split where their reads shared a variant more often than errors "
            "explain."
        )
        if not denoised:
            yield f"The consensus sequences were clustered at {identity} identity."
    if not options["keep_chimeras"]:
        ratio = options.get("chimera_ratio")
        parents = f", with parents at least {ratio:g} times as abundant" if ratio else ""
        yield f"Chimeras were removed de novo by the UCHIME method (Edgar et al., 2011){parents}."
    if size := results.catalogue_size:
        yield f"This gave {plural(size, results.run.feature)}."


def _counting(options: Config, results: Results, has_short: bool, has_long: bool) -> Iterator[str]:
    own, identity = results.run.made_catalogue, percent(options["otu_identity"])
    if has_short:
        reads = "read" if results.treatments else "filtered read"
        yield (
            f"A {reads} was counted on a variant if it was an exact copy, or an error that the "
            "UNOISE rule explained in a sample with exact copies of that variant."
            if own and options["method"] == "unoise"
            else f"Every {reads} was counted on its best match of at least {identity} "
            f"identity{'' if own else ' in a given catalogue'}."
        )
    if has_short and results.treatments:
        yield "As in UPARSE (Edgar, 2013), that included reads that failed the quality filter."
    if has_long:
        yield (
            f"A long read was counted on its nearest feature if their identity was {identity} or "
            "more after allowing for the read's errors, as estimated from its indels."
        )
