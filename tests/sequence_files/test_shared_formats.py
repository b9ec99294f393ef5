"""The public collection of FASTA and FASTQ edge cases."""

import re
import subprocess
import sys

import pytest
from Bio.SeqIO.QualityIO import FastqGeneralIterator

from geneloom.errors import InputError
from sequence_files.plain import reads_in, sequences_in

FAULTS = {
    "bad_crc.fastq.gz": (1, "gzip data is damaged"),
    "no_trailer.fastq.gz": (11, "truncated"),
    "truncated.fastq.gz": (7, "truncated"),
    "protein.fasta": (1, "protein"),
    "error_diff_ids.fastq": (3, "names another read"),
    "error_double_qual.fastq": (4, "must start with '@'"),
    "error_double_seq.fastq": (4, "missing before the next header"),
    "error_long_qual.fastq": (4, "25 bases, but .* 26"),
    "error_short_qual.fastq": (3, "25 bases, but .* 24"),
    "error_no_qual.fastq": (1, "one quality for each base"),
    "error_spaces.fastq": (1, "' ' in the sequence"),
    "error_tabs.fastq": (1, r"'\\t' in the sequence"),
    **{
        f"error_qual_{kind}.fastq": (record, "is no quality")
        for kind, record in zip(
            ("del", "escape", "null", "space", "tab", "unit_sep", "vtab"),
            (4, 5, 1, 4, 5, 3, 1),
            strict=True,
        )
    },
    **{
        f"error_trunc_{place}.fastq": (5, "truncated")
        for place in ("at_plus", "at_qual", "at_seq", "in_plus", "in_qual", "in_seq", "in_title")
    },
}
PAIR_FAULTS = {
    "mates_out_of_step": r"step\.2\.fastq, record 3 .*out of step",
    "mates_unequal": r"unequal\.1\.fastq, record 4 .*ends after 3 records",
}


@pytest.fixture
def formats(shared):
    return shared / "data/formats"


def test_valid_files_have_the_stated_counts(formats, device, cpu):
    rows = [line.split("\t") for line in (formats / "valid.tsv").read_text().splitlines()[1:]]
    assert {row[0] for row in rows} == {path.name for path in (formats / "valid").iterdir()}
    for name, records, letters in rows:
        path = formats / "valid" / name
        expected = int(records), int(letters) - 18 * (name == "gapped.fasta")
        reads = reads_in(device, path, batch_reads=2)
        assert (len(reads), sum(len(bases) for _, bases, _ in reads)) == expected, name
        assert [bases for _, bases in sequences_in(cpu, path)] == [read[1] for read in reads], name


def test_valid_fastq_is_read_as_biopython_reads_it(formats, cpu):
    for path in (formats / "valid").glob("*.fastq"):
        with path.open() as file:
            records = [[field.encode() for field in read] for read in FastqGeneralIterator(file)]
        expected = [(title.split()[0], bases, quality) for title, bases, quality in records]
        assert reads_in(cpu, path, interleaved=False) == expected, path.name


def test_phred64_becomes_phred33(formats, cpu):
    stem = formats / "valid/illumina_full_range"
    old, new = (
        stem.with_name(f"{stem.name}_{end}.fastq") for end in ("original_illumina", "as_sanger")
    )
    assert reads_in(cpu, old, phred64=True) == reads_in(cpu, new)
    solexa = reads_in(cpu, formats / "valid/solexa_full_range_original_solexa.fastq", phred64=True)
    assert solexa[0][2] == b"!" * 5 + bytes(range(33, 96))
    with pytest.raises(InputError, match="no-phred64"):
        reads_in(cpu, new, phred64=True)


def test_every_invalid_file_has_a_case(formats):
    pairs = {f"{stem}.{mate}.fastq" for stem in PAIR_FAULTS for mate in (1, 2)}
    names = {path.name for path in (formats / "invalid").iterdir()}
    assert names == {*FAULTS, *pairs, "duplicate_ids.fasta"}


@pytest.mark.parametrize("name", FAULTS)
def test_invalid_file_is_refused_by_record_and_cause(formats, cpu, name):
    path, (record, cause) = formats / "invalid" / name, FAULTS[name]
    message = rf"^{re.escape(str(path))}, record {record}\b.*{cause}"
    for batch_reads in (2, 1000):
        with pytest.raises(InputError, match=message):
            reads_in(cpu, path, batch_reads=batch_reads)
    with pytest.raises(InputError, match=message):
        sequences_in(cpu, path)


@pytest.mark.parametrize("stem", PAIR_FAULTS)
def test_mates_must_keep_step(formats, device, stem):
    paths = [formats / f"invalid/{stem}.{mate}.fastq" for mate in (1, 2)]
    for batch_reads in (2, 1000):
        with pytest.raises(InputError, match=PAIR_FAULTS[stem]):
            reads_in(device, *paths, batch_reads=batch_reads)


def test_command_stops_with_one_line_and_no_output(formats, tmp_path):
    path = formats / "invalid/duplicate_ids.fasta"
    command = [sys.executable, "-m", "geneloom", "cluster", path, "--out", tmp_path / "out"]
    done = subprocess.run([*command, "--device", "cpu"], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert f"{path}, record 4 ('alpha'): duplicate id: record 1" in done.stderr
    assert not list(tmp_path.iterdir())
