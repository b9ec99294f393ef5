"""report.html: the text is written here, and the scripts in assets/ draw the figures."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Template

from geneloom import __version__
from geneloom.files import StrPath, atomic
from geneloom.formats.tables.options import TableOptions
from geneloom.kernels import Device
from geneloom.report import text
from geneloom.report.multiqc import multiqc_table
from geneloom.report.profiles import Tables
from geneloom.report.results import Results, read_results

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = (
    *("parts", "colours", "legend", "labels", "figure", "charts", "tables", "reads"),
    *("blanks", "genomes"),
    *("composition", "heat_map", "abundance", "sample", "painters", "network_view", "edge_plot"),
    *("network_panel", "network", "comparison", "page"),
)


def write_report(
    folder: StrPath,
    host: Device,
    *,
    metadata: Sequence[StrPath] = (),
    count_files: Sequence[StrPath] = (),
    table: StrPath | None = None,
    reading: TableOptions | None = None,
    taxonomy: StrPath | None = None,
    annotations: StrPath | None = None,
) -> None:
    """Write report.html and geneloom_mqc.tsv about the run in `folder`.

    `metadata` are sample sheets or tables of metadata, `count_files` are those of the
    run's samples, if it had reads, and `table` is the user's own, if it began with one.
    `taxonomy` and `annotations` may hold the features' lineages.
    """
    folder = Path(folder)
    tables = Tables(folder, table, reading or TableOptions(), taxonomy, annotations)
    results = read_results(tables, metadata, count_files, host)
    page = _page(folder.resolve().name, results)
    with atomic(folder / "report.html") as html, atomic(folder / "geneloom_mqc.tsv") as multiqc:
        html.write_text(page, encoding="utf-8", errors="replace")
        multiqc.write_bytes(multiqc_table(results.fate, results.abundance))


def _page(name: str, results: Results) -> str:
    script = "\n".join(_asset(f"{part}.js") for part in SCRIPTS)
    data = {
        "study": results.run.study,
        "feature": results.run.feature,
        "fate": results.fate,
        "clusters": results.clusters,
        "profiles": results.profiles and replace(results.profiles, metadata=None),
        "richness": results.richness,
        "metadata": results.metadata,
        "graph": results.graph,
        "adjusted": results.adjusted,
        "comparison": results.comparison,
        "blanks": results.blanks,
        "genomes": results.genomes,
        "treatments": results.treatments,
        "seconds": list(results.run.record.get("seconds", {}).items()),
        "devices": results.run.record.get("devices", {}),
    }
    return Template(_asset("page.html")).substitute(
        text.passages(name, results),
        version=__version__,
        style=_asset("page.css"),
        script=script,
        # The page's policy lets this script run, and nothing else run or be fetched.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=json.dumps(data, default=vars, separators=(",", ":")).replace("<", r"\u003c"),
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
