"""The demos and every real study in the shared data, on the GPU and on the CPU: the same bytes?

python benchmarks/same_bytes.py [--taxonomy REFERENCE] [STUDY...]
"""

import argparse
import filecmp
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from geneloom.kernels.hardware import usable_cores
from harness import GENELOOM, SHARED, row

# These hold times, or name the device.
VARYING = (".snakemake", "logs", "benchmarks", "report.html", "run.json")
THREADS = 2
AMPLICON = "run --study amplicon --samples {0}/amplicon"
TABLES = ("hmp_gut", "american_gut", "diet_swap", "twins_uk")
STUDIES = {
    "demo": "demo",
    "genomes": "demo --genomes",
    "shotgun": "run --samples {0}/shotgun/samples.tsv --genes {0}/shotgun/genes.fa.gz --bam",
    "from_contigs": "run --samples {0}/shotgun/from_contigs/samples.tsv "
    "--contigs {0}/shotgun/from_contigs/contigs.fa.gz",
    "with_bins": "run --samples {0}/shotgun/with_bins/samples.tsv "
    "--contigs {0}/shotgun/with_bins/contigs.fa.gz --groups {0}/shotgun/with_bins/contig2bin.tsv",
    "amplicon": f"{AMPLICON}/samples.tsv",
    "with_primers": f"{AMPLICON}/with_primers/samples.tsv",
    "mice": f"{AMPLICON}/mice/samples.tsv --method unoise "
    "--metadata {0}/amplicon/mice/metadata.tsv --covariates donor",
    "protists": f"{AMPLICON}/protists/samples.tsv --method unoise "
    "--primers TAReuk454FWD1 ACTTTCGTTCTTGATYRATGA",
    "its": f"{AMPLICON}/its/real/samples.tsv --method unoise",
    "long_reads": f"{AMPLICON}/long/samples.tsv",
    "blanks": "run --table {0}/amplicon/blanks/counts.tsv.gz "
    "--metadata {0}/amplicon/blanks/metadata.tsv",
    **{name: f"run --table {{0}}/tables/{name}.tsv.gz" for name in TABLES},
    "hmp_sites": "run --table {0}/tables/hmp_sites.real.tsv.gz "
    "--metadata {0}/tables/hmp_sites.metadata.tsv",
    "visits": "run --table {0}/designs/hmp2.tsv.gz --metadata {0}/designs/hmp2.metadata.tsv",
    "compared": "run --table {0}/designs/risk.tsv.gz --metadata {0}/designs/risk.metadata.tsv "
    "--compare diagnosis",
    "two_tables": "run --table {0}/tables/hmp_sites.real.tsv.gz "
    "--further-tables {0}/tables/hmp_sites.null.tsv.gz",
    "metahit": "run --table {0}/species/metahit.tsv.gz --co-abundance",
    "mouse": "run --table {0}/species/mouse.tsv.gz --co-abundance",
}


def results(out: Path) -> set[str]:
    names = (str(path.relative_to(out)) for path in out.rglob("*") if path.is_file())
    return {name for name in names if not name.startswith(VARYING)}


def failure_of(*command: object) -> str | None:
    ended = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    return f"failed: {ended.stderr[-1000:]}" if ended.returncode else None


def is_same(study: str, args: argparse.Namespace) -> bool:
    words = [word.format(SHARED / "data") for word in STUDIES[study].split()]
    words += ["--taxonomy", args.taxonomy] * bool(args.taxonomy and "amplicon" in words)
    with tempfile.TemporaryDirectory() as folder:
        one, other = Path(folder, "one"), Path(folder, "other")
        for out, device in ((one, args.device), (other, "cpu")):
            hardware = ("--device", device, "--threads", THREADS)
            if failure := failure_of(*GENELOOM, *words, "--out", out, *hardware):
                row(study, device, failure)
                return False
        same, *others = filecmp.cmpfiles(one, other, results(one) | results(other), shallow=False)
    row(study, f"{len(same)} files the same", *(name for names in others for name in names))
    return not any(others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=[*STUDIES], metavar="STUDY")
    parser.add_argument("--device", default="gpu", help="to compare with the CPU")
    parser.add_argument("--taxonomy", help="a reference for the amplicon studies")
    args = parser.parse_args()
    with ThreadPoolExecutor(max(usable_cores() // THREADS, 1)) as pool:
        sys.exit(not all(list(pool.map(lambda study: is_same(study, args), args.studies))))


if __name__ == "__main__":
    main()
