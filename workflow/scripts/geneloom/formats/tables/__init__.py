"""Abundance tables as text, BIOM and sparse parts."""

from geneloom.formats.tables.read import read_table, table_blocks
from geneloom.formats.tables.table import Table

__all__ = ["Table", "read_table", "table_blocks"]
