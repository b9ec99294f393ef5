"""Counts of reads on a catalogue, and the tables made from them."""
