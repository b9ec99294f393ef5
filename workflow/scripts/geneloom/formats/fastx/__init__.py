"""FASTA, FASTQ, GenBank and EMBL: whole files by `sequences`, and streams by `reads`."""
