"""The workflow's steps: samples to uniques, those to a table of treatments and to a catalogue, and
uniques and catalogue to counts."""

from geneloom.amplicon.catalogue import catalogue_files
from geneloom.amplicon.count import count_samples
from geneloom.amplicon.samples import dereplicate_samples
from geneloom.amplicon.uniques_file import list_treatments

__all__ = ["catalogue_files", "count_samples", "dereplicate_samples", "list_treatments"]
