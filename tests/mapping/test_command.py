import resource
import shutil
import signal
import subprocess
import sys

import pytest

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.kernels import Hardware
from geneloom.mapping import Lane, MappingOptions, Outputs, Sample, align_files


def align(study, *words):
    main(["align", str(study.index), "--device", "cpu", *map(str, words)])


def table(path):
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return {name: {r[0]: float(r[i]) for r in rows} for i, name in enumerate(header) if i}


def tool(name, *words):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *map(str, words)], capture_output=True, text=True)


def test_counts_of_one_sample(study, tmp_path):
    align(study, *study.mates, "--counts", tmp_path / "x.tsv")
    assert table(tmp_path / "x.tsv") == {"gut": study.truth}


def test_sam_goes_to_standard_output(study, capfd):
    align(study, study.mates[0], "--sample", "my gut")
    lines = capfd.readouterr().out.splitlines()
    assert "@RG\tID:my gut\tSM:my gut\tPL:ILLUMINA" in lines
    assert [line.split("\t")[0] for line in lines[11:]] == [f"r{i}/1" for i in range(180)]


def test_a_sample_sheet(study, tmp_path):
    pytest.importorskip("h5py")
    sheet, empty = tmp_path / "sheet.csv", study.folder / "none_R1.fq"
    sheet.write_text("sample,fq1,fq2\n../01,{},{}\nNA,{},\n".format(*study.mates, empty))
    outputs = ("--out", tmp_path / "bam/{sample}.bam", "--counts", tmp_path / "x.tsv")
    align(study, "--samples", sheet, *outputs, "--tables", tmp_path / "tables")
    assert table(tmp_path / "x.tsv") == {"../01": study.truth, "NA": dict.fromkeys(study.truth, 0)}
    assert (tmp_path / "tables/counts.tsv").read_text() == (tmp_path / "x.tsv").read_text()
    assert sorted(path.name for path in (tmp_path / "bam").iterdir()) == ["%2E.%2F01.bam", "NA.bam"]


def test_sorted_bam_is_indexed_and_the_same_on_any_threads(study, tmp_path):
    pysam = pytest.importorskip("pysam")
    for threads in (1, 3):
        align(
            study,
            *study.mates,
            "--sort",
            "--threads",
            threads,
            "--out",
            tmp_path / f"{threads}.bam",
        )
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert files == {f"{n}.bam{e}": files[f"1.bam{e}"] for n in (1, 3) for e in ("", ".bai")}
    with pysam.AlignmentFile(tmp_path / "1.bam") as bam:
        assert bam.header["HD"]["SO"] == "coordinate"
        assert bam.count("a%2Cb") == 2 * study.truth["a,b"]


@pytest.fixture
def reference(study, tmp_path):
    (tmp_path / "genes.fa").write_text((study.folder / "genes.fa").read_text().replace(",", "%2C"))
    return tmp_path / "genes.fa"


@pytest.mark.parametrize("flags", [(), ("--eqx", "--end-to-end")])
def test_samtools_works_out_the_same_md_and_nm(study, reference, tmp_path, flags):
    align(study, *study.mates, *flags, "--out", tmp_path / "x.sam")
    done = tool("samtools", "calmd", "--no-PG", tmp_path / "x.sam", reference)
    assert (done.stderr, done.stdout) == ("", (tmp_path / "x.sam").read_text())


