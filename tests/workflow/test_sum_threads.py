"""How a machine's cores are shared among a run's sums."""

import re

import pytest

from runs import run


@pytest.mark.parametrize(("cores", "threads"), [(16, 8), (4, 4)])
def test_sums_run_side_by_side_on_a_large_machine(small, tmp_path, cores, threads):
    genes = re.findall(r">(\S+)", (small / "genes.fa").read_text())
    annotations = tmp_path / "annotations.tsv"
    annotations.write_text("gene\tKO\n" + "".join(f"{gene}\tK00001\n" for gene in genes))
    printed = run(
        *("--samples", small / "samples.tsv", "--genes", small / "genes.fa"),
        *("--annotations", annotations, "--sum-by", "KO"),
        *("--out", tmp_path / "out", "--threads", cores, "--", "-n"),
    )
    given = re.findall(r"rule (sum_\w+):.*?threads: (\d+)", printed, re.DOTALL)
    assert dict(given) == {"sum_groups": str(threads), "sum_annotations": str(threads)}
