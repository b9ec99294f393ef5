import gzip
import lzma

import numpy as np
import pytest

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.genomes.dereplicate import dereplicate_files
from geneloom.genomes.inputs import genome_files
from geneloom.genomes.options import DereplicateOptions
from geneloom.genomes.quality import read_quality
from geneloom.genomes.sketch import sketch_files
from geneloom.kernels import Hardware
from genomes.oracle import binned, fasta, mutated, random_text


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()[1:]]


def clusters(out):
    return {genome: chosen for genome, chosen, *_ in rows(out / "clusters.tsv")}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def texts():
    """Three bins of one species, of which the last has a relative's contig; and that relative."""
    rng = np.random.default_rng(1)
    root = random_text(rng, 60_000)
    relative = mutated(rng, root, 0.09)
    return {
        "a.1.fa": fasta([root]),
        "a.2.fa": fasta(binned(rng, mutated(rng, root, 0.02), 0.7)),
        "a.3.fna": fasta([*binned(rng, root, 1), relative[:5000]]),
        "b.1.fasta.gz": gzip.compress(fasta([relative])),
    }


@pytest.fixture
def bins(tmp_path, texts):
    return write(tmp_path / "bins", texts)


@pytest.fixture
def run(tmp_path):
    def run(genomes, out="out", **keywords):
        dereplicate_files(genomes, tmp_path / out, None, Hardware("cpu", 1), **keywords)
        return tmp_path / out

    return run


def test_the_command_takes_the_largest_or_else_the_best(bins, texts, tmp_path):
    out = tmp_path / "out"
    command = ["dereplicate", str(bins), "--out", str(out), "--device", "cpu"]
    main(command)
    assert clusters(out) == {"a.3": "a.3", "a.1": "a.3", "a.2": "a.3", "b.1": "b.1"}
    table = "Name\tCompleteness\tContamination\na.1\t98\t0\na.2\t70\t0\na.3\t100\t8\nb.1\t99\t0\n"
    main([*command, "--quality", str(write(tmp_path, {"q.tsv": table.encode()}) / "q.tsv")])
    assert [*clusters(out).items()] == [("b.1", "b.1"), *((f"a.{n}", "a.1") for n in "123")]
    ani, fraction = map(float, rows(out / "clusters.tsv")[2][2:])
    assert (ani, fraction) == (pytest.approx(0.98, abs=0.005), pytest.approx(1, abs=0.05))
    assert rows(out / "representatives.tsv")[1] == [
        *("a.1", "3", "60000", "60000", "98", "0", "representatives/a.1.fa")
    ]
    copies = {path.name: text for path, text in contents(out / "representatives").items()}
    assert copies == {name: texts[name] for name in ("a.1.fa", "b.1.fasta.gz")}


def test_devices_and_the_order_of_files_give_the_same_bytes(bins, run, hardware, tmp_path):
    dereplicate_files(sorted(bins.iterdir())[::-1], tmp_path / "other", None, hardware)
    assert rows(tmp_path / "other/clusters.tsv") == rows(run(bins) / "clusters.tsv")


def test_ani_may_be_a_percentage():
    assert DereplicateOptions(ani=99).ani == 0.99
    with pytest.raises(InputError, match="ani must be from"):
        DereplicateOptions(ani=0.5)


@pytest.mark.parametrize("out", ["out", "next"])
def test_genomes_are_added_to_earlier_representatives(bins, run, out):
    first = run([bins / "a.2.fa", bins / "a.1.fa"])
    (bins / "a.2.fa").unlink()
    after = run(bins, out, add_to=first)
    assert clusters(after) == {"a.1": "a.1", "a.2": "a.1", "a.3": "a.1", "b.1": "b.1"}
    assert len(contents(after / "representatives")) == 2
    write(bins, {"a.1.fa": b">other\nACGT\n"})
    with pytest.raises(InputError, match="name of the earlier representative"):
        run(bins, out, add_to=after)


def test_all_genomes_of_a_plain_folder_stay(bins, texts, run, tmp_path):
    new = write(tmp_path / "new", {"c.fa": texts["a.2.fa"]})
    assert clusters(run(new, add_to=bins)) == {n: n for n in ("a.1", "a.2", "a.3", "b.1")} | {
        "c": "a.2"
    }


