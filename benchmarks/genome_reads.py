"""Reads counted on a catalogue of genomes, beside reads counted on the catalogue of genes.

    python benchmarks/genome_reads.py [--device gpu] [--count 2000] [--pairs 2000000] [--samples 8]

The genomes are made-up species of 3 Mbases, in genera of 50. Each rate is of one call, which loads
the index too; a call with a few reads shows how much of the time that is.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from geneloom.abundance.options import CountOptions
from geneloom.formats.records import Lane, Sample
from geneloom.genomes.catalogue import write_catalogue
from geneloom.genomes.inputs import genome_files
from geneloom.genomes.options import MIN_IDENTITY, WINDOW
from geneloom.index.files import index_file
from geneloom.kernels import Hardware
from geneloom.mapping.options import MappingOptions
from geneloom.mapping.samples import SampleTask, map_samples
from genomes import write_bins
from harness import genes, made, median_seconds, row, workload

SEQUENCED = 60  # of the genomes are in the reads


def seconds(index: Path, reads: Path, samples: int, options: MappingOptions, on: Hardware) -> float:
    lane = Lane(Path(f"{reads}_1.fq.gz"), Path(f"{reads}_2.fq.gz"))
    with tempfile.TemporaryDirectory() as out:
        names = [f"s{number}" for number in range(samples)]
        tasks = [SampleTask(Sample(name, (lane,)), Path(out, name)) for name in names]
        return median_seconds(1, partial(map_samples, index, tasks, options, on))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--pairs", type=int, default=2_000_000)
    parser.add_argument("--samples", type=int, default=8)
    args = parser.parse_args()
    hardware, name = Hardware(args.device), f"species-{args.count}"
    sizes = argparse.Namespace(
        count=args.count, bases=3_000_000, per_species=1, one_species=False, threads=None
    )
    files = genome_files(made(name, partial(write_bins, sizes)))
    some = dict([*files.items()][:: max(len(files) // SEQUENCED, 1)])
    catalogue = made(f"{name}.fa", lambda path: write_catalogue(files, path, hardware.host))
    sequenced = made(f"{name}-some.fa", lambda path: write_catalogue(some, path, hardware.host))
    in_windows = MappingOptions(count=CountOptions(min_identity=MIN_IDENTITY), window=WINDOW)
    for fasta, source, options in (
        (genes(), genes(), MappingOptions()),
        (catalogue, sequenced, in_windows),
    ):
        index = made(f"{fasta.stem}.index", partial(index_file, fasta, hardware=hardware))
        few, reads = (
            workload(f"reads-{source.stem}-{pairs}", "reads", source, pairs=pairs, gzip=True)
            for pairs in (1000, args.pairs)
        )
        *_, loading = (seconds(index, few, 1, options, hardware) for _ in range(2))
        whole = seconds(index, reads, args.samples, options, hardware)
        rates = (2 * args.pairs * args.samples / time / 1e6 for time in (whole, whole - loading))
        row(
            fasta.stem,
            f"loading {loading:.2f} s",
            "{:.2f} M reads/s, {:.2f} after it".format(*rates),
        )


if __name__ == "__main__":
    main()
