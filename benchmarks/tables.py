"""Writing and reading abundance tables, and writing the report. Each job is a whole process.

python benchmarks/tables.py study load parts annotations report
python benchmarks/tables.py sparse --memory-mb 2000
"""

import argparse
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import harness
from geneloom.abundance.table import PART_ENTRIES
from geneloom.formats.sample_counts import ONE, SampleCounts
from geneloom.formats.tables.biom import biom_writer
from geneloom.formats.tables.parts import parts_index
from geneloom.formats.tables.table import SparseRows
from geneloom.formats.tables.writer import table_lines
from geneloom.formats.tsv import tsv_line
from geneloom.kernels import Hardware, Strings

sys.path.append(str(harness.ROOT / "tests"))  # for the made-up run and the browser

SETUP = """
from pathlib import Path
from geneloom.kernels import Hardware
host = Hardware("cpu", {threads}, {memory_mb}).host
"""
WRITE_TABLES = """
from geneloom.abundance.table import write_tables
write_tables("{0}/catalogue.fa", sorted(Path("{0}").glob("*.counts")), "{0}/abundance", host)
"""
READ_TABLE = "from geneloom.formats.tables.read import read_table; read_table('{0}', host)"
READ_BLOCKS = "from geneloom.formats.tables.read import table_blocks as b; all(b('{0}', host))"
READ_SPARSE = """
from geneloom.formats.tables.read import TableOptions, read_sparse
read_sparse("{0}", host, TableOptions())
"""
READ_COLUMNS = "from geneloom.formats.annotations import read_columns as r; r('{0}', host, (), %s)"
READ_BY_PANDAS = "import pandas; pandas.read_csv('{0}', sep='\\t', index_col=0)"
WRITE_REPORT = """
from geneloom.report.page import write_report
files, metadata = list(Path("{0}").rglob("*.counts")), list(Path("{0}").glob("metadata.tsv"))
write_report("{0}", host, metadata=metadata, count_files=files)
"""