def test_files_of_the_user_are_never_replaced(bins, run, tmp_path):
    out = run(bins)
    before = contents(out)
    with pytest.raises(InputError, match="lies in the output"):
        run(out / "representatives")
    assert contents(out) == before
    write(tmp_path, {"own/representatives/a.3.fna": b"mine"})
    with pytest.raises(InputError, match="in the way"):
        run(bins, "own")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad.fa is empty"),
        (b">only a header\n", "bad.fa holds no sequence"),
        (gzip.compress(b""), "bad.fa holds no sequence"),
        (b">p\nMKLLEFQ*\n", r"bad.fa, record 1"),
        (b"<html>", "bad.fa is a web page"),
        (gzip.compress(b">c\n" + b"ACGT" * 99)[:-9], "bad.fa.*truncated"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(bins, run, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        run(write(bins, {"bad.fa": content}))
    assert not (tmp_path / "out").exists()


def test_a_failed_copy_leaves_the_earlier_results(bins, run, monkeypatch):
    before = contents(run(bins / "a.2.fa"))

    def copy(source, to):
        to.write_bytes(b">half")
        if source.name.startswith("b"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copyfile", copy)
    with pytest.raises(OSError, match="No space"):
        run(bins)
    assert contents(bins.with_name("out")) == before


def test_spellings_of_a_genome_have_one_sketch(cpu, tmp_path):
    text = random_text(np.random.default_rng(0), 3000)
    lines = [text[at : at + 60] for at in range(0, 3000, 60)]
    origin = "".join(f"{60 * at + 1:9} {line.lower()}\n" for at, line in enumerate(lines))
    files = {
        "plain.fa": fasta([text]),
        "windows.fa": "\r\n".join(["\ufeff>c", *lines]).encode(),
        "small.fa.xz": lzma.compress("\n".join(["", ">c", *lines, ""]).lower().encode()),
        "aligned.fa": "\n".join([">c", ";note", *(f"{line}- " for line in lines)]).encode(),
        "flat.gbk": f"LOCUS       c 3000 bp DNA\nORIGIN\n{origin}//\n".encode(),
    }
    found = sketch_files(cpu, [write(tmp_path, files) / name for name in files])
    seeds = [found.seeds[at : at + n] for at, n in zip(found.starts, found.counts, strict=True)]
    assert len(seeds[0]) > 10 and all(np.array_equal(own, seeds[0]) for own in seeds)


def test_folders_as_binners_leave_them(tmp_path):
    names = ["s1/bin.1.fa", "s2/bin.1.fa", "s2/bin.unbinned.fa", "s2/._bin.1.fa", "s2/bin.1.faa"]
    write(tmp_path, dict.fromkeys([*names, "out/representatives/x.fa"], b">c\nA\n"))
    assert [*genome_files(tmp_path, [tmp_path / "out"])] == ["s1_bin.1", "s2_bin.1"]
    assert [*genome_files(tmp_path / "s2")] == ["bin.1"]
    with pytest.raises(InputError, match=r"are both the genome 'bin\.1'"):
        genome_files(write(tmp_path / "s1", {"bin.1.fna.gz": b"x"}))
    with pytest.raises(InputError, match="holds no genome"):
        genome_files(write(tmp_path / "none", {"notes.txt": b"x"}))


def test_an_assembly_beside_its_folder_of_bins_is_refused(tmp_path):
    write(tmp_path, dict.fromkeys(["s1/contigs.fa", "s1/bins/1.fa", "s1/bins/2.fa"], b">c\nA\n"))
    with pytest.raises(InputError, match=r"contigs\.fa may be an assembly"):
        genome_files(tmp_path)
    assert [*genome_files(tmp_path / "s1/bins")] == ["1", "2"]


def test_each_genome_is_taken_in_one_form(tmp_path, caplog):
    prokka, ncbi = ["a.fna", "a.fsa", "a.gbk"], ["GCF_1_genomic.fna", "genomic.gbff", "rna.fna"]
    names = [*prokka, *ncbi, "b.gbff.gz", "b.embl", "c.fsa", "rejected/d.fa"]
    write(tmp_path, dict.fromkeys(names, b"x") | {"bin.unbinned.fna": b""})
    found = [path.name for path in genome_files(tmp_path).values()]
    assert found == ["GCF_1_genomic.fna", "a.fna", "b.gbff.gz", "c.fsa"]
    assert "1 folders in it were not searched" in caplog.text
    assert [*genome_files(tmp_path.glob("*.fna"))] == ["GCF_1_genomic", "a"]


CHECKM = """\
[2024-01-01 10:00:00] INFO: Reading HMM info from file.
--------------------------------------------------------------------------------------------
  Bin Id       Marker lineage      # genomes   0    1    Completeness   Contamination
--------------------------------------------------------------------------------------------
  bin.1    k__Bacteria (UID203)       5449     0   104      98.50            1.25
  bin.2        root (UID1)            5656    56    0       40.00            0.00
--------------------------------------------------------------------------------------------
"""


@pytest.mark.parametrize(
    "text",
    [
        CHECKM,
        "Bin Id\tLineage\tCompleteness\tContamination\nbin.1\tk\t98.5\t1.25\nbin.2\tr\t40\t0\n",
        "genome,completeness,contamination\r\nbin.1.fa,98.5,1.25\r\nbin.2.fa,40,0\r\nx.fa,1,1\r\n",
        "Name;Completeness;Contamination\nbin.1;98,5;1,25\nbin.2;40;0\n",
        "Name\tCompleteness_General\tContamination\tCompleteness_Specific\t"
        "Completeness_Model_Used\nbin.1\t90\t1.25\t98.5\tNeural Network (Specific Model)\n"
        "bin.2\t40\t0\t50\tGradient Boost (General Model)\n",
        "Name\tCompleteness_Specific\tContamination\nbin.1\t98.5\t1.25\nbin.2\t40\t0\n",
    ],
    ids=["CheckM's log", "its table", "dRep's", "a spreadsheet's", "all models", "one model"],
)
def test_quality_as_it_comes(cpu, tmp_path, caplog, text):
    (tmp_path / "q").write_text(text)
    found = read_quality(tmp_path / "q", cpu, ["bin.1", "bin.2", "bin.3"])
    assert found == {"bin.1": (98.5, 1.25), "bin.2": (40, 0)}
    assert "no estimates for 1 of 3 genomes, such as 'bin.3'" in caplog.text
    with pytest.raises(InputError, match="none of the genomes, such as 'other'"):
        read_quality(tmp_path / "q", cpu, ["other"])
