import gzip
import subprocess
import sys

import pytest

from geneloom.errors import InputError
from geneloom.formats import delimited
from geneloom.formats.annotation_header import read_header, read_titles
from geneloom.formats.annotation_programs import PROGRAMS
from geneloom.formats.annotations import read_columns
from geneloom.formats.tables import text as table_text
from geneloom.labels.text import labels_in


@pytest.fixture
def read(tmp_path, cpu):
    """Gives the rows, each a name and its cells."""

    def read(text, known=(), titles=None):
        (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
        table = read_columns(tmp_path / "file", cpu, known, titles)
        assert read_titles(tmp_path / "file", known) == table.titles
        columns = (texts.tolist() for texts in (table.names, *table.columns.values()))
        return [[cell.decode() for cell in row] for row in zip(*columns, strict=True)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "gene\tbin\ng1\ta;b\n%3Dg2\tc;d\n",
        "\ufeffg1\ta;b\r\n=g2\tc;d",
        gzip.compress(b"g1\ta;b\n=g2\tc;d\n"),
        "# made by a binner\ng1,a;b\n=g2,c;d\n",
        "bin,gene\na;b,g1\nc;d,=g2\n",
        "a;b\tg1\nc;d\t=g2\n",
        "g1 flag=1 multi=2.0 len=300\ta;b\n=g2 flag=0 multi=9.5 len=900\tc;d\n",
        "@Version:0.9.0\n@SampleID:x\n\n@@SEQUENCEID\tBINID\ng1\ta;b\n=g2\tc;d\n",
        "## version 2\n#query\tbin\ng1\ta;b\n## 1 query\n#query\tbin\n=g2\tc;d\n",
        "Feature ID\tTaxon\n#q2:types\tcategorical\ng1\t\xa0a;b\n=g2\tc;d\n",
        '"","gene","bin"\n"1","g1","a;b"\n"2","=g2","c;d"\n',
    ],
    ids=range(11),
)
def test_no_header_and_no_order_of_columns_is_needed(read, text):
    assert read(text, {"g1", "=g2"}) == [["g1", "a;b"], ["=g2", "c;d"]]


def test_eggnog_mapper(read):
    text = (
        "## emapper-2.1.12\n## emapper.py -i a, b\n##\n#query\tscore\tDescription\tKEGG_ko\n"
        "g1\t30\t\"Open, 5' end\tko:K1,ko:K2\ng2\t31\t-\t-\n## 2 queries scanned\n"
    )
    assert read(text, {"g2"}, ["kegg_ko", 1]) == [
        ["g1", "ko:K1,ko:K2", "\"Open, 5' end"],
        ["g2", "", ""],
    ]
    assert read(text, titles=()) == [["g1"], ["g2"]]


def test_an_open_quote_in_the_first_row_does_not_make_commas_the_separator(read):
    rows = 'g1\t"an enzyme\tko:K1,ko:K2\ng2\t-\tko:K1,ko:K2\ng3\t-\tko:K1,ko:K2\n'
    found = read(f"#query\tDescription\tKEGG_ko\n{rows}", {"g1", "g2", "g3"}, ["KEGG_ko"])
    assert found == [[name, "ko:K1,ko:K2"] for name in ("g1", "g2", "g3")]


def test_gtdb_tk(read):
    text = "user_genome\tclassification\tani\nbin.1\td__B;s__Homo erectus\tN/A\n"
    assert read(text, {"bin.1"}) == [["bin.1", "d__B;s__Homo erectus", ""]]


def test_a_name_that_is_known_whole_keeps_its_spaces(read):
    assert read("E coli\t1\nE fergusonii\t2\n", {"E coli", "E"})[1][0] == "E fergusonii"


def test_no_break_spaces_in_labels_are_spaces(read):
    assert read("id\tbin\na\tE\xa0coli\nb\tà\n") == [["a", "E coli"], ["b", "à"]]


def test_a_header_alone_and_a_cell_of_two_lines(read):
    assert read("feature\tgroup\n") == []
    assert read('id,note\na,"one\ntwo"\nb,x\n') == [["a", "one\ntwo"], ["b", "x"]]


def test_rows_run_on_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "HEAD_BYTES", 16)
    monkeypatch.setattr(table_text, "BLOCK_BYTES", 50)
    rows = [[f"g{n}", "x" * (n % 3)] for n in range(60)]
    assert read("id\tlabel\n" + "".join(f"{a}\t{b or 'NA'}\n" for a, b in rows)) == rows


