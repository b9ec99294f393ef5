"""Samples of reads, through trimming, host removal and the aligner, to counts and SAM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geneloom.abundance.options import CountOptions
from geneloom.align.options import AlignOptions
from geneloom.formats.records import Lane, Sample
from geneloom.mapping.options import MappingOptions, Outputs, SamOptions
from geneloom.prepare.options import ReadOptions

if TYPE_CHECKING:
    from geneloom.mapping.files import align_files

__all__ = [
    "AlignOptions",
    "CountOptions",
    "Lane",
    "MappingOptions",
    "Outputs",
    "ReadOptions",
    "SamOptions",
    "Sample",
    "align_files",
]


def __getattr__(name: str) -> Any:
    """`align_files` is imported on first use, since it loads NumPy."""
    if name == "align_files":
        return import_module(f"{__name__}.files").align_files
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
