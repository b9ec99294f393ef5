"""Run a whole study. What is already done and unchanged is not done again.

examples:
  geneloom run --study shotgun --samples samples.tsv --genes genes.fa --out results
  geneloom run --study shotgun --samples samples.tsv --contigs assemblies/*.fa --out results
  geneloom run --samples samples.tsv --genomes bins/ --quality checkm2.tsv --out results
  geneloom run --study amplicon --samples samples.tsv --out results
  geneloom run --table otus.tsv --out results --set network.alpha=0.001
  geneloom run --config study.yaml --out results --profile slurm -- --jobs 50

Each config key is also a flag: network.min_present is --min-present. Words after -- go to
Snakemake.
"""

import argparse
import dataclasses
from typing import Any

from geneloom.cli.arguments import add_hardware, add_options
from geneloom.cli.config_file import read_config_file
from geneloom.errors import InputError
from geneloom.study.config import merged
from geneloom.study.launch import launch
from geneloom.study.options import FILES, INPUTS, SECTIONS, StudyOptions

OWN_FLAGS = ("out", "device", "threads", "memory_mb")
# Each key of a section is a flag too, as in the engine's own command. The help shows a few.
SECTION_OF = {
    field.name: section
    for section, defaults in SECTIONS.items()
    for field in dataclasses.fields(defaults)
    if section != "demo"
}
SHOWN = (
    "identity",
    "coverage",
    "seeded",
    "ani",
    "primers",
    "method",
    "covariates",
    "rank",
    "alpha",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, StudyOptions, "the study", leave_out=OWN_FLAGS, files=FILES)
    parser.set_defaults(**{field.name: None for field in dataclasses.fields(StudyOptions)})
    for section, defaults in SECTIONS.items():
        if section != "demo":
            add_options(parser, defaults, section, hidden=SECTION_OF.keys() - SHOWN)
    parser.set_defaults(**dict.fromkeys(SECTION_OF))
    parser.add_argument("--config", metavar="FILE", help="a YAML config; flags override it")
    add_workflow_arguments(parser, "results")


def add_workflow_arguments(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("--out", metavar="DIR", help=f"the folder of results (default: {out})")
    parser.add_argument(
        "--set",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="any config key, such as cluster.identity=0.9; a list is written [a,b]",
    )
    parser.add_argument("--profile", metavar="DIR", help="a Snakemake profile's folder, or slurm")
    parser.add_argument(
        "--verbose", action="store_true", help="also show all that Snakemake and the jobs say"
    )
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    layers = [read_config_file(args.config)] if args.config else []
    for key, section in SECTION_OF.items():
        if (value := getattr(args, key)) is not None:
            layers.append({section: {key: value}})
    config = merged(*layers, *flag_layers(args))
    if not config.keys() & INPUTS:
        raise InputError("name the study's files, as `geneloom run --help` shows")
    if args.primers and config.get("study") != "amplicon":
        raise InputError("--primers belongs to an amplicon study; add --study amplicon")
    launch(config, args.profile, args.passed_on, args.verbose)


def flag_layers(args: argparse.Namespace) -> list[dict[str, Any]]:
    given = {f.name: getattr(args, f.name, None) for f in dataclasses.fields(StudyOptions)}
    flags = {key: value for key, value in given.items() if value is not None}
    return [*map(_setting, args.set), flags]


def _setting(typed: str) -> dict[str, Any]:
    key, equals, text = typed.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as cluster.identity=0.9, not {typed!r}")
    value: Any = text
    if text.startswith("[") and text.endswith("]"):
        value = [item.strip() for item in text[1:-1].split(",") if item.strip()]
    for part in reversed(key.split(".")):
        value = {part: value}
    return value
