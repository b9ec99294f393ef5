"""Alignments as SAM lines or as BAM's records, encoded on the device."""

import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom import __version__
from geneloom.errors import InputError
from geneloom.formats import names
from geneloom.formats.alignments import Alignments
from geneloom.formats.records import Reads
from geneloom.kernels import Array, Device, Strings
from geneloom.kernels.text import make_texts

LARGEST_NUMBER = 2**31 - 1
LONGEST_NAME = 254


@dataclass(frozen=True)
class Batch:
    """Kernels take it as the struct in fields.cuh."""

    reads: Reads
    kept_length: Array
    found: Alignments
    group: Array
    group_length: int
    eqx: bool


class SamEncoder:
    """For one catalogue, given on the host. With `binary`, it makes BAM before compression."""

    def __init__(
        self, device: Device, ids: Strings, lengths: NDArray[np.int64], binary: bool, eqx: bool
    ) -> None:
        if lengths.max(initial=0) > LARGEST_NUMBER:
            name = names.as_text(ids[int(lengths.argmax())])
            raise InputError(f"{name} has more than the {LARGEST_NUMBER:,} bases that SAM allows")
        self.binary, self._device, self._eqx = binary, device, eqx
        self._kernels = device.load("formats/sam/encode.cu", BINARY=int(binary))
        self._ids = names.SAM_REFERENCE.encode_all(ids).upload(device)
        sizes = device.upload(lengths.clip(1).astype(np.uint32))  # SAM has no empty references
        self._sequence_lines = self._sequences(sizes, binary=False)
        self._sequence_list = self._sequences(sizes, binary=True) if binary else b""

    def header(self, sample: str, platform: str, is_sorted: bool = False) -> bytes:
        """It holds no command line or date, so that the same reads give the same bytes."""
        group = names.SAM_HEADER.encode(sample)
        ending = (
            f"@RG\tID:{group}\tSM:{group}\tPL:{platform.upper()}\n"
            f"@PG\tID:geneloom\tPN:geneloom\tVN:{__version__}\n"
        )
        order = b"SO:coordinate" if is_sorted else b"SO:unsorted\tGO:query"
        text = b"@HD\tVN:1.6\t%s\n" % order + self._sequence_lines + ending.encode()
        if not self.binary:
            return text
        if len(text) > LARGEST_NUMBER:
            raise InputError(
                "the catalogue's ids are too many for a BAM header. Write SAM instead."
            )
        size, count = struct.pack("<I", len(text)), struct.pack("<I", len(self._ids))
        return b"".join((b"BAM\1", size, text, count, self._sequence_list))

    def records(
        self, sample: str, reads: Reads, kept_length: Array, found: Alignments, head: bytes = b""
    ) -> Strings:
        """On the device: `head`, then the records of `reads`, aligned up to `kept_length`."""
        device, count = self._device, len(reads)
        group = np.frombuffer(names.SAM_HEADER.encode(sample).encode(), np.uint8)
        batch = Batch(reads, kept_length, found, device.upload(group), len(group), self._eqx)
        long_name = device.upload(np.array([count], np.uint32))
        kernel = self._kernels.records
        records = make_texts(device, kernel, count, batch, self._ids, long_name, head=head)
        if (read := int(long_name[0])) < count:
            start = int(reads.name_start[read])
            shown = device.download(reads.text[start : start + 40]).tobytes()
            raise InputError(
                f"the name of read {names.as_text(shown)}... is longer than the {LONGEST_NAME} "
                "characters that SAM allows. Shorten the names, or ask only for counts."
            )
        return records

    def sort_keys(self, reads: Reads, found: Alignments) -> Array:
        """On the device: each record's place in the order by position; see sorting.cuh."""
        keys = self._device.empty(len(reads), np.uint64)
        batch = Batch(reads, None, found, None, 0, self._eqx)
        self._device.load("formats/sam/sorting.cu").keys(len(reads), batch, len(self._ids), keys)
        return keys

    def _sequences(self, lengths: Array, binary: bool) -> bytes:
        device, kernel = self._device, self._kernels.sequences
        texts = make_texts(device, kernel, len(lengths), self._ids, lengths, binary)
        return device.download(texts.data).tobytes()
