"""Suffix sorting, the BWT and the FM index of a catalogue."""
