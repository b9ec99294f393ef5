"""Alignments as SAM and BAM, encoded and compressed on the device."""
