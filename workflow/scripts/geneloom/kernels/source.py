"""A kernel file as one text, and the parameters that its kernels declare."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parents[1]
SCALARS: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(bool),
    **{
        f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "ui" for bits in (8, 16, 32, 64)
    },
    **{f"f{bits}": np.dtype(f"f{bits // 8}") for bits in (32, 64)},
}
INCLUDE = re.compile(r'^#include "(.+)".*$', re.MULTILINE)
KERNEL = re.compile(r"^(?:KERNEL\(|BOUNDED_KERNEL\([^,]+,[^,]+,)\s*(\w+),([^)]*)\)", re.MULTILINE)


@dataclass(frozen=True)
class Parameter:
    """A scalar, a pointer, or a struct of such members."""

    name: str
    dtype: np.dtype[Any]  # as the kernel receives it
    is_pointer: bool = False
    element: np.dtype[Any] | None = None  # what a pointer's array must hold, if it is a scalar
    members: tuple["Parameter", ...] = ()


class Source:
    """`text` holds the defines and every included file, so it serves as a cache key.

    A quoted include is a path from the including file's folder. Each header has its own guard, so
    that one included under `#if` is still there for the other processor.
    """

    def __init__(self, path: str | Path, defines: Mapping[str, int | str]) -> None:
        self.name = Path(path).stem
        self._defines = defines
        head = "".join(f"#define {name} {value}\n" for name, value in sorted(defines.items()))
        self.text = head + _inline(PACKAGE / path)

    @cached_property
    def _code(self) -> str:
        return re.sub(r"//.*|/\*[\s\S]*?\*/", "", self.text)

    def parameters(self, kernel: str) -> tuple[Parameter, ...]:
        declared = {
            tuple(self._parameter(part) for part in listed.split(","))
            for name, listed in KERNEL.findall(self._code)
            if name == kernel
        }
        if len(declared) != 1:
            raise AttributeError(f"{self.name} has {len(declared)} signatures for kernel {kernel}")
        return declared.pop()

    def _parameter(self, declaration: str) -> Parameter:
        kind, name = (w for w in re.findall(r"\w+", declaration) if not _is_qualifier(w))
        while kind not in SCALARS and (meaning := self._alias(kind)):
            kind = meaning
        if "*" in declaration:
            return Parameter(name, SCALARS["u64"], is_pointer=True, element=SCALARS.get(kind))
        if kind in SCALARS:
            return Parameter(name, SCALARS[kind])
        members = tuple(self._parameter(member) for member in self._members(kind))
        layout = np.dtype([(member.name, member.dtype) for member in members], align=True)
        return Parameter(name, layout, members=members)

    def _alias(self, kind: str) -> str | None:
        if kind in self._defines:
            return str(self._defines[kind])
        alias = re.search(rf"^using {kind} = (\w+);", self._code, re.MULTILINE)
        return alias[1] if alias else None

    def _members(self, struct: str) -> list[str]:
        """A struct's data members: one to a declaration, ahead of its functions."""
        found = re.search(rf"\bstruct {struct} \{{((?:[^;(){{}}]*;)*)", self._code)
        if found is None:
            raise TypeError(f"{self.name} passes {struct}, which is no scalar or plain struct")
        return found[1].split(";")[:-1]


def _is_qualifier(word: str) -> bool:
    return word in ("const", "volatile", "__restrict__")


def _inline(path: Path) -> str:
    guard = re.sub(r"\W", "_", f"INCLUDED_{path.parent.name}_{path.name}")
    text = INCLUDE.sub(
        lambda include: _inline((path.parent / include[1]).resolve()),
        path.read_text(encoding="utf-8").replace("#pragma once\n", ""),
    )
    return f"#ifndef {guard}\n#define {guard}\n{text}\n#endif"
