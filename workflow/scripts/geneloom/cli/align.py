"""Trim reads, align them to an index, and write their alignments, their counts, or both.

With no output named, SAM goes to standard output.

examples:
  geneloom align catalogue.index gut_1.fq.gz gut_2.fq.gz --counts gut.tsv
  geneloom align catalogue.index gut_1.fq.gz gut_2.fq.gz --out gut.bam --sort
  geneloom align catalogue.index --samples samples.tsv --tables abundance --host-index human.index
  geneloom align catalogue.index --samples samples.tsv --out 'alignments/{sample}.bam'
  geneloom align contigs.index --samples samples.tsv --depths depths.tsv
  geneloom align genome.index short.fq --end-to-end --max-edits 2 | samtools flagstat -
"""

import argparse
import re
import signal
import sys
from pathlib import Path

from geneloom.abundance.options import CountOptions
from geneloom.align.options import AlignOptions
from geneloom.cli.arguments import add_hardware, add_options, hardware_from, options_from
from geneloom.errors import InputError
from geneloom.files import refuse_overwriting
from geneloom.formats.records import Lane, Sample
from geneloom.mapping.options import MappingOptions, Outputs, SamOptions
from geneloom.reads.options import ReadOptions

ENDINGS = r"(\.(fastq|fq|fasta|fa|fna|txt|bam|ubam))?(\.(gz|bgz|bz2|xz|zst))?\Z"
MATE_MARK = r"[._-]R?1(_001)?\Z"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("index", metavar="INDEX", help="made by `geneloom index`")
    # With nargs="?", argparse would refuse files that follow a flag.
    add(
        "first", metavar="R1.fq", type=_reads, help="reads, packed or not; - is stdin"
    ).required = False
    add("second", metavar="R2.fq", type=_reads, help="their mates, if any").required = False
    add("--sample", metavar="NAME", help="names the read group and the column; default: from R1")
    add("--samples", metavar="SHEET", help="in place of R1 and R2: columns sample, fq1 and fq2")
    add("--host-index", metavar="INDEX", help="first remove the reads that match this host or PhiX")
    add = parser.add_argument_group("outputs").add_argument
    add("--out", metavar="X.sam|X.bam", help="alignments; {sample} stands for each sample's name")
    add("--counts", metavar="X.tsv", help="a row per sequence, a column per sample")
    add("--tables", metavar="DIR", type=Path, help="counts, TPM, depth, coverage, read fate, BIOM")
    add("--depths", metavar="X.tsv", help="contigs' mean depths and variances, for MetaBAT")
    add_options(parser, ReadOptions, "reading and trimming")
    add_options(parser, AlignOptions, "alignment")
    add_options(parser, CountOptions, "counting")
    add_options(parser, SamOptions, "SAM and BAM")
    add_hardware(parser)


def run(args: argparse.Namespace) -> None:
    options = MappingOptions(
        reads=options_from(args, ReadOptions),
        align=options_from(args, AlignOptions),
        count=options_from(args, CountOptions),
        sam=options_from(args, SamOptions),
    )
    hardware = hardware_from(args)
    from geneloom.mapping.files import align_files

    tables = {"counts": args.counts, "tables": args.tables, "depths": args.depths}
    outputs = Outputs(alignments=args.out or (None if any(tables.values()) else "-"), **tables)
    refuse_overwriting([args.samples], [args.out, *outputs.table_files])
    try:
        align_files(args.index, _samples(args), outputs, options, hardware, args.host_index)
    except BrokenPipeError:
        if any(tables.values()):
            raise
        sys.exit(128 + signal.SIGPIPE)  # a reader such as `head` has seen enough


def _reads(name: str) -> Path:
    return Path("/dev/stdin" if name == "-" else name)


def _samples(args: argparse.Namespace) -> tuple[Sample, ...]:
    if bool(args.samples) == bool(args.first) or (args.samples and args.sample):
        raise InputError("give either a sample's reads, R1 and perhaps R2, or --samples SHEET")
    if args.samples:
        from geneloom.formats.sheet import read_sheet

        return read_sheet(args.samples).samples
    name = re.sub(ENDINGS, "", args.first.name, flags=re.IGNORECASE)
    if args.second:
        name = re.sub(MATE_MARK, "", name)
    return (Sample(args.sample or name or "sample", (Lane(args.first, args.second),)),)
