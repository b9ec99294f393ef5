"""Short reads to their places in an indexed catalogue. Users reach it through `mapping`."""
