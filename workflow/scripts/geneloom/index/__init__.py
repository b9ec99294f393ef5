"""Suffix sorting, the Burrows-Wheeler transform and the FM index of a catalogue."""

from geneloom.index.files import index_file
from geneloom.index.storage import Storage
from geneloom.index.transform import bwt, inverse_bwt

__all__ = ["Storage", "bwt", "index_file", "inverse_bwt"]
