"""Species from co-abundance: a mixture model of genes' read counts. See docs/species.md."""