@pytest.mark.parametrize(
    ("text", "titles", "cause"),
    [
        ("id,bin\na,1\n,2", None, "line 3: the row has no name"),
        ("id,bin\na,1\nb,1,5\nc,2", None, "line 3: cell 3 has no title"),
        ("id,bin,bin\na,1,2", None, "two columns called 'bin'"),
        ("id,bins\na,1", ["bin"], "no column 'bin'. Is it 'bins'"),
        ("id,bins\na,1", [1], "too few columns"),
        ("a\nb\n", None, "two columns or more"),
    ],
)
def test_faults_name_their_cause(read, text, titles, cause):
    with pytest.raises(InputError, match=cause):
        read(text, titles=titles)


def test_what_is_checked_before_a_run_loads_no_array_library():
    modules = "annotation_header", "tables.options", "tables.parts"
    code = "".join(f"import geneloom.formats.{name}\n" for name in modules)
    assert subprocess.run([sys.executable, "-S", "-c", code]).returncode == 0


MD5 = "0123456789abcdef" * 2
IGC = "{}\t{}\t900\tLack 5'-end\tEUR\tunknown\tunknown\t{}\tCOG1\t0.1\t0.1\tx\tx\tEUR;CHN\n"
# Each file gives k1_1 the labels A1 and B2, and k1_2 none, in the first column unless one is named.
PROGRAM_FILES = [
    ("KofamScan", None, '#\tgene name\tKO\tthrshld\tscore\tE-value\t"KO definition"\n'
     '#\t---\t---\t---\t---\t---\t---\n*\tk1_1\tA1\t9\t20\t1e-9\t"x, y"\n'
     '\tk1_1\tC3\t9\t2\t0.1\t"z"\n*\tk1_1\tB2\t9\t20\t1e-9\t"z"\n\tk1_2\tC3\t\t2\t0.1\t"z"\n'),
    ("KofamScan", None, "# gene name   KO     thrshld  score   E-value KO definition\n"
     "#----------- ------ ------- ------ --------- ---------\n"
     "* k1_1        A1        9.00   20.0     1e-09 x, y [EC:1.1]\n"
     "  k1_2        C3           -    2.0       0.1 z\n"
     "* k1_1        B2        9.00   20.0     1e-09 z\n"),
    ("dbCAN", None, "HMM Profile\tProfile Length\tGene ID\nA1.hmm\t9\tk1_1\nB2.hmm\t9\tk1_1\n"),
    ("eggNOG-mapper 3", "PFAMs", "## v3\n#query\tseed_ortholog\ttax_ceiling\tPFAMs\n"
     "k1_1\t1.x\tBacteria\tA1_9_158,B2_200_310\nk1_2\t1.y\tBacteria\t-\n## 2 queries scanned\n"),
    ("DRAM", "ko_id", "\tfasta\tscaffold\tgene_position\tko_id\nbin.1_k1_1\tbin.1\tk1\t1\tA1,B2\n"
     "bin.1_k1_2\tbin.1\tk1\t2\t\n"),
    ("DRAM", "ko_id", "\tfasta\tscaffold\tgene_position\tko_id\nk1_1\tk1\tc\t1\tA1,B2\n"),
    ("Bakta", "DbXrefs", "# Annotated with Bakta\n#Sequence Id\tType\tLocus Tag\tDbXrefs\n"
     "k1\tcrispr\t\tC3\nk1\tcds\tk1_1\tA1, B2\nk1\tcds\tk1_2\t\n"),
    ("Prokka", None, "locus_tag\tftype\tgene\tEC_number\nk1_1\tCDS\tA1_2\t\n\trepeat_region\t\t\n"
     "k1_1\tCDS\tB2\t\n"),
    ("dbCAN", None, "Gene ID\tEC#\tHMMER\tDIAMOND\t#ofTools\nk1_1\t-\tA1(2-25)+B2(41-70)\tA1\t2\n"
     "k1_2\t-\tN\tA1\t1\n"),
    ("dbCAN", "EC#", "Gene ID\tEC#\tdbCAN_hmm\tDIAMOND\t#ofTools\nk1_1\tA1:2|-|B2:31\t-\t-\t1\n"),
    ("dbCAN", None, "GENE ID,Hmmer,Diamond,# Of Tools\nk1_1,A1(2-25)+B2(41-70),A1,2\n"),
    ("anvi'o", None, "gene_callers_id\tsource\taccession\tfunction\nk1_1\tCOG\tA1!!!B2\tx!!!y\n"),
    ("METEOR", None, "msp_name\tgene_id\tgene_name\tgene_category\nA1\t1\tk1_1\tcore\n"
     "B2\t1\tk1_1\taccessory\n"),
    ("CheckM", "Marker lineage", "[today] INFO: Reading\n------\n  Bin Id   Marker lineage   0\n"
     "------\n  k1_1     A1,B2            3  \n------\n"),
    ("InterProScan", "column 14", f"other\t{MD5}\t90\tPfam\tPF1\tx\t1\t80\t1E-9\tT\tday\n"
     f"k1_1\t{MD5}\t90\tPfam\tPF1\tx\t1\t80\t-\tT\tday\t-\t-\tA1(InterPro,PANTHER)|B2(InterPro)\n"),
    ("IGC", None, IGC.format(1, "x", "C3") + IGC.format(2, "k1_1", "A1;B2")
     + IGC.format(3, "k1_2", "unknown")),
    ("", None, "k9_9\tC3\nk1_1\tA1; B2\nk1_2\n"),
    ("", None, "bin\tlabel\nk1_1.fa\tA1\nk1_1.fna.gz\tB2\n"),
]  # fmt: skip


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("program", "title", "text"), PROGRAM_FILES, ids=[file[0] for file in PROGRAM_FILES]
)
def test_each_programs_file_gives_its_labels(read, tmp_path, program, title, text, line_end):
    genes = {"k1_1", "k1_2"}
    rows = read(text.replace("\n", line_end), genes, [title or 0])
    pairs = [(name, label) for name, cell in rows if name in genes for label in labels_in(cell)]
    assert pairs == [("k1_1", "A1"), ("k1_1", "B2")]
    assert read_header(tmp_path / "file").program.name == program


