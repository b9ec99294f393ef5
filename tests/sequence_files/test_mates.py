"""Which reads are mates, which are lone, and which failed the instrument's filter."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geneloom.errors import InputError
from geneloom.formats.fastx import lanes
from geneloom.formats.records import ABSENT, FAILED, Lane, Sample
from geneloom.reads.options import ReadOptions
from geneloom.reads.stream import again_if_mates_come_late, stream_samples
from sequence_files.plain import batches_in, fastq, marks_in, named, reads_in


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [
        (b"r/1 x", b"r/2 y", b"r"),
        (b"r/1", b"r/3", b"r"),
        (b"r 1:N:0", b"r\t2:N:0", b"r"),
        (b"SRR1.5.1", b"SRR1.5.2", b"SRR1.5"),
        (b"SRR1.1", b"SRR1.1", b"SRR1.1"),
        (b"M:7:100_1:N:0:ACGT", b"M:7:100_2:N:0:ACGT", b"M:7:100_1:N:0:ACGT"),
        (b"gut_R1_55", b"gut_R2_55", b"gut_R1_55"),
        (b"r5/1#ACGT", b"r5/2#ACGT", b"r5/1#ACGT"),
        (b"r5:1", b"r5:2", b"r5:1"),
        (b"1_r5", b"2_r5", b"1_r5"),
        (b"gut_1.5/1", b"gut_2.5/2", b"gut_1.5"),
        (b"r1", b"r2", None),
        (b"SRR1.2", b"SRR1.3", None),
        (b"SRR1.11", b"SRR1.12", None),
        (b"SRR7281051.5", b"SRR7281052.5", None),
        (b"gut_R1_55", b"gut_R2_56", None),
        (b"r/1", b"s/2", None),
        (b"r", b"rr", None),
    ],
)
def test_mates_names(cpu, write, first, second, name):
    paths = write(named(first), "1"), write(named(second), "2")
    if name:
        assert [read[0] for read in reads_in(cpu, *paths)] == [name, name]
    else:
        with pytest.raises(InputError, match=r"2, record 1 .*out of step"):
            reads_in(cpu, *paths)


def test_numbered_reads_that_are_one_out_of_step_are_refused(cpu, write):
    paths = write(named(b"s:1", b"s:2"), "1"), write(named(b"s:2", b"s:3"), "2")
    with pytest.raises(InputError, match="out of step"):
        reads_in(cpu, *paths)


@pytest.mark.parametrize(
    ("names", "paired"),
    [
        (b"a/1 a/2 b/1 b/2", True),
        (b"a a b b", True),
        (b"a a", True),
        (b"a/1 b/1 b/2 c/2 d/1 d/2", True),
        (b"a b c d", False),
        (b"a", False),
        (b"r r r r", False),
        (b"r r r", False),
        (b"SRR1.1 SRR1.2", False),
        (b"SRR1.1 SRR1.2 SRR1.3", False),
        (b"SRR1.1 SRR1.2 SRR1.3 SRR1.4", False),
        (b"a_1 a_2 a_3 b_1 b_2 b_3 c_1 c_2 c_3", False),
        (b"M:1:100 M:2:100 M:3:100 M:4:100", False),
        (b"SRR1.1.1 SRR1.1.2 SRR1.2.1 SRR1.2.2", True),
        (b"R1_7 R2_7 R1_8 R2_8", True),
    ],
)
def test_interleaved_pairs_are_known_by_their_names(cpu, write, names, paired):
    path = write(named(*names.split()))
    assert [reads.paired for reads in batches_in(cpu, path)] == [paired]
    assert [reads.paired for reads in batches_in(cpu, path, interleaved=False)] == [False]


@pytest.mark.parametrize("style", ["r{n}/{mate}", "SRR1.{n}", "SRR1.{n}.{mate}", "R{mate}_{n}"])
@given(st.lists(st.sampled_from([(1,), (2,), (1, 2)]), max_size=5), st.integers(0, 9))
def test_lone_reads_get_an_empty_mate(cpu, write, monkeypatch, style, odd, at):
    monkeypatch.setattr(lanes, "PIECE_READS", 6)
    fragments = [(1, 2)] * at + odd + [(1, 2)] * (9 - at)
    bases = [[b"A" * n + b"C" * mate for mate in mates] for n, mates in enumerate(fragments, 1)]
    records = [
        (style.format(n=n, mate=mate).encode(), letters, b"I" * len(letters))
        for n, mates in enumerate(fragments, 1)
        for mate, letters in zip(mates, bases[n - 1], strict=True)
    ]
    path = write(fastq(*records))
    expected = [letters for mates in bases for letters in [*mates, b""][:2]]
    assert [read[1] for read in reads_in(cpu, path, batch_reads=4)] == expected
    assert marks_in(cpu, path, batch_reads=4) == [0 if letters else ABSENT for letters in expected]


def test_a_fault_after_lone_reads_is_numbered_by_the_files_records(cpu, write):
    with pytest.raises(InputError, match=r"record 7 \('e'\)"):
        reads_in(cpu, write(named(*b"a a b c c d".split()) + b"@e\nAC\n+\nIII\n"))


def test_pairs_that_follow_single_reads_are_read_anew(cpu, write, caplog):
    pairs = (b"p%d" % (number // 2) for number in range(40))
    path = write(named(*(b"s%d" % number for number in range(300)), *pairs))
    samples, batches = [Sample("s", (Lane(path),))], []

    def read(samples):
        with closing(stream_samples(cpu, samples, ReadOptions())) as stream:
            batches[:] = [reads for _, reads in stream]

    with pytest.raises(InputError, match="20 later reads"):
        again_if_mates_come_late(read, samples, repeatable=False)
    again_if_mates_come_late(read, samples)
    assert batches[0].marks.tolist() == [0, ABSENT] * 300 + [0] * 40
    assert "300 of 320 fragments are lone" in caplog.text


def test_an_interleaved_file_needs_a_pair(cpu, write):
    with pytest.raises(InputError, match="no read in it is followed by its mate"):
        reads_in(cpu, write(named(b"s.1", b"s.2", b"s.3", b"s.4")), interleaved=True)


@pytest.mark.parametrize(
    ("header", "failed"),
    [
        (b"r 1:Y:0:ACGT", True),
        (b"r\t2:Y:18:1", True),
        (b"r_1:Y:0:ACGT", True),
        (b"SRR1.1 A:HYY:7 1:Y:0:AC length=4", True),
        (b"r 1:N:0:YYYY", False),
        (b"M:1:Y:1:1101 1:N:0:1", False),
        (b"r 1:Y", False),
    ],
)
def test_failed_reads_are_marked(cpu, write, caplog, header, failed):
    path = write(named(b"a", header, b"b"))
    assert marks_in(cpu, path, keep_failed=True) == [0, FAILED * failed, 0] and not caplog.text
    assert marks_in(cpu, path) == [0, FAILED * failed, 0]
    assert ("failed the instrument's filter" in caplog.text) == failed


def test_a_pair_fails_with_either_mate(device, write):
    first = write(named(b"a 1:Y:0:1", b"b 1:N:0:1", b"c 1:N:0:1"), "1")
    second = write(named(b"a 2:N:0:1", b"b 2:N:0:1", b"c 2:Y:0:1"), "2")
    assert marks_in(device, first, second, batch_reads=2) == [FAILED, FAILED, 0, 0, FAILED, FAILED]
