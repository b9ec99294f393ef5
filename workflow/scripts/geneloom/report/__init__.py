"""One self-contained page about a run, and a table for MultiQC."""
