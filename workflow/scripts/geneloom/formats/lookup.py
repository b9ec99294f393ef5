"""Finding names among millions, with no Python object for each."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from geneloom.formats.names import as_bytes
from geneloom.kernels import Device, Integers, Strings

KERNELS = "formats/lookup.cpp"


class NameIndex:
    """A hash table of `names`. Kernels take it as the struct in lookup.cpp."""

    def __init__(self, host: Device, names: Strings) -> None:
        self._kernels = host.load(KERNELS)
        self.data, self.offsets = names.data, names.offsets
        self.slots = np.full(1 << (len(names) * 3 // 2).bit_length(), -1, np.int64)
        self.mask = len(self.slots) - 1
        slot_of = np.empty(len(names), np.int64)
        self._kernels.insert(len(names), self, names, slot_of)
        self.firsts: Integers = self.slots[slot_of]  # for each name, the first that equals it

    def find(self, wanted: Strings) -> Integers:
        """The first place of each among the names, or -1."""
        places = np.empty(len(wanted), np.int64)
        self._kernels.find(len(wanted), self, wanted, places)
        return places

    def intersection(self, names: Iterable[str]) -> set[str]:
        asked = list(names)
        return set(compress(asked, self.find(Strings.of(map(as_bytes, asked))) >= 0))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(self.intersection([name]))


def among(
    host: Device, names: Strings, words: Iterable[str], any_case: bool = True
) -> NDArray[np.bool_]:
    """Which names are one of a few words. With `any_case`, the case of ASCII letters is ignored."""
    found = np.empty(len(names), bool)
    listed = Strings.of(map(as_bytes, words))
    host.load(KERNELS).among(len(names), names, listed, len(listed), any_case, found)
    return found


def before(host: Device, names: Strings, marks: bytes) -> Strings:
    """Each name up to the first of `marks` in it."""
    spans = np.empty(2 * len(names), np.int64)
    host.load(KERNELS).before(len(names), names, np.frombuffer(marks, np.uint8), len(marks), spans)
    if np.array_equal(spans[1::2], names.offsets[1:]):
        return names
    return Strings(names.data, spans).take(host, np.arange(0, len(spans), 2))
