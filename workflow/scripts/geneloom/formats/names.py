"""Names are text. A format changes only the characters that it forbids or would execute.

Each such character becomes %XX for each of its bytes. A "%" itself becomes %25 only where it would
otherwise read back as such a character, so "50%" and "a%41" are the same in every format.
"""

import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from geneloom.formats.delimited import plain_label

if TYPE_CHECKING:
    from geneloom.kernels import Strings

CONTROLS = r"\x00-\x1f\x7f"
BEYOND_ASCII = r"\x80-\U0010ffff"
NOT_UTF8 = r"\udc80-\udcff"
NAMES_AT_ONCE = 1 << 12  # so that their copies stay in the processor's cache


def as_text(name: bytes) -> str:
    """Bytes that are not UTF-8 survive, to be given back by `as_bytes`."""
    return name.decode(errors="surrogateescape")


def as_bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


def texts(strings: "Strings") -> list[str]:
    return list(map(as_text, strings.tolist()))


class Escaping:
    """`anywhere` and `first` are the character classes that a format cannot take there.

    A name that matches `harmless` as a whole is never changed.
    """

    def __init__(self, anywhere: str, first: str = "", harmless: str = "") -> None:
        self._anywhere, self._first, self._harmless = anywhere, first + anywhere, harmless

    def encode(self, name: str) -> str:
        return self._unsafe.sub(lambda found: "%" + as_bytes(found[0]).hex("%").upper(), name)

    def decode(self, name: str) -> str:
        """The name that `encode` was given."""
        if "%" not in name:
            return name
        plain = self._escape.sub(lambda found: bytes.fromhex(found[0][1:].decode()), as_bytes(name))
        return as_text(plain)

    def encode_all(self, names: "Strings") -> "Strings":
        """`encode` for strings on the host."""
        return changed(names, self.encode, b"%" + _bytes(self._anywhere), _bytes(self._first))

    def decode_all(self, names: "Strings") -> "Strings":
        return changed(names, self.decode, b"%", b"")

    @cached_property
    def _unsafe(self) -> re.Pattern[str]:
        return re.compile(
            rf"\A(?!(?:{self._harmless})\Z)[{self._first}]|[{self._anywhere}]"
            rf"|\A%(?=(?:25)*{_codes(self._first)})|%(?=(?:25)*{_codes(self._anywhere)})"
        )

    @cached_property
    def _escape(self) -> re.Pattern[bytes]:
        first, anywhere = (rf"%(?=(?:25)*{_codes(c)}).." for c in (self._first, self._anywhere))
        return re.compile(rf"\A{first}|{anywhere}".encode())


def _bytes(characters: str) -> bytes:
    """The bytes that may belong to a character of this class."""
    every = as_text(bytes(range(128))) + "".join(map(chr, range(0xDC80, 0xDD00)))
    return as_bytes("".join(re.findall(f"[{characters}]", every)))


def _codes(characters: str) -> str:
    return f"(?:{_bytes(characters).hex('|').upper()})"


def changed(
    names: "Strings", change: Callable[[str], str], anywhere: bytes, first: bytes
) -> "Strings":
    """`names`, with `change` applied to those that hold or start with one of the given bytes."""
    import numpy as np

    from geneloom.kernels import Strings

    kinds = np.zeros(256, np.uint8)
    kinds[list(first)], kinds[list(anywhere)] = 1, 2
    numbers: set[int] = set()
    for top in range(0, len(names), NAMES_AT_ONCE):
        some = names.slice(top, top + NAMES_AT_ONCE)
        found = some.data.tobytes().translate(kinds.tobytes())
        if b"\1" in found or b"\2" in found:
            kind_of, starts = np.frombuffer(found, np.uint8), some.offsets[:-1][some.lengths > 0]
            places = np.append(np.flatnonzero(kind_of == 2), starts[kind_of[starts] > 0])
            numbers.update((top + np.searchsorted(some.offsets, places, "right") - 1).tolist())
    if not numbers:
        return names
    parts = names.tolist()
    for number in numbers:
        parts[number] = as_bytes(change(as_text(parts[number])))
    return Strings.of(parts)


def plain_labels(labels: "Strings") -> "Strings":
    return changed(labels, plain_label, bytes(range(128, 256)), b"")


# A cell of a TSV file. An opening quote could hide a formula, or swallow the cells after it.
SPREADSHEET = Escaping(CONTROLS, first=r'=+\-@"', harmless=r"[+-](?:[0-9]*\.?[0-9]+)?")
SAM_REFERENCE = Escaping(CONTROLS + BEYOND_ASCII + r""" \\,"'`()\[\]{}<>""", first="*=")
SAM_HEADER = Escaping(CONTROLS + BEYOND_ASCII)  # a field's value, such as a read group
XML = Escaping(CONTROLS + NOT_UTF8 + r"\ufffe\uffff")  # markup still needs its entities
UNICODE = Escaping(r"\x00" + NOT_UTF8)  # BIOM and JSON
# One component of a path. Braces would be wildcards to Snakemake.
FILE_NAME = Escaping(CONTROLS + NOT_UTF8 + r'/\\:*?"<>|{}$`', first=r".\-")
