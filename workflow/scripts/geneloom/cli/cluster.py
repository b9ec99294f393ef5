"""Cluster sequences into a non-redundant catalogue, exactly.

Writes PREFIX.fa (the representatives), and who belongs to which as PREFIX.clstr, .uc and .tsv.

examples:
  geneloom cluster genes.fa --out catalogue
  geneloom cluster a.fa.gz b.fa.gz --out catalogue --coverage 0.9 --prefix-collisions
  geneloom cluster uniques.fa --out otus --identity 0.97 --order abundance
  geneloom cluster new.fa --catalogue catalogue.fa --out larger
"""

import argparse

from geneloom.cli.arguments import add_hardware, add_options, hardware_from, options_from
from geneloom.cluster.options import ClusterOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="IN.fa", help="sequences; may be compressed")
    parser.add_argument("--out", required=True, metavar="PREFIX", help="the outputs' common name")
    parser.add_argument(
        "--catalogue",
        metavar="FA",
        help="a catalogue to add to: its sequences come first and all stay representatives",
    )
    add_options(parser, ClusterOptions, "clustering")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    options, hardware = options_from(args, ClusterOptions), hardware_from(args)
    from geneloom.cluster.files import cluster_files

    cluster_files(args.inputs, args.out, options, hardware, args.catalogue)
