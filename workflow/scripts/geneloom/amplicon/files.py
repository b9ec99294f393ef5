"""The workflow's three steps: samples to uniques, those to a catalogue, and both to counts."""

from geneloom.amplicon.catalogue import catalogue_files
from geneloom.amplicon.count import count_samples
from geneloom.amplicon.samples import dereplicate_samples

__all__ = ["catalogue_files", "count_samples", "dereplicate_samples"]
