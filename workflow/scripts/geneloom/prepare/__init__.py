"""Reads without their adapters, and the genes of contigs."""
