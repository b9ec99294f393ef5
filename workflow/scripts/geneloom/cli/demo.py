"""Simulate a community with strains, sequencing errors and a planted network, run it through every
stage, and compare the results with the truth.

examples:
  geneloom demo
  geneloom demo --genomes
  geneloom demo --out /tmp/demo --seed 7 --device cpu
"""

import argparse
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from geneloom.cli.run import add_workflow_arguments, flag_layers
from geneloom.demo.genomes import simulate_genomes
from geneloom.demo.options import DemoOptions
from geneloom.demo.score import score, score_genomes
from geneloom.errors import InputError
from geneloom.files import write_json
from geneloom.kernels.hardware import usable_cores
from geneloom.study.checksums import read_json
from geneloom.study.config import merged, read_config
from geneloom.study.launch import launch
from geneloom.study.receipts import listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, metavar="N", help="decides everything that is simulated"
    )
    parser.add_argument(
        "--genomes",
        dest="of_genomes",
        action="store_true",
        help="a study of bins and reference genomes, in place of one of genes",
    )
    add_workflow_arguments(parser, "demo")


def run(args: argparse.Namespace) -> None:
    seed = {} if args.seed is None else {"demo": {"seed": args.seed}}
    config = merged({"out": "demo"}, seed, *flag_layers(args))
    simulated = Path(config["out"], "simulated")
    if args.of_genomes:
        config = merged(config, _simulated_genomes(simulated, config))
    out = launch(config, args.profile, args.passed_on, args.verbose)
    if out and (out / "report.html").exists():
        print(score_genomes(out, simulated) if args.of_genomes else score(out))


def _simulated_genomes(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    """The files are made first, so that the run is one that a user could have typed."""
    checked = read_config(config)
    options = DemoOptions(**checked.sections["demo"])
    mark = folder / "demo.json"
    if folder.exists() and not mark.exists():
        raise InputError(f"{folder} is not the demo's, and is in its way. Choose another --out.")
    for stale in ("bins", "references") if read_json(mark) != asdict(options) else ():
        shutil.rmtree(folder / stale, ignore_errors=True)
    write_json(mark, asdict(options))
    files = simulate_genomes(folder, options, min(checked.top.threads, usable_cores()))
    flags = [word for key, paths in files.items() for word in (f"--{key}", *listed(paths))]
    print(shlex.join(["geneloom", "run", *flags, "--out", config["out"]]), flush=True)
    return files
