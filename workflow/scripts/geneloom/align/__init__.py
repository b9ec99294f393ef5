"""Short reads to their places in an indexed catalogue."""
