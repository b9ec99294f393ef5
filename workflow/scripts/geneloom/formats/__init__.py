"""Sequences, alignments, tables and graphs, in and out."""
