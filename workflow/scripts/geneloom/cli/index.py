"""Index a catalogue, a genome or any other set of sequences for `geneloom align`.

examples:
  geneloom index catalogue.fa --out catalogue.index
  geneloom index host.fa.gz --out host.index --device cpu --threads 8
"""

import argparse

from geneloom.cli.arguments import add_hardware, hardware_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REF.fa", help="the sequences; may be compressed")
    parser.add_argument("--out", required=True, metavar="INDEX", help="the file to write")
    parser.add_argument(
        "--shard-bases",
        type=int,
        metavar="N",
        help="the most bases in a shard, which never changes an alignment; default: as many as "
        "the memory budget allows",
    )
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    hardware = hardware_from(args)
    from geneloom.index.files import index_file

    index_file(args.reference, args.out, hardware, args.shard_bases)
