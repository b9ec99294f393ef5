"""Many samples against one index. Reading, the device's work and writing overlap."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from geneloom.abundance.contig_depths import ContigDepths
from geneloom.abundance.count import Counter, Rows
from geneloom.align.engine import Aligner
from geneloom.align.options import LONGEST_READ
from geneloom.files import StrPath
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads, Sample
from geneloom.formats.sample_counts import SampleCounts
from geneloom.index.compact import Index
from geneloom.index.file_format import load_index
from geneloom.kernels import Device, Hardware
from geneloom.mapping.destinations import STANDARD_OUTPUT, check_destination
from geneloom.mapping.memory import MemoryPlan
from geneloom.mapping.options import MappingOptions
from geneloom.mapping.writer import Writers
from geneloom.progress import progress
from geneloom.reads.decontamination import ContaminantFilter
from geneloom.reads.selection import (
    Fate,
    Retrier,
    select,
    select_reads,
    slice_alignments,
)
from geneloom.reads.stream import again_if_mates_come_late, stream_samples
from geneloom.reads.trim import trim_adapters
from geneloom.reads.turns import work_in_turns

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SampleTask:
    """A sample, and the files, if any, for its counts, alignments (SAM, BAM) and depths (.npy)."""

    sample: Sample
    counts: Path | None = None
    alignments: Path | None = None
    depths: Path | None = None


def map_samples(
    index: StrPath | Index,
    tasks: Sequence[SampleTask],
    options: MappingOptions,
    hardware: Hardware,
    host_index: StrPath | None = None,
) -> None:
    """Trim, align and count each sample, without the reads that match `host_index`.

    A sample's files appear when it is complete.
    """
    for task in tasks:
        if task.alignments:
            check_destination(task.alignments, options.sam.sort)
    catalogue = index if isinstance(index, Index) else load_index(index)
    contaminant = None if host_index is None else load_index(host_index)

    def map_as(samples: Sequence[Sample]) -> None:
        own = [replace(task, sample=sample) for task, sample in zip(tasks, samples, strict=True)]
        _map(catalogue, own, options, hardware, contaminant)

    # What went into a pipe cannot be taken back.
    outs = (Path(task.alignments) for task in tasks if task.alignments)
    piped = any(out == STANDARD_OUTPUT or (out.exists() and not out.is_file()) for out in outs)
    again_if_mates_come_late(map_as, [task.sample for task in tasks], repeatable=not piped)


def _map(
    catalogue: Index,
    tasks: Sequence[SampleTask],
    options: MappingOptions,
    hardware: Hardware,
    contaminant: Index | None,
) -> None:
    sorts = options.sam.sort and any(task.alignments for task in tasks)
    memory = MemoryPlan(hardware, catalogue, contaminant, len(tasks), sorts, options.window)
    stream = stream_samples(
        hardware,
        [task.sample for task in tasks],
        options.reads,
        at_once=memory.at_once,
        longest=LONGEST_READ,
        budget=memory.reading_budget,
    )
    with ExitStack() as stack:
        stack.enter_context(closing(stream))
        tools = _Tools(hardware.device, catalogue, contaminant, options, tasks, memory)
        stack.enter_context(tools.writers)
        advance = stack.enter_context(progress("aligning", None, "reads"))
        runs: dict[int, _SampleRun] = {}

        def work(number: int, reads: Reads | None) -> None:
            if number not in runs:
                runs[number] = _SampleRun(tools, tasks[number])
            if reads is None:
                runs.pop(number).finish()
            else:
                runs[number].add(reads)
                advance(len(reads))

        work_in_turns(tools.device, stream, work, tools.threads, stream.close)


class _Tools:
    """What a job's samples share, each within its part of the device's budget."""

    def __init__(
        self,
        device: Device,
        index: Index,
        contaminant: Index | None,
        options: MappingOptions,
        tasks: Sequence[SampleTask],
        memory: MemoryPlan,
    ) -> None:
        self.device, self.options, shares = device, options, memory.shares(device)
        self.tie_bytes = shares.ties // memory.at_once
        self.contaminants = None
        if contaminant is not None:
            self.contaminants = ContaminantFilter(device, contaminant, shares.contaminant)
        cigars = any(task.alignments or task.depths for task in tasks)
        self.aligner = Aligner(
            device, index, options.align, cigars, shares.aligner, shares.of_which_index
        )
        self.rows = Rows.of(device, index.offsets, options.window)
        self.writers = Writers(device, index, options.sam, shares.sorting // memory.at_once)
        held = [tool.device_bytes for tool in (self.aligner, self.contaminants) if tool]
        self.threads = memory.threads(device, sum(held) + shares.sorting)


class _SampleRun:
    """A sample on its way. Each step that can run out of memory changes nothing if it does."""

    def __init__(self, tools: _Tools, task: SampleTask) -> None:
        self._tools, self._task = tools, task
        self._aligner = tools.aligner.sample()
        room = tools.tie_bytes // 2 if task.depths else tools.tie_bytes
        self._counter = Counter(tools.device, tools.rows, tools.options.count, room)
        starts = tools.rows.sequence_starts
        self._depths = ContigDepths(tools.device, starts, room) if task.depths else None
        path = task.alignments
        self._writer = tools.writers.open(path, task.sample.name) if path else None
        self._retrier = Retrier(self._writer.drain if self._writer else lambda: None)
        self._fate = Fate(
            tools.device, ("trimmed", "not_host") if tools.contaminants else ("trimmed",)
        )
        self._untrimmed: deque[Reads] = deque()  # of the batches that are with the aligner
        self._aligned: deque[tuple[Reads, Alignments]] = deque()

    def add(self, reads: Reads) -> None:
        def work(start: int, stop: int) -> None:
            self._align(reads.slice(start, stop))

        for _ in self._retrier.parts(len(reads), work):
            self._pass_on()

    def finish(self) -> None:
        self._aligned += self._aligner.finish()
        self._pass_on()
        counts = self._counter.finish(self._task.sample.name, self._fate.totals())
        if self._writer:
            self._writer.finish()
        if self._task.counts:
            counts.save(self._task.counts)
        if self._depths and self._task.depths:
            np.save(self._task.depths, self._depths.finish())
        _report(counts, self._counter.capped)

    def _align(self, reads: Reads) -> None:
        device, contaminants = self._tools.device, self._tools.contaminants
        trimmed = trim_adapters(device, reads, self._tools.options.reads)
        after_steps = [trimmed]
        if contaminants:
            keep = contaminants.clean(trimmed)
            reads = select_reads(device, keep, reads)
            trimmed = replace(reads, length=select(device, keep, trimmed.length)[0])
            after_steps.append(trimmed)
        if len(reads):
            self._aligned += self._aligner.add(trimmed)
            self._untrimmed.append(reads)
        self._fate.add(after_steps, self._counter.mates(reads))

    def _pass_on(self) -> None:
        while self._aligned:
            self._count_and_write(self._untrimmed.popleft(), *self._aligned.popleft())

    def _count_and_write(self, reads: Reads, trimmed: Reads, alignments: Alignments) -> None:
        def work(start: int, stop: int) -> list[Callable[[], None]]:
            whole, kept = reads.slice(start, stop), trimmed.slice(start, stop)
            found, commits = slice_alignments(alignments, start, stop), []
            if self._writer:
                commits.append(self._writer.prepare(whole, kept.length, found))
            if self._depths:
                commits.append(self._depths.prepare(whole, found))
            self._counter.add(kept, found)
            return commits

        for commits in self._retrier.parts(len(reads), work):
            for commit in commits:
                commit()
        self._tools.device.synchronize()  # before the batch's memory goes back to its reader


def _report(counts: SampleCounts, capped: int) -> None:
    steps = (f"{n:,} {step.replace('_', ' ')}" for step, n in counts.fate.items())
    caps = f"; {capped:,} reads hit the cap on repeats" if capped else ""
    log.info("%s: %s%s", counts.sample, ", ".join(steps), caps)
    if not counts.fate["counted"]:
        why = ": its alignments fall short of min_identity, min_aligned or another rule of counting"
        log.warning("sample %r has no counts%s", counts.sample, why * bool(counts.fate["aligned"]))
