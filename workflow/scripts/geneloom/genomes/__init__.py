"""Genomes and bins: their ANI, clusters, names and depths. See docs/genomes.md."""
