"""Abundances summed by species, by bin or by annotation."""
