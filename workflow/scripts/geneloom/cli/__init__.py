"""The `geneloom` command.

Each subcommand is a module with a docstring (what it does, then examples), `add_arguments(parser)`
and `run(args)`. Only the one that was asked for is imported.
"""

import argparse
import atexit
import gc
import importlib
import sys
from collections.abc import Sequence

from geneloom import __version__
from geneloom.boundary import error_boundary

COMMANDS = {
    "run": "run a whole study: samples to catalogue, abundance table, network and report",
    "demo": "simulate a small community and run it through every stage",
    "cluster": "cluster sequences into a non-redundant catalogue",
    "dereplicate": "cluster genomes or bins into species, by ANI",
    "search": "find each sequence's best match in a catalogue",
    "classify": "name amplicon sequences by a taxonomic reference",
    "index": "index a catalogue for alignment",
    "align": "align reads to an index, and count them",
    "network": "infer direct associations from an abundance table",
    "doctor": "say what this machine has, and how to mend what is missing",
}


def main(argv: Sequence[str] | None = None) -> None:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="geneloom",
        description="Microbiome samples to a catalogue, an abundance table and a network.",
        epilog="Start with `geneloom demo`. `geneloom COMMAND --help` has examples.",
    )
    parser.add_argument("--version", action="version", version=f"geneloom {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if words[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    # The workflow's commands pass the words after -- on to Snakemake.
    own = words.index("--") if "--" in words and words[0] in ("run", "demo") else len(words)
    args = parser.parse_args(words[:own], argparse.Namespace(passed_on=words[own + 1 :]))
    atexit.register(gc.freeze)  # spares a last collection of all that is imported
    with error_boundary():
        args.run(args)
