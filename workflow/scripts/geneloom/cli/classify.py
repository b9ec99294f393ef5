"""Name amplicon sequences by a taxonomic reference, such as SILVA, UNITE, PR2 or GTDB.

Writes QIIME 2's three columns: each id, its lineage down to the last confident rank, and that
rank's confidence.

examples:
  geneloom classify asvs.fa --taxonomy silva_nr99_v138.2_toGenus_trainset.fa.gz --out taxonomy.tsv
  geneloom classify asvs.fa --taxonomy silva-138-99-seqs.qza silva-138-99-tax.qza --out taxonomy.tsv
"""

import argparse

from geneloom.cli.arguments import add_hardware, add_options, hardware_from, options_from
from geneloom.taxonomy.options import ClassifyOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="QUERIES.fa", help="may be compressed")
    parser.add_argument(
        "--taxonomy",
        required=True,
        nargs="+",
        action="extend",
        metavar="REF",
        help="a FASTA file with lineages in its headers, or QIIME 2's sequences and lineages",
    )
    parser.add_argument("--out", required=True, metavar="X.tsv", help="the table to write")
    add_options(parser, ClassifyOptions, "classifying")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    options, hardware = options_from(args, ClassifyOptions), hardware_from(args)
    from geneloom.taxonomy.files import classify_file

    classify_file(args.inputs, args.taxonomy, args.out, options, hardware)
