"""Samples of reads, through trimming, host removal and the aligner, to counts and SAM."""
