"""Cluster genomes or bins into species by their average nucleotide identity (ANI).

Writes DIR/clusters.tsv, and the best genome of each cluster to DIR/representatives/.

examples:
  geneloom dereplicate bins/ --quality checkm2/quality_report.tsv --out species
  geneloom dereplicate a.fna.gz b.fna.gz c.fna.gz --ani 0.99 --out strains
  geneloom dereplicate new_bins/ --add-to species --out more_species
"""

import argparse

from geneloom.cli.arguments import add_hardware, add_options, hardware_from, options_from
from geneloom.driver import wake_driver
from geneloom.genomes.options import DereplicateOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "genomes", nargs="+", metavar="GENOME.fa|FOLDER", help="a file for each genome"
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder of the results")
    parser.add_argument(
        "--quality",
        metavar="TABLE",
        help="CheckM's or CheckM2's estimates; without them, size and contiguity rank the genomes",
    )
    parser.add_argument(
        "--add-to",
        metavar="DIR",
        help="an earlier --out, or a folder of genomes: these all stay representatives",
    )
    add_options(parser, DereplicateOptions, "clustering")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    options = options_from(args, DereplicateOptions)
    if args.device != "cpu":
        wake_driver()
    from geneloom.genomes.dereplicate import Dereplication

    job = Dereplication(args.genomes, args.out, args.quality, args.add_to)
    job.run(options, hardware_from(args))
