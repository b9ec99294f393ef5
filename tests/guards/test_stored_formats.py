"""Files that the releases wrote open with the right values. Each folder's make.py made them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from geneloom.amplicon.files import count_samples
from geneloom.amplicon.joining import join_table
from geneloom.amplicon.options import AmpliconOptions
from geneloom.errors import InputError
from geneloom.formats.feature_ids import list_ids
from geneloom.formats.sample_counts import SampleCounts
from geneloom.formats.tables import read_table
from geneloom.kernels import Hardware
from geneloom.mapping import Lane, MappingOptions, Outputs, Sample, align_files
from geneloom.report.page import write_report
from geneloom.study.batches import plan_batches
from runs import jobs_of, rows, run

STORED = Path(__file__).with_name("473321d")
SECOND = Path(__file__).with_name("62920a9")
GENES = dict(record.split() for record in (STORED / "genes.fa").read_text().split(">")[1:])
ONE = 1 << 20  # a count in fixed point


@pytest.mark.large
def test_an_index_of_two_shards(hardware, tmp_path):
    reads = tmp_path / "reads.fa"
    known = {name: bases.replace("N", "A") for name, bases in GENES.items()}
    reads.write_text("".join(f">{name}\n{bases[10:]}\n" for name, bases in known.items()))
    sample, outputs = Sample("s", (Lane(reads),)), Outputs(alignments=tmp_path / "s.sam")
    align_files(STORED / "two_shards.index", [sample], outputs, MappingOptions(), hardware)
    lines = rows(tmp_path / "s.sam")
    sequences = [line[1:] for line in lines if line[0] == "@SQ"]
    assert sequences == [[f"SN:{name}", f"LN:{len(bases)}"] for name, bases in GENES.items()]
    assert [(line[0], line[2], line[3], line[5]) for line in lines[-3:]] == [
        ("first", "first", "11", "190M"),
        ("second", "second", "11", "140M"),
        ("third", "third", "11", "110M"),
    ]
    assert "MD:Z:130N0N0N7" in lines[-2]


def test_a_samples_counts():
    gut = SampleCounts.load(STORED / "gut.counts")
    assert (gut.sample, gut.catalogue_size, gut.rows.tolist()) == ("gut", 3, [0, 2])
    assert gut.counts.tolist() == [3 * ONE, ONE]
    assert gut.aligned_bases.tolist() == [300 * ONE, 120 * ONE]
    assert gut.covered_bases.tolist() == [150, 120]
    assert gut.fate == {"input": 5, "trimmed": 5, "aligned": 4, "counted": 4}
    assert gut.identities.tolist() == [0] * 100 + [4]


def test_a_samples_dereplicated_reads(tmp_path):
    first = GENES["first"]
    catalogue, counts = tmp_path / "otus.fa", tmp_path / "gut.counts"
    catalogue.write_text(f">a\n{first[:100]}\n>b\n{first[50:150]}\n>c\n{GENES['third']}\n")
    exactly = AmpliconOptions(otu_identity=1.0)
    count_samples([STORED / "gut.uniques"], catalogue, [counts], exactly, Hardware("cpu"))
    gut = SampleCounts.load(counts)
    assert (gut.sample, gut.counts.tolist()) == ("gut", [2 * ONE, ONE, ONE])
    assert (gut.fate["input"], gut.fate["filtered"], gut.fate["counted"]) == (5, 5, 4)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("counts", [[3, 0], [0, 4], [1, 0]]),
        ("per_kilobase", [[15, 0], [0, 4 / 0.15], [1 / 0.12, 0]]),
        ("tpm", [[9e6 / 14, 0], [0, 1e6], [5e6 / 14, 0]]),
        ("depth", [[300 / 200, 0], [0, 440 / 150], [1, 0]]),
        ("covered", [[150 / 200, 0], [0, 110 / 150], [1, 0]]),
    ],
)
@pytest.mark.parametrize("release", [STORED, SECOND], ids=lambda folder: folder.name)
def test_a_table_in_sparse_parts(release, measure, expected, cpu):
    table = read_table(release / f"sparse/{measure}.tsv", cpu)
    assert [name.decode() for name in table.features.tolist()] == [*GENES]
    assert list(table.samples) == ["gut", "skin"]
    assert table.values == pytest.approx(np.array(expected), rel=1e-3)


def test_a_batchs_members(tmp_path):
    (tmp_path / "0001").mkdir()
    shutil.copy(STORED / "members.json", tmp_path / "0001")
    batches = plan_batches(tmp_path, ["new", "skin", "gut"], 32)
    assert batches == {"0001": ["gut", "skin"], "0002": ["new"]}


def test_the_records_of_a_run_and_of_a_network(cpu, tmp_path):
    (tmp_path / "network").mkdir()
    shutil.copy(STORED / "network.json", tmp_path / "network")
    shutil.copy(STORED / "run.json", tmp_path)
    write_report(tmp_path, cpu, table=STORED / "sparse/counts.tsv")
    page = (tmp_path / "report.html").read_text()
    assert "30 direct associations among 40 nodes" in page
    checksums = json.loads((STORED / "run.json").read_bytes())["inputs"].values()
    assert len(checksums) == 4 and all(checksum in page for checksum in checksums)


def test_receipts_keep_what_no_later_revision_changes(tmp_path):
    study = shutil.copytree(SECOND / "study", tmp_path / "study")
    words = ("--samples", "samples.tsv", "--genes", "genes.fa", "--until", "abundance")
    unchanged = {"cluster", "index", "align"}
    assert not unchanged & jobs_of(run(*words, "--", "-n", cwd=study)).keys()
    (study / "results/catalogue/catalogue.uc").write_text("damaged")
    assert unchanged & jobs_of(run(*words, "--", "-n", cwd=study)).keys() == {"cluster"}
    (log := study / "results/logs/align/0001.log").parent.mkdir(parents=True)
    log.write_text("geneloom: warning: the qualities in gut.fq look like Phred+64; if so, set\n")
    assert "align" in jobs_of(run(*words, "--", "-n", cwd=study))


def test_a_used_table_still_guards_its_numbers(cpu, tmp_path):
    history = shutil.copytree(SECOND / "used_tables", tmp_path / "used_tables")
    catalogue, ids, table = (tmp_path / name for name in ("otus.fa", "ids.tsv", "names.tsv"))
    table.write_text("id\tgenus\nOTU1\tBlautia\nOTU2\tDorea\n")

    def join(*names):
        catalogue.write_text("".join(f">OTU{n}\n{GENES[x]}\n" for n, x in enumerate(names, 1)))
        list_ids(catalogue, ids, cpu)
        join_table(table, ids, tmp_path / "joined.tsv", history, cpu)

    with pytest.raises(InputError, match="now stand for other sequences"):
        join("third", "first")
    join("first", "third")
    assert rows(tmp_path / "joined.tsv")[1:] == [["OTU1", "Blautia"], ["OTU2", "Dorea"]]
