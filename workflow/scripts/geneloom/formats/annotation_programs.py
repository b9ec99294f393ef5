"""The programs whose tables of annotations or bins need rules of their own. Loads no array library.

A program is recognised by its own titles or, if it never writes a header, by the shape of its rows.
Any other file is read by the general rules of `annotation_header`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from geneloom.formats.delimited import Row


@dataclass(frozen=True)
class Program:
    name: str
    # It is recognised by one of these:
    titles: tuple[str, ...] = ()  # a pattern for each of some titles, in any order
    shape: str = ""  # a pattern for every row, with tabs between its cells
    separator: str = ""  # if given, a file with another one is not this program's
    # Columns go by their titles, which are "column 1" and so on if there is no header.
    width: int = 0  # of a file with no header, if its rows may stop short of it
    header: tuple[str, ...] = ()  # the titles of a file that has lost them, as by grep
    names: tuple[str, ...] = ()  # the columns that may name a row, the usual first
    prefix: str = ""  # a column whose cell, with "_", stands before each name
    groups: tuple[str, ...] = ()  # the first of these that the file has is its first column
    counted: tuple[str, str] | None = None  # only rows with this cell in this column count
    core: tuple[str, str] | None = None  # the column and the cell that mark a core gene
    functions: str = ""  # a pattern for the titles of columns of functions, not of bins or taxa
    # Cells. The keys are patterns for titles, and the values patterns within one cell.
    none: tuple[str, ...] = ()  # besides the usual missing values
    parted_by: dict[str, str] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)  # from each label, after parting
    # A pattern in the first lines of a text that is no table, and the substitutions that make one.
    raw: str = ""
    rewrites: tuple[tuple[str, str], ...] = ()
    note: str = ""  # for the log


GENERAL = Program("")
CAZYMES = "HMMER|Hotpep|eCAMI|DIAMOND|dbCAN_(?:hmm|sub)|Recommend Results"
PROGRAMS = (
    Program("KofamScan", ("#", "gene name", "KO", "thrshld"), names=("gene name",), groups=("KO",),
            counted=("#", "*"), note="only its hits above their thresholds (*) count",
            functions="KO.*", shape=r"\*?\t[^\t]+\t(?:K\d{5}|-)(?:\t[^\t]*){4}",
            header=("#", "gene name", "KO", "thrshld", "score", "E-value", "KO definition"),
            raw=r"^# gene name +KO +thrshld|^[* ] \S+ +K\d{5}(?: +[-+\de.]+){3} ",
            rewrites=((r"^ .*", ""),
                      (r"^([*#]) ?(gene name|\S+) +(\S+) +(\S+) +(\S+) +(\S+) +",
                       r"\1\t\2\t\3\t\4\t\5\t\6\t"))),
    # Its mapper formats, and KEGG's KOALA: a gene, and then any number of KOs.
    Program("KEGG Mapper", width=2, names=("column 1",), functions=".*",
            raw=r"\A(?=(?s:.*?)\tK\d{5})(?:\S++(?:\tK\d{5})*+\t?\r?(?:\n+|\Z))++\Z",
            rewrites=((r"\t(?<=\tK\d{5}\t)(?=K)", ","),)),
    Program("eggNOG-mapper 3", ("seed_ortholog", "tax_ceiling|annotation_confidence", "PFAMs"),
            parted_by={"PFAMs": ","}, removed={"PFAMs": r"_\d+_\d+$"},
            functions="(?!tax_|farthest_).*"),
    Program("DRAM", ("fasta", "scaffold", "gene_position"), names=("",), prefix="fasta",
            parted_by={"(?:pfam|cazy)_hits": r"(?<=\]); "},
            functions=".*_(?:ids?|hits?|family)"),
    Program("Bakta", ("#?Sequence Id", "Type", "Locus Tag"), names=("Locus Tag",),
            groups=("Gene",), parted_by={"DbXrefs": ", "}, functions="Gene|Product|DbXrefs"),
    Program("Prokka", ("locus_tag", "ftype", "EC_number"), names=("locus_tag",), groups=("gene",),
            removed={"gene": r"_\d+$"},  # it numbers the genes of one name
            functions="gene|EC_number|COG|product"),
    Program("dbCAN", ("Gene ID", "DIAMOND", "#? of Tools"), names=("Gene ID",),
            groups=("Recommend Results", "dbCAN_hmm", "HMMER"), none=("N",), functions=".*",
            parted_by={f"{CAZYMES}|EC#?": "[+|;]"},
            removed={CAZYMES: r"\(\d+(?:-\d+)?\)$", "EC#?": r":\d+$"}),
    Program("dbCAN", ("HMM Profile", "Profile Length", "Gene ID"), names=("Gene ID",),
            removed={"HMM Profile": r"\.hmm$"}, functions="HMM Profile"),
    Program("anvi'o", ("gene_callers_id", "source", "accession", "function"),
            names=("gene_callers_id",), groups=("accession",), functions=".*"),
    Program("METEOR", ("msp_name", "gene_name|gene_id", "gene_category"),
            names=("gene_name", "gene_id"), groups=("msp_name",), core=("gene_category", "core")),
    Program("CheckM", ("Bin Id", "Marker lineage"), names=("Bin Id",),
            raw=r"^ *Bin Id  +Marker lineage  ",
            rewrites=((r"^-+$|^\[.*|^ +| +$", ""), (" {2,}", r"\t"))),
    Program("InterProScan", shape=r"[^\t]+\t[0-9a-fA-F]{32}\t\d+(?:\t[^\t]*){3}\t\d+\t\d+\t.*",
            width=15, names=("column 1",), groups=("column 5",), functions=".*",
            parted_by={"column 1[45]": r"\|"}, removed={"column 14": r"\([A-Za-z,]+\)$"}),
    Program("IGC", shape=r"\d+\t[^\t]+\t\d+\t(?:Complete|Lack[^\t]+)(?:\t[^\t]*){10}",
            names=("column 2", "column 1"), groups=("column 8",), none=("unknown",),
            parted_by={"column (?:8|9|12|13|14)": ";"}, functions="column (?:8|9|12|13)"),
    Program("MetaBAT", ("ContigName", "ClusterId"), r"[^\t\d]*\d[^\t]*\t\d+", separator="\t",
            none=("0",), note="0 is no bin. If it is one, as in CONCOCT, give the file a header"),
)  # fmt: skip


def fits(pattern: str, title: str) -> bool:
    """In any letter case, and with any sign or none between its words."""
    return bool(_loose(pattern).fullmatch(title))


@cache
def _loose(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub("[_ ]", r"[\\W_]?", pattern), re.IGNORECASE)


def recognised(rows: Sequence[Row], separator: str) -> tuple[Program, Row | None]:
    """The program that wrote these first rows, and its header if it has one."""
    for program in PROGRAMS:
        if program.separator not in ("", separator):
            continue
        for row in rows if program.titles else ():
            if all(any(fits(p, title) for title in row.cells) for p in program.titles):
                return program, row
        lines = ("\t".join(row.cells) for row in rows)
        if rows and program.shape and all(re.fullmatch(program.shape, line) for line in lines):
            return program, None
    return GENERAL, None


def with_tabs(program: Program, text: str) -> str:
    """Each line keeps its number."""
    for pattern, replacement in program.rewrites:
        text = re.sub(pattern, replacement, text.replace("\r\n", "\n"), flags=re.MULTILINE)
    return text
