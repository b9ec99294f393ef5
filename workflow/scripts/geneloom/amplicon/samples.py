"""From each sample's raw reads to its dereplicated sequences."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from geneloom.amplicon import tags
from geneloom.amplicon.fate import STEPS, heavy_loss
from geneloom.amplicon.fragments import cut_primers
from geneloom.amplicon.merge import merge
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.survey import SURVEYED_FRAGMENTS, as_given, survey
from geneloom.amplicon.tally import Tally
from geneloom.amplicon.treatment import ROLES, Treatment, warnings_about
from geneloom.amplicon.uniques import Uniques, combine, dereplicate
from geneloom.amplicon.uniques_file import SampleUniques
from geneloom.errors import InputError
from geneloom.files import StrPath
from geneloom.formats.fastx.lanes import GPU_GZIP_BYTES
from geneloom.formats.records import Reads, Sample
from geneloom.kernels import Device, Hardware
from geneloom.progress import progress
from geneloom.reads.options import ReadOptions
from geneloom.reads.selection import join_reads
from geneloom.reads.stream import again_if_mates_come_late, stream_samples
from geneloom.reads.trim import trim_adapters
from geneloom.reads.turns import work_in_turns

log = logging.getLogger(__name__)

# A taxon's reads end alike, so a chance match with an adapter's first bases would cut them all.
LEAST_ADAPTER_OVERLAP = 10
# A sample is many small steps. Where the GPU inflates the files, each step waits for it, and more
# threads hide that. Elsewhere they would only contend for the interpreter.
THREADS, THREADS_BESIDE_INFLATING = 2, 6
NAMES_SHOWN = 5


def dereplicate_samples(
    samples: Sequence[Sample],
    outs: Sequence[StrPath],
    options: AmpliconOptions,
    read_options: ReadOptions,
    hardware: Hardware,
    host_index: StrPath | None = None,
) -> None:
    """Write each sample's uniques, read fate and treatments to its path among `outs`."""
    again_if_mates_come_late(
        lambda own: _dereplicate_all(own, outs, options, read_options, hardware, host_index),
        samples,
    )


def _dereplicate_all(
    samples: Sequence[Sample],
    outs: Sequence[StrPath],
    options: AmpliconOptions,
    read_options: ReadOptions,
    hardware: Hardware,
    host_index: StrPath | None,
) -> None:
    # Lanes may come from different runs, so each is streamed and surveyed on its own.
    streamed = [Sample(sample.name, (lane,)) for sample in samples for lane in sample.lanes]
    lanes = [[_Lane(lane.second is not None) for lane in sample.lanes] for sample in samples]
    owners = [(number, lane) for number, own in enumerate(lanes) for lane in own]
    warnings: dict[str, list[str]] = {sample.name: [] for sample in samples}
    with (
        closing(stream_samples(hardware, streamed, read_options)) as batches,
        progress("merging and filtering", len(samples), "samples") as advance,
    ):
        steps = _Steps(hardware, options, read_options, host_index)

        def take(number: int, item: tuple[_Lane, Reads | None]) -> None:
            lane, reads = item
            name = samples[number].name
            try:
                steps.add(lane, reads)
            except InputError as error:
                raise InputError(f"sample {name}: {error}") from error
            if all(own.is_over for own in lanes[number]):
                sample = steps.collect(name, lanes[number])
                sample.save(outs[number])
                warnings[name] = _warnings(sample)
                advance(1)

        by_sample = ((owners[at][0], (owners[at][1], reads)) for at, reads in batches)
        work_in_turns(hardware.device, by_sample, take, _threads(hardware, streamed), batches.close)
    _warn(warnings)
    _warn_of_unused_primers([lane.treatment for _, lane in owners if lane.treatment])


def _threads(hardware: Hardware, lanes: Sequence[Sample]) -> int:
    files = (sample.lanes[0].first for sample in lanes)
    large = sum(path.is_file() and path.stat().st_size >= GPU_GZIP_BYTES for path in files)
    inflates = hardware.device.is_gpu and 2 * large >= len(lanes)
    return min(hardware.host.threads, THREADS_BESIDE_INFLATING if inflates else THREADS)


@dataclass
class _Lane:
    """A lane on its way through the steps."""

    paired: bool
    treatment: Treatment | None = None
    waiting: list[Reads] = field(default_factory=list)  # until there are enough to survey
    parts: list[Uniques] = field(default_factory=list)
    tally: Tally | None = None
    fate: Counter[str] = field(default_factory=Counter)
    is_over: bool = False


