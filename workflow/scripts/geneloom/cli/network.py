"""Infer direct associations between the features of an abundance table (TSV, CSV or BIOM).

Writes the edges to PREFIX.tsv, and beside it .nodes.tsv, .graphml, .dropped.tsv, .groups.tsv,
.contaminants.tsv, .adjusted.tsv and a summary, .json. Subjects, sites, batches and hidden factors
are found and adjusted for, best with --metadata.

examples:
  geneloom network otus.tsv --out gut
  geneloom network otus.biom --out gut --metadata samples.tsv --covariates batch \\
      --leave-out type=control mock1
  geneloom network variants.tsv --out gut --taxonomy-table taxonomy.tsv --rank genus
  geneloom network otus.tsv --out gut --metadata samples.tsv --compare diagnosis
  geneloom network bacteria.tsv fungi.tsv --out gut
  geneloom network genes.tsv --out gut --co-abundance --annotations taxa.tsv
  geneloom network transformed.csv --out gut --plain --samples-in-rows
  geneloom network correlations.tsv --out gut --matrix-samples 300
"""

import argparse

from geneloom.cli.arguments import add_hardware, add_options, hardware_from, options_from
from geneloom.errors import InputError
from geneloom.network.options import NetworkOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "tables",
        nargs="+",
        metavar="TABLE",
        help="a row for each feature; may be compressed. Of several tables of the same samples, "
        "the first is the one that the files below describe",
    )
    parser.add_argument("--out", required=True, metavar="PREFIX", help="the start of each output")
    parser.add_argument(
        "--metadata", metavar="FILE", help="a row for each sample; or a sample sheet"
    )
    parser.add_argument(
        "--annotations", metavar="FILE", help="a row for each feature or group, for the node table"
    )
    parser.add_argument(
        "--taxonomy-table", metavar="FILE", help="each feature's lineage, as from geneloom classify"
    )
    parser.add_argument(
        "--catalogue", metavar="FASTA", help="the features' sequences, to mark near-identical ends"
    )
    parser.add_argument(
        "--members",
        metavar="FILE",
        help="the .tsv of geneloom cluster, so that groups and annotations may name any member",
    )
    parser.add_argument(
        "--genes-table", metavar="FILE", help="each gene and its contig, as evidence for species"
    )
    nodes = parser.add_mutually_exclusive_group()
    nodes.add_argument(
        "--groups", metavar="FILE", help="each feature and its group; the nodes are their sums"
    )
    nodes.add_argument(
        "--co-abundance",
        action="store_true",
        help="the nodes are groups of genes that rise and fall together; for tables of genes",
    )
    nodes.add_argument(
        "--matrix-samples",
        type=int,
        metavar="N",
        help="TABLE is a correlation matrix, computed from N samples",
    )
    add_options(parser, NetworkOptions, "statistics")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    options = options_from(args, NetworkOptions)
    hardware = hardware_from(args)
    from geneloom.network.files import network_file
    from geneloom.network.matrix import matrix_network_file

    about_samples = (
        options.covariates or options.metadata_nodes or options.leave_out or options.compare
    )
    if args.matrix_samples is None:
        named = ("metadata", "groups", "annotations", "catalogue", "members")
        given = {name: getattr(args, name) for name in named}
        given |= {"taxonomy": args.taxonomy_table, "genes": args.genes_table}
        network_file(
            args.tables, args.out, options, hardware, **given, co_abundance=args.co_abundance
        )
        return
    if len(args.tables) > 1:
        raise InputError(f"--matrix-samples takes one correlation matrix, not {len(args.tables)}")
    if args.metadata or about_samples:
        raise InputError("a correlation matrix has no samples to join metadata to, or to leave out")
    if args.taxonomy_table or args.catalogue or options.rank:
        raise InputError(
            "--taxonomy-table, --catalogue and --rank need a table of abundances. With a "
            "correlation matrix, give lineages as --annotations."
        )
    matrix_network_file(
        args.tables[0], args.matrix_samples, args.out, options, hardware, args.annotations
    )
