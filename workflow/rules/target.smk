rule all:
    input:
        all_receipts,