class _Steps:
    """What is done to every batch of reads."""

    def __init__(
        self,
        hardware: Hardware,
        options: AmpliconOptions,
        read_options: ReadOptions,
        host_index: StrPath | None,
    ) -> None:
        self._device: Device = hardware.device
        self._host, self._options = hardware.host, options
        overlap = max(read_options.adapter_overlap, LEAST_ADAPTER_OVERLAP)
        self._read_options = replace(read_options, adapter_overlap=overlap)
        self._contaminants, self._aligning = None, threading.Lock()
        if host_index:
            from geneloom.reads.decontamination import ContaminantFilter

            self._contaminants = ContaminantFilter(self._device, host_index)
        wanted = {"trimmed": read_options.trim, "not_host": host_index}
        self._names = [name for name in STEPS if wanted.get(name, True)]

    def add(self, lane: _Lane, reads: Reads | None) -> None:
        """Take a lane's next batch, or None after its last."""
        tally = lane.tally = lane.tally or Tally(self._device)
        lane.is_over = reads is None
        if reads is not None:
            lane.fate["input"] += len(reads) >> reads.paired
            if len(reads := self._clean(reads, tally)):
                lane.waiting.append(reads)
        if lane.waiting and not lane.treatment:
            fragments = sum(len(reads) >> reads.paired for reads in lane.waiting)
            if fragments < SURVEYED_FRAGMENTS and not lane.is_over:
                return
            first = [reads.slice(0, SURVEYED_FRAGMENTS << reads.paired) for reads in lane.waiting]
            lane.treatment = survey(self._device, join_reads(self._device, first), self._options)
        while lane.treatment and lane.waiting:
            lane.parts.append(self._dereplicate(lane.waiting.pop(0), lane.treatment, tally))
        if lane.is_over:
            lane.fate.update(tally.counts())

    def collect(self, name: str, lanes: Sequence[_Lane]) -> SampleUniques:
        """A sample whose lanes are over. They give up their parts."""
        uniques = combine(self._device, self._host, [part for x in lanes for part in x.parts])
        for lane in lanes:
            lane.parts, lane.tally = [], None
        fate = {step: sum(lane.fate[step] for lane in lanes) for step in self._names}
        fate["filtered"] = int(uniques.sizes[~tags.has(uniques.tags, tags.POOR)].sum())
        treatments = (x.treatment or as_given(self._options, paired=x.paired) for x in lanes)
        return SampleUniques(name, uniques, fate, tuple(treatments))

    def _clean(self, reads: Reads, tally: Tally) -> Reads:
        reads = trim_adapters(self._device, reads, self._read_options)
        tally.add("trimmed", reads.length, pairs=reads.paired)
        if self._contaminants:
            with self._aligning:
                reads = self._contaminants.remove(reads)
                self._device.synchronize()
            tally.add("not_host", reads.length, pairs=reads.paired)
        return reads

    def _dereplicate(self, reads: Reads, treatment: Treatment, tally: Tally) -> Uniques:
        fragments = cut_primers(self._device, reads, treatment, self._options)
        tally.add("with_primers", fragments.flags)
        merged = merge(self._device, fragments, treatment, self._options)
        tally.add("merged", merged.inserts)
        return dereplicate(self._device, merged.sequences, merged.tags)


def _warnings(sample: SampleUniques) -> list[str]:
    found = [warning for lane in sample.treatments for warning in warnings_about(lane)]
    loss = heavy_loss(sample.fate, int(sample.uniques.sizes.sum()))
    return list(dict.fromkeys(found or filter(None, [loss])))


def _warn(warnings_by_sample: dict[str, list[str]]) -> None:
    """Each warning once, for all the samples that it is about."""
    about = defaultdict(list)
    for name, warnings in warnings_by_sample.items():
        for warning in warnings:
            about[warning].append(name)
    for warning, names in about.items():
        more = f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
        log.warning("in %s%s, %s", ", ".join(names[:NAMES_SHOWN]), more, warning)


def _warn_of_unused_primers(treatments: Sequence[Treatment]) -> None:
    """One run may come without its primers; if all do, the primers may be mistyped."""
    for role in ROLES if treatments else ():
        if all(role in x.primers.absent and not getattr(x.primers, role) for x in treatments):
            log.warning("no sample has the given %s primer, so it is taken as cut off", role)
