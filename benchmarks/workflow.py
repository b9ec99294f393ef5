"""The whole workflow, from files to report, with start-up and Snakemake's overhead.

workflow.py study --device gpu cpu     32 samples of 500,000 pairs on the benchmark's genes
workflow.py demo --seeds 1 2 3 4 5     the demo, against its truth
"""

import argparse
import csv
import hashlib
import tempfile
from collections import Counter
from pathlib import Path

from geneloom.demo.score import score
from harness import GENELOOM, genes, row, timed, workload

COMPARED = ("catalogue/catalogue.fa", "abundance/counts.tsv", "network/network.tsv")


def whole_run(title: str, *words: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        cost = timed(*GENELOOM, *words, "--out", out, quiet=True)
        digest = hashlib.sha256(b"".join((out / name).read_bytes() for name in COMPARED))
        row(title, cost, f"results {digest.hexdigest()[:12]}")
        seconds = Counter[str]()
        for path in sorted(out.glob("benchmarks/**/*.tsv"), key=lambda path: path.stat().st_mtime):
            step = path.relative_to(out).parts[1].removesuffix(".tsv")
            job = next(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
            seconds[step] += float(job["s"])
        seconds["Snakemake"] = cost.seconds - seconds.total()
        row("", *(f"{step} {spent:.1f}" for step, spent in seconds.items()))
        if words[0] == "demo":
            row("", " ".join(str(score(out)).splitlines()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=("study", "demo"))
    parser.add_argument("--device", nargs="*", default=["auto"], help="a run on each, in turn")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--samples", type=int, default=32)
    parser.add_argument("--pairs", type=int, default=500_000)
    args = parser.parse_args()
    if args.job == "demo":
        runs = {f"demo, seed {seed}": ("demo", "--seed", seed) for seed in args.seeds}
    else:
        name = f"study-{args.samples}-{args.pairs}"
        study = workload(name, "study", genes(), samples=args.samples, pairs=args.pairs)
        runs = {name: ("run", "--samples", study / "samples.tsv", "--genes", genes())}
    for title, words in runs.items():
        for device in args.device:
            whole_run(f"{title} | {device}", *words, "--device", device)


if __name__ == "__main__":
    main()
