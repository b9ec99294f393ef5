"""Microbiome samples to a catalogue, an abundance table and a network. See docs/python.md."""

__version__ = "0.1.0"
