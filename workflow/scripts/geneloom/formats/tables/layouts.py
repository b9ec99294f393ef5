"""The layouts in which other programs write abundance tables. Loads no array library.

Every pattern ignores letter case, and "." stands where R would change a sign in a title.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache, partial

RANK = "(?:super)?kingdom|domain|phylum|class|order|family|genus|species"
RISING_RANKS = (
    r"species\tgenus|genus\tfamily|family\torder|order\tclass|class\tphylum"
    r"|phylum\t(?:clade|superkingdom)"
)
MARKED_LINEAGE = r"(?:Root; ?)?(?:(?:[dk]|sk|D_0)__|(?-i:[pcofgs]__[A-Z]))[^\t]*"
ROOT = "(?:Root|cellular.organisms)"
UNMARKED_LINEAGE = rf"(?:{ROOT}[;|] ?)?(?:Bacteria|Archaea|Eukaryota|Fungi)[;|][^\t]*"
LINEAGE = rf"{MARKED_LINEAGE}|{UNMARKED_LINEAGE}|Unassigned[^\t]*"
SEQUENCE = "[ACGTN]{30,}"
OTU = r"(?:z?otu|asv)[ _.]?\d+"
NUMBER_OF_OTUS = "num.?(?:otus|asvs|phylotypes)"
HUMANN_TITLE = r"(?:# ?|X\.\.)(?:Gene.Family|Pathway|Reaction)[^\t]*"
SAMPLE = r"sample(?:[ _.-]?(?:id|name))?"
TAXID = "(?:ncbi_?)?tax(?:on|onomy)?_?id"
FEATURE = (
    r"(?:feature|z?otu|asv|gene|contig|genome|bin|mag|taxon|taxa|clade|pathway|function)"
    r"(?:[ _.-]?(?:id|name))?|name"
)
COVERM = {  # its methods, the abundances first
    "mean": "Mean", "trimmed_mean": "Trimmed.Mean", "strobealign_aemb": "Strobealign.aemb",
    "relative_abundance": "Relative.Abundance(?:.{4})?", "count": "Read.Count", "tpm": "TPM",
    "rpkm": "RPKM", "reads_per_base": "Reads.per.base", "covered_fraction": "Covered.Fraction",
    "covered_bases": "Covered.Bases", "variance": "Variance", "length": "Length", "anir": "ANIr",
}  # fmt: skip
COVERM_TITLE = rf"[^\t]+[ .](?:{'|'.join(COVERM.values())})"
SQUEEZEMETA = {"reads": "Raw.read.count", "depth": "Coverage", "tpm": "TPM", "rpkm": "RPKM",
               "bases": "Raw.base.count"}  # fmt: skip
CONTRIBUTION = "taxon.function.abun|CountContributedByOTU"  # PICRUSt2's, and its legacy form
NO_ABUNDANCES = ("covered_fraction", "covered_bases", "variance", "length", "anir", "coverage")
AMOUNT = r"(?:read_?)?counts?|(?:num_?|new_est_|n_?)?reads|abundance|value|freq(?:uency)?|depth|n"
SUMMARY_TITLE = "(?:grand|row)?(?:total|sum|mean|average|avg|size)s?(?:reads|counts?|abundance)?"

SECOND_HEADERS = ("#SampleID", "#q2:types")  # of MetaPhlAn 2 and QIIME 2
# Rows of what belongs to no feature. Users often give these tables another header.
SUMMARY_ROWS = (
    *("unmapped", "unassigned", "unclassified", "unknown", "unbinned", "*"),
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"),  # htseq
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),  # STAR
    *("UNINTEGRATED", "UNGROUPED", "READS_UNMAPPED", "UniRef50_unknown", "UniRef90_unknown"),
    *("mapped_unclassified", "mapped_filtered", "unknown_unclassified"),  # Emu, and mothur
    *("No CDS", "k_No CDS", "k_Unmapped", "k_Unclassified"),  # SqueezeMeta
)


@dataclass(frozen=True)
class Layout:
    name: str
    # Its signature: each is a title, or titles joined by tabs, that the program writes itself.
    header: tuple[str, ...] = ()
    # Names that only suggest it. `recognition` and `hierarchy` say when they leave no doubt.
    titled: str = ""  # the titles of its values
    features: str = ""  # the start of one of the first features' names
    # Its columns, by their whole titles:
    names: tuple[str, ...] = ()  # of the rows, in order of preference; otherwise the first column
    sample: str = ""  # in a long table, which has a row for each sample and feature
    notes: str = ""  # annotations, though they may hold numbers
    skipped: str = ""
    values: str = ""  # if given, any column outside their run is an annotation
    # The usual first. A group in a title is the sample; in a long table the title has none.
    measures: dict[str, str] = field(default_factory=dict)
    qualifier: str = ""  # tells rows of one name apart
    rank: str = ""  # has each row's rank
    # Its rows:
    leftovers: str = ""  # the names of those of no feature, besides SUMMARY_ROWS
    turned: bool = False  # a row for each sample
    summed: bool = False  # rows of one name are shares of one feature
    lineages: bool = False  # may be their names
    nested: bool = False  # a clade's row holds those of its members
    stratified: bool = False  # "name|stratum" is a share of the row "name"
    ids: bool = False  # names end at white space, as in FASTA
    nameless: bool = False  # a row without a name is of no feature
    gaps: bool = False  # an empty cell is 0


RANKED = Layout("ranked", ("name", "(?:tax_?)?rank"), names=("name",), rank="(?:tax_?)?rank",
                notes=f"(?:tax_?)?rank|{TAXID}|(?:id_|rank_)?lineage", qualifier=TAXID,
                nameless=True)  # fmt: skip
TAXPASTA = replace(RANKED, name="taxpasta", header=("^taxonomy_id",), leftovers="0",
                   names=("name", "taxonomy_id"))  # fmt: skip
LAYOUTS = (  # the first that fits a table is taken
    Layout("mothur-shared", ("label", "Group", NUMBER_OF_OTUS), names=("Group",),
           skipped=f"label|{NUMBER_OF_OTUS}", turned=True),
    Layout("mothur-count", ("Representative.Sequence", "total"), names=("Representative.Sequence",),
           skipped="total"),
    Layout("mothur-taxonomy", ("taxlevel", "rankID", "taxon", "daughterlevels"), names=("taxon",),
           notes="taxlevel|rankID", skipped="daughterlevels|total", qualifier="rankID",
           rank="taxlevel", nested=True),
    Layout("featurecounts", ("Geneid", "Chr", "Start", "End", "Strand"), names=("Geneid",),
           notes="Chr|Start|End|Strand|Length", values=r".*\.[bs]am"),
    Layout("metabat", ("contig.?Name", "contig.?Len|total.?Avg.?Depth"), names=("contig.?Name",),
           notes="contig.?Len", skipped="total.?Avg.?Depth", ids=True,
           measures={"depth": r"(.+?)(?:\.bam)?", "variance": r"(.+?)(?:\.bam)?[-. ]var"}),
    Layout("kaiju", ("file", "percent", "reads", "taxon.name"), names=("taxon.name",),
           sample="file", notes="taxon.id", qualifier="taxon.id", measures={"reads": "reads"},
           lineages=True, leftovers=r"Viruses|(?:cannot be assigned|belong) to a .*"),
    Layout("sylph", ("Sample.file", "Genome.file", "Adjusted.ANI|Taxonomic.abundance"),
           names=("Genome.file",), sample="Sample.file", notes="Contig.name",
           qualifier="Contig.name", skipped="(?!.*(?:file|abundance|name|Eff.cov|True.cov)$).*",
           measures={"share": "Taxonomic.abundance"}),
    Layout("singlem", (r"^sample\tcoverage", "taxonomy"), names=("taxonomy",), sample="sample",
           measures={"depth": "coverage"}, lineages=True),
    Layout("singlem-otus", (r"^gene\tsample\tsequence\tnum.hits",), names=("sequence",),
           sample="sample", notes="gene|taxonomy", measures={"reads": "num.hits"}),
    Layout("picrust2", ("sample", "function|gene", CONTRIBUTION), names=("function|gene",),
           sample="sample", skipped="taxon(?:.rel)?(?:.abun)?|(?:genome|norm|OTU|GeneCount).*",
           measures={"abundance": CONTRIBUTION}, summed=True),
    Layout("picrust2-wide", (r"^(?:function|pathway)\t(?:description\t)?sequence",),
           skipped="sequence", summed=True),
    replace(TAXPASTA, name="taxpasta-long", header=("^taxonomy_id", r"count\tsample"),
            sample="sample"),
    Layout("long", (SAMPLE, f"{FEATURE}|{TAXID}|species|genus"), sample=SAMPLE, rank="rank",
           names=(FEATURE, f"{TAXID}|species|genus"), notes=f"{RANK}|taxonomy|lineage|rank",
           measures={"abundance": AMOUNT, **COVERM, "coverage": "coverage"}),
    Layout("bracken", ("name", "taxonomy.id|taxonomy.lvl", r"[^\t]+[_ ](?:num|frac)|new_est_reads"),
           names=("name",), notes="taxonomy.id|taxonomy.lvl", qualifier="taxonomy.id",
           skipped="kraken_assigned_reads|added_reads|fraction_total_reads",
           measures={"num": "(.+)[_ ]num", "frac": "(.+)[_ ]frac"}, rank="taxonomy.lvl"),
    Layout("kraken", ("tot_all", "tot_lvl", "name"), names=("name",), notes="lvl_type|taxid",
           skipped=".{0,2}perc|tot_all|tot_lvl", measures={"all": "(.+)_all", "lvl": "(.+)_lvl"},
           qualifier="taxid", rank="lvl_type", nested=True),
    TAXPASTA,
    RANKED,
    Layout("squeezemeta", ("ORF|(?:ORF|Contig|Bin|KEGG|COG|PFAM).ID", r"(?:TPM|RPKM)[ .][^\t]+",
                           r"(?:Coverage|Raw.(?:read|base).count)[ .][^\t]+"), skipped="Hits|AASEQ",
           names=("ORF|ORF.ID", "Contig.ID", "Bin.ID", "(?:KEGG|COG|PFAM).ID"),
           notes=f"(?!(?:{'|'.join(SQUEEZEMETA.values())})[ .]).*",
           measures={name: f"{start}[ .](.+)" for name, start in SQUEEZEMETA.items()}),
    Layout("coverm", ("Contig|Genome", rf"{COVERM_TITLE}\t{COVERM_TITLE}"), COVERM_TITLE,
           names=("Contig|Genome",), measures={m: f"(.+)[ .]{end}" for m, end in COVERM.items()}),
    Layout("humann", (HUMANN_TITLE,), features=r"(?!\w__)[^|]+\|(?:[gs]__|unclassified$)",
           names=(HUMANN_TITLE,), stratified=True,
           measures={"abundance": r"(.+)[_ ]Abundance(?:[-. ]\w+)?",
                     "coverage": "(.+)[_ ]Coverage"}),
    Layout("motus", (r"^(?:#|X\.)?(?:consensus_taxonomy|(?-i:mOTU)(?:s2_clade)?)",),
           features=r".*\[(?:ref|meta|ext)_mOTU_v", leftovers="-1|.*unassigned", lineages=True),
    Layout("metaphlan", ("#?clade.name|#Classification",), features=r"[a-z]__[^|;]*\|[a-z]__",
           names=("#?clade.name|#Classification",), notes="clade.taxid|additional.species",
           skipped="coverage|estimated_number_of_reads_from_the_clade", lineages=True, nested=True),
    Layout("emu", (rf"^(?:tax_id\t)?(?:{RISING_RANKS})|^tax_id\tabundance",), qualifier="taxonomy",
           notes=f"{RANK}|tax_id|clade|subspecies|species.(?:sub)?group",
           skipped="estimated.counts", nameless=True, gaps=True,
           measures={"abundance": "(.+)", "threshold": r"(.+)[-.]threshold[-.][\d.e-]+"}),
    Layout("qiime-barplot",
           (rf"^index\t(?:(?:{LINEAGE})\t(?:{LINEAGE})|([^\t;]+);[^\t]*\t\1;[^\t]*)",),
           f"{LINEAGE}|Unclassified|Unknown", names=("index",), turned=True,
           values=rf"{LINEAGE}|.*[;|].*|[a-z]?__.*|Unclassified|Unknown"),
    Layout("dada2", titled=SEQUENCE, values=SEQUENCE, turned=True),
    Layout("otus-in-columns", titled=OTU, values=OTU, turned=True),
    Layout("qiime-collapsed", lineages=True,
           features=rf"(?:Root; ?)?(?:[dk]|sk|D_0)__[^;|]*(?:;|$)|k_\w+;|{UNMARKED_LINEAGE}"),
    Layout("htseq", features="__no_feature$|_*alignment_not_unique$"),  # may lack a header
    Layout("pcl"),  # rows of metadata stand above the features
    Layout("flashweave", turned=True),  # rows have no names
    Layout("general"),
    Layout("plain"),  # only totals are left out, and any column of numbers is a sample
)  # fmt: skip
BY_NAME = {layout.name: layout for layout in LAYOUTS}
_compiled = cache(partial(re.compile, flags=re.IGNORECASE))  # a header may have 100,000 titles


def fits(pattern: str, text: str) -> bool:
    """Whether the pattern is given, and is all of `text`."""
    return bool(pattern and _compiled(pattern).fullmatch(text))
