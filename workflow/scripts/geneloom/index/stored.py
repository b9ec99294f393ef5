"""An index on the host, as it is stored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from geneloom.kernels import Strings

SAMPLE_SPACING = 64  # text positions between samples of the suffix array
MOST_FOLLOWING = 32  # bases of later shards that a shard's text also holds


@dataclass(frozen=True)
class StoredShard:
    """A run of whole sequences. text.cuh and fm.cuh give the layouts."""

    first_sequence: int
    sequences: int
    length: int  # bases
    following: int
    primary: int
    planes: NDArray[np.uint32]  # a low and a high word per 32 bases
    n_mask: NDArray[np.uint32]  # a word per 32 bases; empty if there is no N
    bwt: NDArray[np.uint64]  # a low and a high word per 64 rows
    samples: NDArray[np.uint32]  # the row of position length - i * SAMPLE_SPACING


@dataclass(frozen=True)
class Index:
    """An FM index of a catalogue's forward strand, with its ids and lengths."""

    ids: Strings
    offsets: NDArray[np.int64]  # where each sequence starts in the catalogue, then its end
    shards: tuple[StoredShard, ...]

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)


def text_words(length: int) -> int:
    """The words in each plane of a text, with room for windows past its end."""
    return length // 32 + 4


def rank_blocks(length: int) -> int:
    """The blocks for a text's rows and for the end of the last one."""
    return (length + 1) // 64 + 1
