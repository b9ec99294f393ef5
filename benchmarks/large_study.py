"""A large study from its samples' counts on: tables, species and network, their sums, the report.

python benchmarks/large_study.py [--genes 6000000] [--samples 1000] [--species 1500]

Each stage is a whole process. The default depth fills 3% of the cells.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from geneloom.formats.sample_counts import CountsFile
from geneloom.kernels import Hardware
from harness import DATA, made, row, timed
from large_pangenomes import community, large_score, write_samples

SETUP = """
from pathlib import Path
from geneloom.kernels import Hardware
hardware, given, out = Hardware({device!r}, {threads}), Path({given!r}), Path({out!r})
host, catalogue, files = hardware.host, given / "catalogue.fa", sorted(given.glob("*.counts"))
"""
STAGES = {
    "tables": """
from geneloom.abundance.table import write_tables
write_tables(catalogue, files, out / "abundance", host)
""",
    "species and network": """
from geneloom.network import network_file
table, prefix = out / "abundance/counts.tsv", out / "network/network"
network_file(table, prefix, None, hardware, co_abundance=True, counts=True)
""",
    "tables of species": """
from geneloom.sums.tables import sum_groups
found = out / "network/network.groups.tsv"
sum_groups(catalogue, files, out / "abundance/groups", host, found=found)
""",
    "report": """
from geneloom.report.page import write_report
write_report(out, host, count_files=files)
""",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=6_000_000)
    parser.add_argument("--species", type=int, default=1500)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--reads", type=float, default=0.075, help="a gene and sample")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int)
    args, started = parser.parse_args(), time.perf_counter()
    sizes = args.genes, args.species, args.samples, args.reads
    host, truth = Hardware("cpu", args.threads).host, community(*sizes)
    given = made("samples-{}-{}-{}-{}".format(*sizes), lambda to: write_samples(host, truth, to))
    entries = sum(CountsFile(path).entries for path in given.glob("*.counts"))
    filled = f"{entries / args.genes / args.samples:.1%} of cells not zero"
    shape = f"{args.genes:,} genes by {args.samples:,} samples"
    row(shape, filled, f"made in {time.perf_counter() - started:.0f} s")

    with tempfile.TemporaryDirectory(dir=DATA) as out:
        setup, costs = SETUP.format(given=str(given), out=out, **vars(args)), []
        for title, code in STAGES.items():
            costs.append(timed(sys.executable, "-c", setup + code))
            row(title, costs[-1])
        seconds, most = sum(c.seconds for c in costs), max(c.host_mb for c in costs)
        row("all", f"{seconds:.0f} s, {most:,.0f} MB of host", "target 180 s, 32 GB")
        row(large_score(host, truth, Path(out, "network/network")))


if __name__ == "__main__":
    main()
