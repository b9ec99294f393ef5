"""Each program's table holds the same three features in the same two samples."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest

from geneloom.errors import InputError
from geneloom.formats import archives
from geneloom.formats.tables import read_table
from geneloom.formats.tables.layouts import BY_NAME
from geneloom.formats.tables.options import TableOptions

VALUES = [[4, 0], [7, 2], [0, 9]]
A, B, C = "ACGT" * 10, "GGCA" * 10, "TTAC" * 10
SPECIES = ["k__K|g__G|s__a", "k__K|g__G|s__b", "k__K|g__H|s__c"]
CLADES = """
UNCLASSIFIED -1 5 5
k__K 2 11 11
k__K|g__G 2|3 11 2
k__K|g__G|s__a 2|3|4 4 0
k__K|g__G|s__a|t__SGB1 2|3|4| 4 0
k__K|g__G|s__b 2|3|5 7 2
k__K|g__H 2|6 0 9
k__K|g__H|s__c 2|6|7 0 9"""
KRAKEN = """
#perc tot_all tot_lvl S1_all S1_lvl S2_all S2_lvl lvl_type taxid name
8.3 2 2 1 1 1 1 U 0 unclassified
91.7 22 0 11 0 11 0 R 1 root
91.7 22 0 11 0 11 0 G 10 ~~G
16.7 4 1 4 1 0 0 S 11 ~~~~a
12.5 3 3 3 3 0 0 S1 14 ~~~~~~a~K12
37.5 9 9 7 7 2 2 S 12 ~~~~b
37.5 9 9 0 0 9 9 S 13 ~~~~c"""
HUMANN = """
#~Gene~Family S1_Abundance-RPKs S2_Abundance-RPKs
UNMAPPED 9.5 9.5
UniRef90_unknown 3 3
UniRef90_unknown|g__G.s__x 3 3
a 4 0
a|g__G.s__x 3 0
a|unclassified 1 0
b 7 2
c 0 9"""
SHARED = """
label Group numOtus a b c
0.03 S1 3 4 7 0
0.03 S2 3 0 2 9
0.05 S1 2 11 0
0.05 S2 2 2 9"""
COVERM = """
Genome S1~Relative~Abundance~(%) S1~Trimmed~Mean S1~Mean S2~Relative~Abundance~(%) S2~Trimmed~Mean S2~Mean
unmapped 45.5 NA NA 45.5 NA NA
a 20.5 3 4 0 0 0
b 34 6 7 10 1 2
c 0 0 0 44.5 8 9"""  # noqa: E501
BARPLOT = """
index d__D;g__a d__D;g__b Unassigned;__ d__D;__ site year
S1 4 7 1 0 gut 2008
S2 0 2 1 9 skin 2009"""
DIRECT = """
taxonomy_id name rank lineage S1 S2
0 ^ ^ ^ 5 5
1 a genus Bacteria;a 4 0
2 b species Bacteria;a;b 7 2
3 c strain Bacteria;a;b;c 0 9"""
PCL = "ID S1 S2\nAge 30 41\nDiet vegan NA\na 4 0\nb 7 2\nc 0 9"

# The layout, the table (a space parts cells, "~" is a space, "^" is nothing), and its features.
TABLES = [
    ("mothur-shared", SHARED, "abc"),
    ("mothur-shared", "label Group numASVs a b c\nASV S1 3 4 7 0 ^\nASV S2 3 0 2 9 ^", "abc"),
    ("mothur-count", "Representative_Sequence total S1 S2\na 4 4 0\nb 9 7 2\nc 9 0 9", "abc"),
    ("mothur-count", "#Compressed~Format:~groupIndex,abundance.\n#2,S1 5,S2 ^\n"
     "Representative_Sequence total S1 S2\na 4 2,4\nb 9 5,2 2,7\nc 9 5,9", "abc"),
    ("mothur-taxonomy", "taxlevel rankID taxon daughterlevels total S1 S2\n0 0 Root 1 22 11 11\n"
     "1 0.1 D 3 22 11 11\n2 0.1.1 a 0 4 4 0\n2 0.1.2 x 0 9 7 2\n2 0.1.3 x 0 9 0 9\n"
     "2 0.2.1 unknown_unclassified 0 2 1 1",
     ["a", "x (0.1.2)", "x (0.1.3)"]),
    ("featurecounts", "#~Program:featureCounts\nGeneid Chr Start End Strand Length S1 S2\n"
     "a 1 1 9 + 9 4 0\nb 1 1;20 9;29 +;+ 19 7 2\nc 2 1 9 - 9 0 9", "abc"),
    ("metabat", "contigName contigLen totalAvgDepth S1.bam S1.bam-var S2.bam S2.bam-var\n"
     "a~flag=1 900 4 4 1 0 0\nb~flag=0 800 9 7 3 2 1\nc 700 9 0 0 9 5", "abc"),
    ("bracken", "name taxonomy_id taxonomy_lvl S1_num S1_frac S2_num S2_frac\n"
     "a 1 S 4 0.36364 0 0\nb 2 S 7 0.63636 2 0.18182\nc 3 S 0 0 9 0.81818", "abc"),
    ("kraken", "#Number~of~Samples:~2\n" + "#S1 reports/one.txt\n" * 300 + KRAKEN.strip(), "abc"),
    ("long", "Sample Genome Relative~Abundance~(%) Mean\nS1 unmapped 5 NA\nS1 a 30 4\nS1 b 65 7\n"
     "S1 c 0 0\nS2 c 80 9\nS2 b 20 2", "abc"),
    ("long", "OTU Sample Abundance site day Family Genus\n1 a S1 4 gut 1 F G\n2 b S1 7 gut 1 F G\n"
     "3 b S2 2 skin 5 F G\n4 c S2 9 skin 5 F H", "abc"),
    ("long", "feature sample_id x\na S1 4\nb S1 7\nb S2 2\nc S2 9", "abc"),
    ("coverm", COVERM, "abc"),
    ("coverm", "Contig S1.Length S1.Read.Count S2.Length S2.Read.Count\n"
     "a 90 4 90 0\nb 80 7 80 2\nc 70 0 70 9", "abc"),
    ("humann", HUMANN, "abc"),
    ("humann", HUMANN.replace("#~Gene~Family", "KO").replace("_Abundance-RPKs", ""), "abc"),
    ("humann", "id S1 S2\na|g__G 4 0\nb 7 2\nc|g__H 0 9", ["a|g__G", "b", "c|g__H"]),
    ("metaphlan", "#mpa_v30\nclade_name NCBI_tax_id S1 S2" + CLADES, SPECIES),
    ("metaphlan", "ID taxid S1 S2\n#SampleID x Metaphlan2_Analysis Metaphlan2_Analysis" + CLADES,
     SPECIES),
    ("metaphlan", "#Classification taxid S1 S2" + CLADES.replace("k__", "d__"),
     [name.replace("k__", "d__") for name in SPECIES]),
    ("qiime-collapsed", "taxon taxid S1 S2" + CLADES.replace("|", ";"),
     [name.replace("|", ";") for name in SPECIES]),
    ("qiime-collapsed", "#OTU~ID S1 S2\nd__D 4 0\nUnassigned;__ 1 1\nd__D;p__P 7 2\nd__D;p__Q 0 9",
     ["d__D", "d__D;p__P", "d__D;p__Q"]),
    ("emu", "species genus S1 S1-threshold-0.0001 S2 S2-threshold-0.0001\n"
     "a G 4 4 ^ ^\nb G 7 7 2 ^\nc H ^ ^ 9 9\n^ ^ 1 1 1 1", "abc"),
    ("emu", "tax_id species genus clade S1 S2\n1 a G ^ 4 ^\n2 b G ^ 7 2\n3 c H ^ ^ 9\n"
     "unmapped ^ ^ ^ 1 1\nmapped_unclassified ^ ^ ^ 1 ^", "123"),
    ("emu", "species S1 S2\na 4.0 ^\nb 7.0 2.0\nc ^ 9.0", "abc"),
    ("ranked", "name rank S1 S2\nG genus 11 11\na species 4 0\nb species 7 2\nc species 0 9",
     "abc"),
    ("taxpasta", "taxonomy_id name rank S1 S2\n9 G genus 11 11\n1 a species 4 0\n2 b species 7 2\n"
     "3 c species 0 9", "abc"),
    ("taxpasta", DIRECT, "abc"),
    ("taxpasta", "taxonomy_id S1 S2\n0 5 5\n1 4 0\n2 7 2\n3 0 9", "123"),
    ("taxpasta-long", "taxonomy_id count sample\n0 5 S1\n1 4 S1\n2 7 S1\n2 2 S2\n3 9 S2",
     "123"),
    ("kaiju", "file percent reads taxon_id taxon_name\nS1 20 4 1 a\nS1 35 7 2 x\n"
     "S1 5 1 9 Viruses\nS1 5 1 NA cannot~be~assigned~to~a~(non-viral)~genus\n"
     "S1 35 7 NA unclassified\nS2 10 2 2 x\nS2 90 9 3 x", ["a", "x (2)", "x (3)"]),
    ("sylph", "Sample_file Genome_file Taxonomic_abundance Adjusted_ANI Eff_lambda Contig_name\n"
     "S1 a 4 99 HIGH k1\nS1 b 7 98 0.3 k2\nS2 b 2 98 0.1 k2\nS2 c 9 97 HIGH k3", "abc"),
    ("singlem", "sample coverage taxonomy\nS1 4 Root;~d__D\nS1 7 Root;~d__D;~p__P\n"
     "S2 2 Root;~d__D;~p__P\nS2 9 Root;~d__E", ["Root; d__D", "Root; d__D; p__P", "Root; d__E"]),
    ("picrust2", "sample function taxon taxon_abun taxon_function_abun\nS1 a x 1 1\nS1 a y 3 3\n"
     "S1 b x 1 7\nS2 b x 1 2\nS2 c y 3 9", "abc"),
    ("picrust2-wide", "function sequence S1 S2\na x 1 0\na y 3 0\nb x 7 2\nc y 0 9", "abc"),
    ("squeezemeta", "#~Created~by\nORF~ID Length~NT Tax TPM~S1 TPM~S2 Coverage~S1 Coverage~S2 "
     "Raw~read~count~S1 Raw~read~count~S2 Hits\na 90 x 1 0 1 0 4 0 1\nb 90 ^ 2 1 2 1 7 2 1\n"
     "c 90 y 0 3 0 3 0 9 1", "abc"),
    ("motus", "#~motus~version\n#consensus_taxonomy NCBI_tax_id S1 S2\na 1 4 0\nb NA 7 2\nc 3 0 9\n"
     "-1 NA 5 5", "abc"),
    ("motus", "#tool_version=4 database_version=4 a=1 b=2\nmOTU Taxonomy S1 S2\na x 4 0\nb y 7 2\n"
     "c z 0 9\nmOTUv4.0_unassigned d__ 5 5", "abc"),
    ("coverm", "Contig S1~Strobealign~aemb S2~Strobealign~aemb\na 4 0\nb 7 2\nc 0 9", "abc"),
    ("qiime-barplot", BARPLOT, ["d__D;g__a", "d__D;g__b", "d__D;__"]),
    ("qiime-barplot", f"sample k__K k__K|g__G k__K|g__H {' '.join(SPECIES)}\n"
     "S1 11 11 0 4 7 0\nS2 11 2 9 0 2 9", SPECIES),
    ("dada2", f"{A} {B} {C}\nS1 4 7 0\nS2 0 2 9", [A, B, C]),
    ("dada2", f"^ sample {A} {B} {C} depth\n1 S1 4 7 0 11\n2 S2 0 2 9 11", [A, B, C]),
    ("otus-in-columns", "id pH ASV1 ASV2 ASV3\nS1 7.5 4 7 0\nS2 6 0 2 9", ["ASV1", "ASV2", "ASV3"]),
    ("htseq", "^ S1 S2\na 4 0\nb 7 2\nc 0 9\n__no_feature 5 5\n__too_low_aQual 1 0", "abc"),
    ("general", "feature S1 S2\nTotal 12 12\na 4 0\nb 7 2\nc 0 9\nUnassigned 1 1", "abc"),
    ("general", "S1 S2 Mean total_reads Taxon\n4 0 2 4 a\n7 2 4.5 9 b\n0 9 4.5 9 c", "abc"),
    ("metabat", "S1.bam S1.bam-var S2.bam contigLen S2.bam-var contigName\n"
     "4 1 0 90 0 a\n7 3 2 90 1 b\n0 0 9 90 5 c", "abc"),
    ("coverm", "^ S1~Mean S2~Mean\n1 4 0\n2 7 2\n3 0 9", "123"),
    ("mothur-shared", "^ label Group numOtus a b c\n1 0.03 S1 3 4 7 0\n2 0.03 S2 3 0 2 9", "abc"),
    ("qiime-barplot", "index D;a D;b D;c day\nS1 4 7 0 1\nS2 0 2 9 2", ["D;a", "D;b", "D;c"]),
    ("metaphlan", "clade_name S1 S2\nD 11 11\nD|a 4 0\nD|b 7 2\nD|c 0 9", ["D|a", "D|b", "D|c"]),
    ("htseq", "^ ^ S1 S2\na x 4 0\nb y 7 2\nc z 0 9\n__no_feature ^ 5 5", "abc"),
    ("htseq", "^ ^ ^ S1 S2\na ^ x 4 0\nb y y 7 2\nc z z 0 9\n__no_feature ^ ^ 5 5", "abc"),
    ("metaphlan", "id S1 S2\np__P 11 11\np__P|s__a 4 0\np__P|g__G 7 11\np__P|g__G|s__b 7 2\n"
     "p__P|g__G|s__c 0 9", ["p__P|s__a", "p__P|g__G|s__b", "p__P|g__G|s__c"]),
    ("kraken", KRAKEN.replace(" G 1", " R6 1").replace(" S 1", " R7 1").replace(" S1 1", " R8 1"),
     "abc"),
    ("qiime-collapsed", "id S1 S2\nd__D;p__P;c__C 4 0\nd__D;p__P 7 2\nd__D;p__Q;c__E 0 9",
     ["d__D;p__P;c__C", "d__D;p__P", "d__D;p__Q;c__E"]),
    ("qiime-barplot", "index d__a d__b d__c days__fed\nS1 4 7 0 1\nS2 0 2 9 2",
     ["d__a", "d__b", "d__c"]),
    ("long", "sample name taxonomy_id added_reads new_est_reads\nS1 a 1 1 4\nS1 b 2 1 7\n"
     "S2 b 2 1 2\nS2 c 3 1 9", "abc"),
    ("general", "ASV Genus Species S1 S2\na G NA 4 0\nb NA NA 7 2\nc H NA 0 9", "abc"),
    ("coverm", "gene S1.TPM S2.TPM S1.FPKM S2.FPKM\na 4 0 1 0\nb 7 2 2 1\nc 0 9 0 3", "abc"),
    ("taxpasta", "taxonomy_id name rank lineage S1 S2\n1 a genus a 4 0\n2 b species a;b 7 2\n"
     "3 c species a;c 0 9", "abc"),
    ("taxpasta-long", "taxonomy_id name count sample\n0 ^ 5 S1\n9 ^ 5 S1\n1 a 4 S1\n2 b 7 S1\n"
     "2 b 2 S2\n3 c 9 S2", "abc"),
    ("sylph", "Sample_file Genome_file Adjusted_ANI Eff_cov Containment_ind\nS1 a 99 4 1/2\n"
     "S1 b 99 7 1/2\nSample_file Genome_file Adjusted_ANI Eff_cov Containment_ind\n"
     "S2 b 98 2 1/2\nS2 c 97 9 1/2", "abc"),
    ("singlem-otus", "gene sample sequence num_hits coverage taxonomy\ng S1 a 4 9.5 Root\n"
     "g S1 b 7 9.5 Root\ng S2 b 2 1.5 Root\nh S2 c 9 9.5 Root", "abc"),
    ("picrust2", "Gene Sample OTU GeneCountPerGenome CountContributedByOTU\na S1 1 1 1\n"
     "a S1 2 1 3\nb S1 1 1 7\nb S2 1 1 2\nc S2 2 1 9", "abc"),
    ("picrust2-wide", "function description sequence S1 S2\na p x 1 0\na p y 3 0\nb q x 7 2\n"
     "c r y 0 9", "abc"),
    ("qiime-collapsed", "^ S1 S2\nk_K;p_a 4 0\nk_K;p_b 7 2\nk_K;p_c 0 9\nk_Unmapped;p_Unmapped 5 5"
     "\nk_No~CDS;p_No~CDS 1 1", ["k_K;p_a", "k_K;p_b", "k_K;p_c"]),
    ("general", "taxid gene S1 S2\n9 1 4 0\n9 2 7 2\n8 3 0 9", "123"),
    ("general", "X gene contig_length S1 S2\n1 a 90 4 0\n2 b 80 7 2\n3 c 70 0 9", "abc"),
]  # fmt: skip


def spelled(table, separator="\t"):
    lines = (line.split(" ") for line in table.strip().splitlines())
    quoted = ([f'"{c}"' if separator in c and c[0] != "#" else c for c in line] for line in lines)
    text = "".join(separator.join(line) + "\n" for line in quoted)
    return text.replace("~", " ").replace("^", "")


@pytest.fixture
def read(tmp_path, cpu):
    def read(table, **options):
        (tmp_path / "table").write_bytes(table if type(table) is bytes else spelled(table).encode())
        return read_table(tmp_path / "table", cpu, options=TableOptions(**options))

    return read


def names(table):
    return [name.decode() for name in table.features.tolist()]


def workbook(*sheets, merged=(), coloured=()):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cells in merged:
        sheet.merge_cells(cells)
    for cell in coloured:
        sheet[cell].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(file)
    return file.getvalue()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize("saved", ["as written", "as Windows CSV", "with its layout named"])
@pytest.mark.parametrize(("layout", "text", "features"), TABLES, ids=[t[0] for t in TABLES])
def test_every_layout_gives_the_features_by_the_samples(read, layout, text, features, saved):
    if saved == "as Windows CSV" and "Compressed" not in text:
        text = ("\ufeff" + spelled(text, ",")).replace("\n", "\r\n").encode()
    table = read(text, layout=layout if saved == "with its layout named" else "auto")
    assert table.reading.layout == layout
    assert (names(table), table.samples) == (list(features), ("S1", "S2"))
    assert table.values.tolist() == VALUES


def test_every_layout_has_an_example():
    assert {table[0] for table in TABLES} | {"flashweave", "pcl", "plain"} == set(BY_NAME)


@pytest.mark.parametrize(
    ("text", "options", "features", "values"),
    [
        (COVERM, {"measure": "Trimmed Mean"}, "abc", [[3, 0], [6, 1], [0, 8]]),
        (COVERM, {"measure": "relative_abundance"}, "abc", [[20.5, 0], [34, 10], [0, 44.5]]),
        (KRAKEN, {"measure": "lvl"}, "abc", [[1, 0], [7, 2], [0, 9]]),
        (KRAKEN, {"rank": "genus"}, "G", [[11, 11]]),
        (KRAKEN, {"rank": "strain"}, ["a K12"], [[3, 0]]),
        ("c taxid S1 S2" + CLADES, {"rank": "genus"}, ["k__K|g__G", "k__K|g__H"],
         [[11, 2], [0, 9]]),
        ("id S1 S2\np__P 4 2\np__P|s__a 4 2", {"rank": "phylum"}, ["p__P"], [[4, 2]]),
        (PCL, {"layout": "pcl"}, "abc", VALUES),
        (PCL.replace("\na 4", "\nsmoker 1 NA\na 4"), {"layout": "pcl"}, "abc", VALUES),
        ("id a b c\n#q2:types numeric numeric numeric\nS1 4 7 0\nS2 0 2 9",
         {"samples_in_rows": True}, "abc", VALUES),
        ("taxonomy_id name rank lineage S1 S2\n1 a genus a 9 9\n2 b species a;b 8 8\n"
         "3 c genus c 0 0\n4 d species c;d 1 1", {}, "abcd", [[9, 9], [8, 8], [0, 0], [1, 1]]),
        ("clade_name S1 S2\nD 1 1\nD|a 4 0", {"layout": "metaphlan"}, ["D|a"], [[4, 0]]),
        ("genus S1 S2\na 4 ^\nb 0 2", {"layout": "emu"}, "ab", [[4, 0], [0, 2]]),
        (HUMANN, {"measure": "strata"}, ["a|g__G.s__x", "a|unclassified"], [[3, 0], [1, 0]]),
        (SHARED, {"measure": "0.05"}, "ab", [[11, 2], [0, 9]]),
        (SHARED.replace("0.05 S1", "label Group numOtus x y\n0.05 S1"), {"measure": "0.05"},
         "xy", [[11, 2], [0, 9]]),
        (SHARED, {"samples_in_rows": True}, "abc", VALUES),
        ("id S1_x S1_y S2_x S2_y\na 1 2 3 4", {"measure": "y"}, "a", [[2, 4]]),
        ("id S1 S2\nunmapped 1 2", {"layout": "plain"}, ["unmapped"], [[1, 2]]),
    ],
)  # fmt: skip
def test_options_choose(read, text, options, features, values):
    table = read(text, **options)
    assert (names(table), table.samples) == (list(features), ("S1", "S2"))
    assert table.values.tolist() == values
    assert table.reading.rank == options.get("rank", table.reading.rank)


@pytest.mark.parametrize(
    "text",
    [
        "name taxonomy_id taxonomy_lvl kraken_assigned_reads added_reads new_est_reads "
        "fraction_total_reads\na 1 S 3 1 4 1.0",
        "#clade_name clade_taxid relative_abundance coverage "
        "estimated_number_of_reads_from_the_clade\nk__K 2 4 0.5 900",
        "tax_id abundance species genus estimated~counts\n1 4 a G 900",
    ],
)
def test_the_measures_in_one_samples_report_are_not_samples(read, text):
    assert read(text).values.tolist() == [[4]]


def test_groups_above_numbered_samples_are_not_the_header(read):
    assert read("^ ^ gut skin\nOTU taxon 101 102\na x 1 2\nb y 3 4").samples == ("101", "102")


def test_samples_with_a_semicolon_are_not_lineages(read):
    assert read("id S1;gut S2;gut\na 1 2").samples == ("S1;gut", "S2;gut")


def test_in_a_plain_table_a_sample_may_have_any_name(read):
    assert read("id S1 contamination\na 1 2", layout="plain").samples == ("S1", "contamination")


def test_what_was_decided_is_logged_and_recorded(read, caplog):
    caplog.set_level("INFO")
    reading = read(KRAKEN).reading
    assert (reading.layout, reading.measure, reading.rank) == ("kraken", "all", "species")
    assert [name for _, name, _ in reading.left_out] == ["unclassified"]
    for words in ("layout kraken", "--measure lvl", "--rank genus or strain", "'unclassified'"):
        assert words in caplog.text


def test_a_rank_that_the_rows_lack_is_left_to_sums_by_lineage(read):
    table = read("species genus S1 S2\na G 4 0\nb G 7 2", rank="genus")
    assert table.reading.rank is None
    assert table.annotations["taxonomy"].tolist() == [b"g__G; s__a", b"g__G; s__b"]


def test_the_columns_after_a_bar_plots_taxa_are_metadata(read):
    metadata = read(BARPLOT).reading.metadata
    assert metadata.column("site") == {"S1": "gut", "S2": "skin"}
    assert metadata.numbers("year") == {"S1": 2008, "S2": 2009}


def test_rows_without_names_are_numbered_samples(read):
    text = "x y\n4 7\n0 2\n4 1"
    table = read(text, samples_in_rows=True)
    assert (names(table), table.samples[-1]) == (["x", "y"], "sample 3")
    assert (table.reading.layout, table.values.tolist()) == ("flashweave", [[4, 0, 4], [7, 2, 1]])
    for nameless in (text, "x1 x2\n4 7\n0 2"):
        with pytest.raises(InputError, match="--samples-in-rows"):
            read(nameless)


@pytest.mark.parametrize("mark", ["__", ""])
def test_htseq_needs_no_header_however_long_it_is(read, mark):
    genes = "".join(f"g{n} name{n} {n} {n + 1}\n" for n in range(300))
    table = read(genes + f"{mark}no_feature ^ 5 5\n{mark}alignment_not_unique ^ 0 0")
    assert table.samples == ("sample 1", "sample 2")
    assert table.values.tolist() == [[n, n + 1] for n in range(300)]


def test_a_row_for_each_sample_is_not_taken_for_a_long_table(read):
    table = read("sample species reads a b c d\nS1 mouse 9 1 2 3 4", samples_in_rows=True)
    assert (table.samples, names(table)[-1]) == (("S1",), "d")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (COVERM, {"measure": "tpm"}, "no measure 'tpm'. It has: mean, trimmed_mean, relative"),
        (COVERM.replace("a 20.5 3 4", "a 20.5 3 NA"), {}, "line 3: 'NA' under 'S1'"),
        ("id S1 S2\na 1 2", {"measure": "mean"}, "one measure only"),
        ("id S1 S2\na 1 2", {"rank": "strain"}, "no rows of strains"),
        ("id S1 S2\na 1 2", {"layout": "long"}, "needs the columns sample and feature"),
        ("id S1 S2\nunmapped 1 2", {}, "no rows of numbers"),
        ("id a b\nS1 1 2\nunknown NA 2", {"samples_in_rows": True}, "line 3: 'NA'"),
        (KRAKEN, {"rank": "phylum"}, "no rows of the rank phylum. It has: genus, species"),
        ("sample otu count\nS1 a 0\nS1 b 1\nS1 a 2", {}, "two rows for 'a' in the sample 'S1'"),
        ("lib mag2 x\nS1 a 1\nS1 b 1\nS2 a 1\nS2 b 1", {}, "title the columns sample and feature"),
        (TABLES[3][1].replace("5,9", "3,9"), {}, "line 6: '3,9' is not the number of a sample"),
        (PCL, {}, "line 3: .* like a row of metadata.* --layout pcl"),
        ("genus S1 S2\na 4 ^\nb 0 2", {}, "line 2: the cell under 'S2' is empty.* --layout emu"),
        (
            "species genus S1 S2\na G 4 ^\nb G 0 2\nc G 0 1",
            {},
            "line 2: the cell under 'S2' is empty",
        ),
        ("id Bacteria;a Bacteria;b\nx 1 2", {}, "--layout qiime-barplot; or else --layout general"),
        ("feature OTU1 OTU2 OTU3 x\na 1 2 3 4", {}, "--layout otus-in-columns"),
        ("clade_name S1 S2\nD 1 1\nD|a 4 0", {}, "few or none are sums.* --layout metaphlan"),
        ("id S1 S2\nd__D 9 9\nd__D;p__P 4 0", {}, "few or none are sums"),
        ("id S1\nd__D;a 4\nd__D;a;b 4\nd__D;c 1\nd__D;e;f 2\nd__D;g 3", {}, "few or none are sums"),
        ("name rank S1\nF family 9\nG genus 1\na species 8", {}, "may or may not"),
        ("id S1 S2\na 9 1\na|g__G 4 3", {}, "do not add up.* --layout humann"),
        ("name rank S1 S2\nG genus 9 9\na species 4 0", {}, "may or may not.* --layout ranked"),
        (workbook([["id", "a"], [], ["x", 1], ["y", "z"], ["z", 2]]), {}, "line 4: 'z' under 'a'"),
        (zipped({"a.txt": "", "b.txt": ""}), {}, "neither an .xlsx workbook nor a QIIME 2"),
        (workbook([["id", "a"], ["x", 1]])[:-40], {}, "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0\0", {}, "Save it as .xlsx"),
    ],
    ids=range(26),
)
def test_faults_name_their_cause(read, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text, **options)


def test_a_workbook_gives_its_first_table(read, caplog):
    day = datetime.datetime(2020, 5, 17)
    rows = [["Counts"], [], ["taxon", day, 2], ["k;p,c", 1.234, 5], [7, 0, 1e-7]]
    table = read(workbook([["Read me"], ["first"]], rows, [["site", "day"]]))
    assert (names(table), table.samples) == (["k;p,c", "7"], ("2020-05-17", "2"))
    assert table.values.tolist() == [[1.234, 5], [0, 1e-7]]
    assert "of its 3 worksheets, 'Sheet2' is read" in caplog.text


def test_empty_cells_of_a_workbook_count_for_nothing(read):
    rows = [["id", "S1", "S2", "taxonomy"], ["a", 4, 0, "k__A; p__B; c__C"], ["b", 7, 2, "x;y;z"]]
    table = read(workbook(rows, coloured=["H2", "XFD3", "XFD1048576"]))
    assert (table.samples, table.values.tolist()) == (("S1", "S2"), VALUES[:2])


@pytest.mark.parametrize(
    ("header", "merged", "samples"),
    [
        ([["id", "gut", None, "skin"], [None, "A", "B", "C", "D"]], "A1:A2 B1:C1 D1:E1", "A B C D"),
        ([["Counts"], ["id", "gut"], [None, "A", "B", "C", "D"]], "A1:E1 B2:E2", "A B C D"),
        ([["id", "A", "B", "C", "D"], []], "A1:A2 B1:B2 C1:C2 D1:D2 E1:E2", "A B C D"),
        ([["id", "x", None, "y"], [None, 1, 2, 1, 2]], "B1:C1 D1:E1", "x~1 x~2 y~1 y~2"),
        ([["id", "gut", None, None, "D"], [None, "A", "B", "C"]], "A1:A2 B1:D1 E1:E2", "A B C D"),
    ],
)
def test_a_merged_header_gives_each_column_a_title(read, header, merged, samples):
    table = read(workbook([*header, ["a", 1, 2, 3, 4], ["b", 5, 6, 7, 8]], merged=merged.split()))
    assert table.samples == tuple(name.replace("~", " ") for name in samples.split())
    assert (names(table), table.values.tolist()) == (["a", "b"], [[1, 2, 3, 4], [5, 6, 7, 8]])


def test_a_merged_cell_holds_for_each_of_its_rows(read):
    rows = [["id", "genus", "S1"], ["a", "G", 1], ["b", None, 2], ["c", "H", 3]]
    assert read(workbook(rows, merged=["B2:B3"])).annotations["genus"].tolist() == [
        b"G",
        b"G",
        b"H",
    ]


def test_an_archive_over_the_limit_is_not_expanded(read, monkeypatch):
    monkeypatch.setattr(archives, "MOST_UNPACKED_MB", 1)
    monkeypatch.setattr(zipfile.ZipFile, "read", None)
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        read(zipped({"1f/data/t.tsv": "x" * 1_000_001}))


def test_the_rows_of_metadata_in_a_pcl_file_describe_its_samples(read):
    metadata = read(PCL, layout="pcl").reading.metadata
    assert metadata.columns == {"Age": {"S1": "30", "S2": "41"}, "Diet": {"S1": "vegan"}}


@pytest.mark.parametrize(
    "features",
    [["K01", "K02", "K10"], ["A-PWY: a", "PWY-1: b", "P4: c"], ["D", "D|a", "D|b"]],
)
def test_pcl_is_recognised_where_the_names_show_the_first_feature(read, features):
    rows = "".join(f"\n{name.replace(' ', '~')} {n + 1} 2" for n, name in enumerate(features))
    table = read("ID S1 S2\nAge 30 41\nDiet vegan NA" + rows)
    assert (table.reading.layout, names(table)) == ("pcl", features)
    assert list(table.reading.metadata.columns) == ["Age", "Diet"]
    for doubtful in ("\nDiet x y\nPC1 3 4\nPC2 1 2" + rows, rows + "\nDiet x y" + rows):
        with pytest.raises(InputError, match="--layout pcl"):
            read("ID S1 S2" + doubtful)


@pytest.mark.parametrize(
    ("first", "features"),
    [
        ("Taxon 31 7 250 4 18", 2),
        ("Microbe 1 2 5 7 12", 2),
        ("Microbe 3 1 5 2 4", 2),
        ("Microbe 1021 1007 1100 1003 1050", 2),
        ("OTU9 31 7 250 4 18", 3),
        ("Blautia 31 0 250 0 18", 3),
        ("Blautia 31 7 250 4 18", None),
    ],
)
def test_a_first_row_of_numbers_is_a_header_or_a_feature_or_refused(read, first, features):
    text = first + "\nOTU1 4 0 1 1 20\nOTU2 7 2 0 3 3"
    if features:
        assert len(read(text).features) == features
    else:
        with pytest.raises(InputError, match=r"a feature or the header.*--layout general"):
            read(text)
        assert read(text, layout="general").samples == ("31", "7", "250", "4", "18")


def test_a_table_without_an_abundance_needs_its_measure_named(read):
    text = "Genome S1~Covered~Fraction S2~Covered~Fraction\na 0.5 1"
    with pytest.raises(InputError, match=r"no abundance.*--measure covered_fraction"):
        read(text)
    assert read(text, measure="covered_fraction").values.tolist() == [[0.5, 1]]


def test_a_long_tables_names_that_look_the_same_are_one(read):
    table = read("sample taxon count\nS1 caf\xe9 1\nS1 b 2\nS2 cafe\u0301 3\nS2 b 4")
    assert (names(table), table.values.tolist()) == (["caf\xe9", "b"], [[1, 3], [2, 4]])


def test_direct_counts_get_lineages_that_can_be_summed_by_rank(read):
    table = read(DIRECT, rank="species")
    assert (table.reading.rank, table.values.tolist()) == (None, VALUES)
    assert table.annotations["taxonomy"][2] == b"Bacteria; g__a; s__b; c"


def test_an_artifact_gives_its_table(read):
    members = {
        "1f/metadata.yaml": "",
        "1f/provenance/a/data/x.tsv": "",
        "1f/data/t.tsv": "id,a\nx,1",
    }
    assert read(zipped(members)).values.tolist() == [[1]]


def made_up(rows, titles=None, labels=None):
    titles, labels = titles or [f"S{n}" for n in range(rows.shape[1])], labels or {}
    lines = (" ".join([labels.get(n, f"f{n}"), *map(str, row)]) for n, row in enumerate(rows))
    return "\n".join([" ".join(["id", *titles]), *lines])


@pytest.mark.parametrize("parts", [[], [3, 17], range(5, 11), range(30), [1, 9, 20]])
@pytest.mark.parametrize("percent", [False, True])
def test_a_row_that_sums_others_is_warned_of(read, parts, percent):
    rows = np.random.default_rng(1).lognormal(4, 1, (30, 24)).round()
    rows = np.vstack([rows, rows[list(parts)].sum(axis=0)])
    rows = (100 * rows / rows[:30].sum(axis=0)).round(4) if percent else rows
    labels = {30: "X"} | ({n: f"X/{n}" for n in parts} if len(parts) == 3 else {})
    warnings = read(made_up(rows, labels=labels)).reading.warnings
    assert ["'X' are sums of other rows" in warning for warning in warnings] == [True] * bool(parts)


def in_sets(forms, scale=1):
    titles = [form.format(n) for n in range(10) for form in forms]
    rows = np.random.default_rng(1).lognormal(4, 1, (30, len(titles))).round()
    rows[:, :: len(forms)] *= scale
    return made_up(rows, titles)


@pytest.mark.parametrize(
    ("forms", "scale", "taken"),
    [
        (["S{}_pct", "S{}_reads"], 1, 1),
        (["s{}~%", "S{}~READS"], 1, 1),
        (["S{}", "S{}.sd"], 1, 0),
        (["S{}%", "S{}"], 0.013, 1),
        (["gut~{}~(rel.~abundance)", "gut~{}~(counts)"], 0.013, 1),
        (["norm_S{}", "raw_S{}"], 0.013, 1),
        (["S{}.1", "S{}"], 0.013, 1),
    ],
)
def test_of_sets_of_columns_the_counts_are_read(read, forms, scale, taken):
    table, whole = read(in_sets(forms, scale)), read(in_sets(forms, scale), layout="general")
    assert table.values.tolist() == whole.values[:, taken::2].tolist()
    assert table.samples[3] in ("S3", "gut 3")


def test_a_sample_may_lack_a_derived_column(read):
    whole = read(text := in_sets(["S{}_reads", "S{}_pct"]))
    short = read("\n".join(line.rpartition(" ")[0] for line in text.strip().splitlines()))
    assert (short.samples, short.values.tolist()) == (whole.samples, whole.values.tolist())


def test_a_measures_word_may_change_its_letter_case(read):
    text = in_sets(["S{}_pct", "S{}_reads"])
    clean, typed = read(text), read(text.replace("S3_reads", "S3_Reads"))
    assert (typed.samples, typed.values.tolist()) == (clean.samples, clean.values.tolist())


@pytest.mark.parametrize(
    "forms", [["S{}_tpm", "S{}_pct"], ["S{}", "S{}_covid"], ["raw_S{}", "norm_S{}"]]
)
def test_sets_of_columns_that_name_measures_are_refused(read, forms):
    with pytest.raises(InputError, match=r"repeating sets.*--measure.*--layout general"):
        read(in_sets(forms))
    assert len(read(in_sets(forms), layout="general").samples) == 20


@pytest.mark.parametrize(
    ("forms", "scale", "warned"),
    [
        (["S{}_x", "S{}_y", "S{}_z"], 100, True),
        (["P{}_gut", "P{}_skin"], 1, False),
        (["P{}_N", "P{}_T"], 1, False),
        (["SD_{}", "HFD_{}"], 1, True),
    ],
)
def test_other_sets_are_read_and_perhaps_warned_of(read, forms, scale, warned):
    assert ("repeating sets" in str(read(in_sets(forms, scale)).reading.warnings)) == warned


@pytest.mark.parametrize(
    ("case", "features", "start"),
    [
        ("bracken-num-and-frac/combined.tsv", 16, [41, 67]),
        ("coverm-several-methods/coverm.tsv", 16, [4.1, 6.7]),
        ("coverm-unmapped-row/coverm.tsv", 16, [1.2693, 1.2789]),
        ("dada2-seqtab-turned/seqtab.tsv", 24, [65, 78]),
        ("emu-nameless-last-row/emu.tsv", 16, [41, 67]),
        ("excel-workbook/table.xlsx", 16, [41, 67]),
        ("flashweave-no-sample-names/otus.tsv", 16, [41, 67]),
        ("humann-stratified/pathabundance.tsv", 16, [41, 67]),
        ("jgi-depth-table/depth.txt", 16, [4.1, 6.7]),
        ("long-table/coverm.tsv", 16, [4.1, 6.7]),
        ("metaphlan-all-ranks/merged.tsv", 16, [1.69352, 3.85279]),
        ("mothur-compressed-counts/dense.count_table", 16, [41, 67]),
        ("mothur-compressed-counts/sparse.count_table", 16, [41, 67]),
        ("mothur-shared-turned/final.shared", 24, [65, 78]),
        ("qiime-barplot-metadata/level-6.csv", 16, [41, 67]),
        ("qza-table/table.qza", 16, [41, 67]),
    ],
)
def test_the_shared_cases(shared, cpu, case, features, start):
    values = read_table(shared / "data/cases" / case, cpu).values
    assert (values.shape, values[0, :2].tolist()) == ((features, 30), start)


def test_the_extra_attributes_of_featurecounts_are_no_samples(cpu, tmp_path, caplog):
    rows = (
        "Geneid Chr Start End Strand Length conf product x/S1.bam x/S2.bam",
        "a 1 1 9 + 9 99.5 kinase 4 0",
        "b 1 20 29 + 10 80 porin 7 2",
    )
    (tmp_path / "counts.txt").write_text("\n".join(rows).replace(" ", "\t"))
    table = read_table(tmp_path / "counts.txt", cpu)
    assert table.values.tolist() == VALUES[:2]
    assert "left out as annotations, since no alignment file is named: 'conf'" in caplog.text
