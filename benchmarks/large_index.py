"""Mapping gzipped samples to a large catalogue, with room and within budgets.

python benchmarks/large_index.py [--sequences 6300000] [--memory-mb 0 22000 15000 7500]

The catalogue is the benchmark's clustered genes many times over, each copy with its own relabelling
of the bases at each place in a codon. It is indexed in memory. A budget of 0 is the default one.
"""

import argparse
import hashlib
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.fastx.sequences import read_sequences
from geneloom.index.build import with_shards
from geneloom.index.compact import Index
from geneloom.index.packing import PackedLetters
from geneloom.kernels import Device, Hardware, Strings, profile
from geneloom.mapping import Lane, MappingOptions, Sample, samples
from harness import GENELOOM, genes, made, row, timed, workload
from workloads import CODES

RELABELLINGS = np.array([*itertools.permutations(b"ACGT")], np.uint8)
PIECE = 1 << 20


class Copies:
    def __init__(self, letters: Strings, sequences: int) -> None:
        self.base, self.count = letters, max(round(sequences / len(letters)), 1)
        starts = np.repeat((letters.offsets[:-1] % 3).astype(np.uint8), letters.lengths)
        places = np.tile(np.arange(3, 6, dtype=np.uint8), len(starts) // 3 + 1)[: len(starts)]
        codes = np.frombuffer(letters.data.tobytes().translate(CODES), np.uint8)
        self._keys = (places - starts) % 3 * 4 + codes
        chosen = np.random.default_rng(1).choice(24**3, self.count, replace=False)
        self._tables = np.hstack([RELABELLINGS[chosen // 24**place % 24] for place in range(3)])

    def letters(self, start: int, stop: int) -> NDArray[np.uint8]:
        size = len(self._keys)
        stop = min(stop, self.count * size)
        out = np.empty(stop - start, np.uint8)

        def fill(piece: tuple[int, int]) -> None:
            keys = self._keys[piece[0] % size :][: piece[1] - piece[0]]
            out[piece[0] - start : piece[1] - start] = self._tables[piece[0] // size].take(keys)

        cuts = {*range(start, stop, PIECE), *range(start + -start % size, stop, size), stop}
        with ThreadPoolExecutor() as pool:
            list(pool.map(fill, itertools.pairwise(sorted(cuts))))
        return out

    def index(self, device: Device) -> Index:
        offsets = np.concatenate([[0], np.tile(self.base.lengths, self.count).cumsum()])
        ids = Strings(np.zeros(len(offsets), np.uint8), np.arange(len(offsets)))
        letters = PackedLetters.of(device.host, self.letters, int(offsets[-1]))
        return with_shards(device, Index(ids, offsets, ()), letters, None)

    def write_community(self, path: Path) -> None:
        """Each gene from one of its copies, so that reads hit every shard."""
        tables = self._tables[np.random.default_rng(2).integers(self.count, size=len(self.base))]
        with path.open("wb") as file:
            for table, span in zip(tables, itertools.pairwise(self.base.offsets), strict=True):
                file.write(b">g\n%s\n" % table.take(self._keys[slice(*span)]).tobytes())


def map_within(memory_mb: int, index: Index, lane: Lane, args: argparse.Namespace) -> None:
    hardware, opened, open_tools = (
        Hardware(args.device, None, memory_mb or None),
        [],
        samples._Tools,
    )
    device = hardware.device
    count = args.samples or (32 if not memory_mb and device.is_gpu else 1)

    def timed_tools(*arguments: Any) -> Any:
        tools = open_tools(*arguments)
        opened.append((time.perf_counter(), time.process_time(), tools.aligner._index))
        return tools

    with tempfile.TemporaryDirectory() as folder, patch.object(samples, "_Tools", timed_tools):
        paths = [Path(folder, f"{number}.counts") for number in range(count)]
        tasks = [samples.SampleTask(Sample(path.stem, (lane,)), path) for path in paths]
        started, cpu_started = time.perf_counter(), time.process_time()
        samples.map_samples(index, tasks, MappingOptions(), hardware)
        ended, cpu_ended = time.perf_counter(), time.process_time()
        digest = hashlib.sha256(paths[0].read_bytes()).hexdigest()[:12]
    ready, cpu_ready, resident = opened.pop()
    pool = device.xp.get_default_memory_pool().total_bytes() if device.is_gpu else 0
    row(
        f"budget {memory_mb or device.budget // 10**6:,} MB, samples: {count}",
        f"{resident.layout}{'' if resident.all_resident else ' in turns'}",
        f"opening {ready - started:.2f} s ({cpu_ready - cpu_started:.1f} CPU s)",
        f"then {2 * args.pairs * count / (ended - ready) / 1e6:.2f} M reads/s "
        f"({cpu_ended - cpu_ready:.1f} CPU s)",
        f"{pool // 10**6:,} MB of GPU",
        f"counts {digest}",
    )
    profile.report()
    del resident
    device.release()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--genes", type=int, default=200_000, help="before clustering and copying")
    parser.add_argument("--sequences", type=int, default=6_300_000)
    parser.add_argument("--pairs", type=int, default=2_000_000)
    parser.add_argument("--samples", type=int, help="default: 32 on a GPU with room, else 1")
    parser.add_argument("--memory-mb", type=int, nargs="+", default=[0, 22000, 15000, 7500])
    args, started = parser.parse_args(), time.perf_counter()
    cluster = (*GENELOOM, "cluster", genes(args.genes), "--coverage", 0.9, "--device", args.device)
    prefix = made(f"catalogue-{args.genes}", lambda out: timed(*cluster, "--out", out, quiet=True))
    hardware = Hardware(args.device)
    copies = Copies(read_sequences([f"{prefix}.fa"], hardware.host).letters, args.sequences)
    name = f"community-{args.genes}-{copies.count}"
    community = made(f"{name}.fa", copies.write_community)
    reads = workload(f"{name}-{args.pairs}", "reads", community, pairs=args.pairs, gzip=True)
    row("inputs", f"{time.perf_counter() - started:.1f} s")
    index = copies.index(hardware.device)
    hardware.device.release()
    sizes = f"{len(index):,} sequences, {index.offsets[-1]:,} bases, {len(index.shards)} shards"
    row(sizes, f"{time.perf_counter() - started:.1f} s")
    for memory_mb in args.memory_mb:
        map_within(memory_mb, index, Lane(*(Path(f"{reads}_{m}.fq.gz") for m in "12")), args)


if __name__ == "__main__":
    main()
