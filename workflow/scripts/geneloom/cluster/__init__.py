"""Exact greedy clustering, and searching a catalogue by the same rule."""