def counted_study(genes: int, samples: int, filled: float, length: int) -> Path:
    """A catalogue and the counts of samples that each have reads on that share of its genes."""

    def count(folder: Path, number: int) -> None:
        random = np.random.default_rng(number)
        rows = np.cumsum(random.geometric(filled, int(genes * filled))) - 1
        rows = rows[rows < genes].astype(np.uint32)
        counts = (random.lognormal(1, 1.5, len(rows)) * ONE).astype(np.uint64)
        SampleCounts(
            sample=f"S{number}",
            catalogue_size=genes,
            rows=rows,
            counts=counts,
            aligned_bases=counts * 280,
            covered_bases=random.integers(1, length, len(rows), np.uint32),
            fate={"input": 10**7, "counted": int(counts.sum()) // ONE},
        ).save(folder / f"{number:05}.counts")

    def make(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        letters = b"ACGT" * (length // 4)
        with (folder / "catalogue.fa").open("wb") as fasta:
            fasta.writelines(b">gene_%d\n%s\n" % (gene, letters) for gene in range(genes))
        with ThreadPoolExecutor() as pool:
            list(pool.map(count, [folder] * samples, range(samples)))

    return harness.made(f"counts-{genes}x{samples}-{filled}", make)


def text_table(genes: int, samples: int) -> Path:
    """Three cells in ten have a count, and all have two decimals."""

    def make(path: Path) -> None:
        host, random, step = Hardware("cpu").host, np.random.default_rng(1), 10_000
        counts = random.lognormal(1, 1.5, (step, samples)) * (random.random((step, samples)) < 0.3)
        rows = SparseRows.of(counts)
        with path.open("wb") as out:
            out.write(tsv_line(["feature", *(f"S{number}" for number in range(samples))]))
            for first in range(0, genes, step):
                names = Strings.of(f"gene_{gene}" for gene in range(first, first + step))
                out.write(table_lines(host, names, rows, [2] * samples).data)

    return harness.made(f"table-{genes}x{samples}.tsv", make)


def sparse_parts(genes: int, samples: int, filled: float) -> Path:
    """The parts are links to one file, so the table is quick to make and lies in the page cache."""
    per_row = round(samples * filled)
    rows, step = PART_ENTRIES // per_row, samples // per_row

    def make(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        random, entries = np.random.default_rng(1), rows * per_row
        columns = np.arange(per_row) * step + random.integers(0, step, (rows, per_row))
        counts = SparseRows(
            np.arange(rows + 1) * per_row, columns.ravel(), 1 + random.random(entries)
        )
        ids = Strings.of(f"sample12_k141_{gene}_1" for gene in range(rows))
        titles = [f"S{number}" for number in range(samples)]
        with biom_writer(folder / "0.biom", ids, titles, entries, "Gene table") as axes:
            axes[0].append(counts)
            axes[0].add_flat_ids(ids)
        parts = {f"{number}.biom": rows for number in range(-(-genes // rows))}
        for name in list(parts)[1:]:
            (folder / name).hardlink_to(folder / "0.biom")
        (folder / "counts.tsv").write_bytes(parts_index("data", parts))

    return harness.made(f"parts-{genes}x{samples}-{filled}", make) / "counts.tsv"


def annotations(genes: int) -> Path:
    """As eggNOG-mapper writes them, in 10 columns."""

    def make(path: Path) -> None:
        cells = "1e-50\t300\tCOG0001@1|root,COG0001@2|Bacteria\tC\tAn enzyme of some kind\t-\t-"
        with path.open("w") as out:
            out.write("#query\tseed\tevalue\tscore\tOGs\tCOG\tDescription\tGOs\tEC\tKEGG_ko\n")
            out.writelines(
                f"k141_{n}_1\t9.AB_{n}\t{cells}\tko:K{n % 9999:05}\n" for n in range(genes)
            )

    return harness.made(f"annotations-{genes}.tsv", make)


def large_run(folder: Path) -> None:
    from made_up_run import make_run

    samples, genes = [f"S{n}" for n in range(1000)], [f"gene_{n}" for n in range(7000)]
    make_run(folder, Hardware("cpu").host, samples, genes, edges=10_000)


def time_in_browser(report: Path) -> None:
    from browser import chromium, find_chromium

    if not find_chromium():
        return
    with chromium() as browser:
        page = browser.new_page()
        page.goto(report.absolute().as_uri())
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd")
        page.select_option("#edge-set", index=1)
        started, frames = time.perf_counter(), 20
        for _ in range(frames):
            page.evaluate("network.zoom(1.02); new Promise(requestAnimationFrame)")
        each = (time.perf_counter() - started) / frames
    harness.row("in Chromium, no GPU", f"loads in {loaded:.0f} ms, {each * 1000:.0f} ms a frame")


def run_of_parts(genes: int, samples: int, filled: float, folder: Path) -> None:
    """What the report reads of a shotgun run that grows with its genes."""
    from made_up_run import write_rows

    index = sparse_parts(genes, samples, filled)
    fate = ([f"S{number}", 10**7, 10**6] for number in range(samples))
    write_rows(folder / "abundance/read_fate.tsv", [["sample", "input", "counted"], *fate])
    (folder / "abundance/counts.tsv").symlink_to(index.absolute())
    none = np.zeros(1)
    SampleCounts.from_dense(none, none, none, sample="S0", fate={}).save(folder / "0.counts")
    (folder / "catalogue").mkdir()
    with (folder / "catalogue/catalogue.uc").open("wb") as uc:
        for kind in b"SHC":
            uc.write(b"%c\t123456\t2\t*\t*\t*\t*\t*\tsample12_k141_123456_1\t*\n" % kind * genes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs", nargs="+", choices=("study", "load", "parts", "annotations", "sparse", "report")
    )
    parser.add_argument("--threads", type=int)
    parser.add_argument("--memory-mb", type=int)
    parser.add_argument("--filled", type=float, default=0.02, help="share of the sparse cells")
    parser.add_argument("--peer", action="store_true", help="load the table with pandas too")
    options = parser.parse_args()
    setup = SETUP.format(**vars(options))

    def measure(title: str, code: str, path: Path) -> None:
        harness.row(title, harness.timed(sys.executable, "-c", setup + code.format(path)))

    if "study" in options.jobs:
        folder = counted_study(130_000, 32, filled=0.7, length=840)
        measure("tables of 130,000 genes by 32 samples", WRITE_TABLES, folder)
        measure("their report", WRITE_REPORT, folder)
    if "load" in options.jobs:
        table = text_table(1_000_000, 300)
        measure("load 1,000,000 genes by 300 samples", READ_TABLE, table)
        measure("the same, a block at a time", READ_BLOCKS, table)
        measure("the same, as sparse rows", READ_SPARSE, table)
        if options.peer:
            measure("the same, by pandas", READ_BY_PANDAS, table)
    if "parts" in options.jobs:
        index = sparse_parts(6_000_000, 1000, 0.03)
        measure("load sparse parts of 6,000,000 genes by 1,000 samples", READ_SPARSE, index)
    if "annotations" in options.jobs:
        path = annotations(3_000_000)
        measure(
            f"load {path.stat().st_size / 1e6:.0f} MB of annotations", READ_COLUMNS % None, path
        )
        measure("one column of them", READ_COLUMNS % ["KEGG_ko"], path)
    if "report" in options.jobs:
        folder = harness.made("report-run", large_run)
        measure("report of 1,000 samples and 10,000 edges", WRITE_REPORT, folder)
        time_in_browser(folder / "report.html")
        for samples, filled in ((40, 0.15), (1000, 0.03)):
            make = partial(run_of_parts, 6_000_000, samples, filled)
            folder = harness.made(f"run-of-parts-{samples}", make)
            measure(f"report of 6,000,000 genes by {samples:,} samples", WRITE_REPORT, folder)
    if "sparse" in options.jobs:
        folder = counted_study(10_000_000, 1000, options.filled, length=100)
        measure("tables of 10,000,000 genes by 1,000 samples", WRITE_TABLES, folder)
        measure("read back, a block at a time", READ_BLOCKS, folder / "abundance/counts.tsv")
        shutil.rmtree(folder / "abundance")


if __name__ == "__main__":
    main()
