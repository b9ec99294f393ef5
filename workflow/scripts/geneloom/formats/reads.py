"""Samples' reads, as batches on the device."""

from collections.abc import Generator, Iterable, Sequence
from itertools import chain, islice

import numpy as np
from xopen import xopen

from geneloom.formats.records import Reads, Sample
from geneloom.kernels import Device, Hardware, Strings
from geneloom.prepare.options import ReadOptions

Text = bytes | str


def reads_of(
    device: Device, records: Iterable[tuple[Text, Text, Text]], paired: bool = False
) -> Reads:
    """A batch of (name, bases, qualities), taken as they are."""
    fields = Strings.of([*chain.from_iterable(records), bytes(64)])
    starts, lengths = (
        column.astype(np.uint32).reshape(-1, 3).T
        for column in (fields.offsets[:-2], fields.lengths[:-1])
    )
    columns = (starts[0], lengths[0], starts[1], starts[2], lengths[1])
    text, *places = (device.upload(array) for array in (fields.data, *columns))
    return Reads(text, *places, paired=paired)


def stream_samples(
    device: Device | Hardware,
    samples: Sequence[Sample],
    options: ReadOptions,
    batch_reads: int | None = None,
) -> Generator[tuple[int, Reads | None], None, None]:
    device = device.device if isinstance(device, Hardware) else device
    for number, sample in enumerate(samples):
        for lane in sample.lanes:
            files = [xopen(path, "rb", threads=0) for path in (lane.first, lane.second) if path]
            fours = zip(*(zip(*[file] * 4, strict=True) for file in files), strict=True)
            records = (
                (name[1:].split()[0], bases.strip(), quality.strip())
                for name, bases, _, quality in chain.from_iterable(fours)
            )
            while batch := list(islice(records, batch_reads or 1 << 16)):
                yield number, reads_of(device, batch, bool(lane.second or lane.interleaved))
        yield number, None