def test_every_program_has_an_example():
    others = {"MetaBAT", "KEGG Mapper"}
    assert {file[0] for file in PROGRAM_FILES} | others == {"", *(p.name for p in PROGRAMS)}


@pytest.mark.parametrize(
    "text",
    [
        "g1\tK00001\tK00002\ng2\n",
        "g2\r\n" * 300 + "g1\tK00001\r\ng1\tK00002\r\n",
        "g0\tK00003\n" * 300 + "g1\tK00001\tK00002",
        "* g1   K00001  9.00  20.0  1e-09 x\n  g2   K00003     -   2.0    0.1 y\n"
        "* g1   K00002  9.00  20.0      0 z\n",
        '*\tg1\tK00001\t9\t20\t0\t"x"\n\tg2\tK00003\t\t2\t1\t"y"\n*\tg1\tK00002\t9\t20\t0\t"z"\n',
    ],
    ids=["one line", "no early hit", "a late second hit", "detail", "detail-tsv"],
)
def test_kofamscans_forms_without_a_header(read, text):
    rows = read(text, {"g0", "g1", "g2"}, [0])
    pairs = [(name, label) for name, cell in rows if name != "g0" for label in labels_in(cell)]
    assert pairs == [("g1", "K00001"), ("g1", "K00002")]


@pytest.mark.parametrize(
    ("text", "zero"),
    [
        ("k1\t0\nk2\t3\n", ""),
        ("k1,0\nk2,3\n", "0"),
        ("contig_id\tcluster_id\nk1\t0\nk2\t3\n", "0"),
        ("k1\t0\nk2\t-1\n", "0"),
    ],
)
def test_0_is_no_bin_only_in_metabats_table(read, text, zero):
    assert read(text, {"k1", "k2"})[0] == ["k1", zero]


def test_a_genome_gets_the_ending_that_it_is_known_by(read):
    known = {"bin.1.fa", "max.2.fasta", "bin.3"}
    rows = read("bin.1\ta\nmax.2\tb\nbin.3.fa\tc\nbin.4\td\n", known)
    assert [name for name, _ in rows] == ["bin.1.fa", "max.2.fasta", "bin.3", "bin.4"]


def test_a_dash_among_signs_stays_and_accents_are_composed(read):
    text = "id\tstrand\tsite\na\t+\tcafe\u0301\nb\t-\t-\n"
    assert read(text) == [["a", "+", "caf\xe9"], ["b", "-", ""]]


@pytest.mark.parametrize(
    "cell",
    [
        *("endo-1,4-beta-xylanase", "N,N'-diacetylchitobiase", "alpha,alpha-trehalase"),
        *("2',3'-cyclic-nucleotide", "(2E,6E)-farnesyl", "Na+,K+-ATPase", "1,2,4-triol"),
        "N5,N10-methylenetetrahydromethanopterin",
        *("kinase; putative role", "Bacteria;SAR11", "Bacillota; Bacilli", "p__A1;c__B2"),
    ],
)
def test_names_and_lineages_are_one_label(cell):
    assert labels_in(cell) == [cell]


@pytest.mark.parametrize(
    "cell", ["Amylase;Cellulase", "Glycolysis; Citrate cycle", "penam;macrolide antibiotic"]
)
def test_semicolons_part_names_in_words(cell):
    assert labels_in(cell) == [label.strip() for label in cell.split(";")]


@pytest.mark.parametrize("mark", [",", ";", "; ", "!!!"])
@pytest.mark.parametrize(
    "labels", [["GH9", "GH14"], ["abcA", "abcB"], ["ADH_N", "2-Hacid_dh"], ["1.1.1.1", "2.-.-.-"]]
)
def test_lists_are_parted(mark, labels):
    assert labels_in(mark.join(labels)) == labels
