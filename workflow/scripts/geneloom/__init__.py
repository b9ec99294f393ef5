"""Microbiome samples to a catalogue, an abundance table and a network. See docs/python.md."""

import os

__version__ = "0.1.0"

# When NumPy loads, OpenBLAS's idle threads would spin on every core just as input is being read.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