def test_picard_finds_no_fault(study, reference, tmp_path):
    align(study, *study.mates, "--sort", "--out", tmp_path / "x.bam")
    done = tool("PicardCommandLine", "ValidateSamFile", "-I", tmp_path / "x.bam", "-R", reference)
    assert "No errors found" in done.stdout.splitlines()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "either a sample's reads"),
        (("r.fq", "--out", "r.fq"), "would replace the input"),
        (("r.fq", "--out", "x", "--counts", "x"), "would replace the output"),
        (("r.fq", "--out", "t/tpm.tsv", "--tables", "t"), "would replace the output"),
        (("--samples", "depth.tsv", "--tables", "."), "would replace the input"),
        (("r.fq", "--out", "x.cram"), "SAM or BAM"),
        (("r.fq", "--counts", "."), "is a folder"),
        (("r.fq", "--counts", "x.tsv", "--memory-mb", 5), "aligning and counting needs 49 MB"),
        (("r.fq", "--out", "new/"), "is a folder"),
        (("r.fq", "--counts", "new/"), "is a folder"),
        (("r.fq", "--counts", "x.tsv.gz"), "plain text"),
        (("r.fq", "--counts", "-"), "plain text"),
        (("--samples", "two.tsv", "--counts", "two.tsv"), "would replace the input"),
        (("r.fq", "--sort"), "cannot be streamed"),
        (("--samples", "two.tsv", "--out", "x.bam"), "{sample}"),
        (("long.fq", "--out", "x.bam", "--counts", "x.tsv"), "1,000"),
        (("absent.fq", "--out", "x.bam", "--counts", "x.tsv"), "absent.fq"),
    ],
)
def test_refusals_leave_nothing(study, tmp_path, monkeypatch, capfd, words, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(study.mates[0], "r.fq")
    (tmp_path / "long.fq").write_text(f"@r\n{'A' * 1001}\n+\n{'I' * 1001}\n")
    (tmp_path / "two.tsv").write_text("sample\tfq1\na\tr.fq\nb\tlong.fq\n")
    with pytest.raises(SystemExit, match="1"):
        align(study, *words)
    assert message in capfd.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"r.fq", "long.fq", "two.tsv"}


def test_a_failed_write_leaves_nothing(study, tmp_path):
    align(study, *study.mates, "--out", tmp_path / "kernels-built.sam")
    out = tmp_path / "full/x.sam"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "geneloom",
            "align",
            "--device=cpu",
            study.index,
            *study.mates,
            "--out",
            out,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1] == f"geneloom: error: {out}: File too large"
    assert not list(out.parent.iterdir())


def test_between_pipes_it_ends_quietly_when_the_reader_does(study, tmp_path):
    (tmp_path / "r.fq").write_text(f"@r\n{'ACGT' * 25}\n+\n{'5' * 100}\n" * 5000)
    command = [sys.executable, "-um", "geneloom", "align", "--device=cpu", study.index, "-"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        (tmp_path / "r.fq").open() as reads,
        subprocess.Popen(command, stdin=reads, **pipes) as run,
    ):
        assert next(line for line in run.stdout if line[0] != "@").startswith("r\t4\t")
        run.stdout.close()
        assert "error" not in run.stderr.read().lower()
    assert run.returncode == 141


def test_samples_given_in_python(study, tmp_path):
    gut = Sample("gut", (Lane(*map(str, study.mates)),))
    rest = Outputs(counts=tmp_path / "x.tsv"), MappingOptions(), Hardware("cpu")
    for samples, message in (([], "no samples"), ([gut, gut], "2 samples are named 'gut'")):
        with pytest.raises(InputError, match=message):
            align_files(study.index, samples, *rest)
    align_files(study.index, [gut], *rest)
    assert table(tmp_path / "x.tsv") == {"gut": study.truth}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_even_while_the_reads_stall(study, tmp_path, signal_number):
    outputs = "--out", tmp_path / "x.bam", "--sort", "--counts", tmp_path / "x.tsv"
    command = sys.executable, "-m", "geneloom", "align", study.index, "-", *outputs
    with subprocess.Popen(
        [*map(str, command), "--device", "cpu", "--threads", "2"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(tmp_path.glob(".partial-*x.bam")):
            process.stdin.write(study.mates[0].read_bytes())
        process.send_signal(signal_number)
        assert process.wait(60) == 128 + signal_number
    assert not list(tmp_path.iterdir())
