"""References as they are handed out, through the command."""

import gzip
import io
import random
import tarfile
import zipfile

import pytest

from geneloom.cli import main
from geneloom.errors import InputError
from geneloom.formats import archives
from geneloom.kernels import Hardware
from geneloom.taxonomy.columns import rank_titles
from geneloom.taxonomy.files import classify_file
from geneloom.taxonomy.formats import check_references, last_level, lineage_in
from geneloom.taxonomy.lineages import have_marked_domains, parse_lineages, parse_marked, written
from sequence_oracle import flipped, random_letters

GUT = "d__Bacteria; p__Bacillota; c__Clostridia; o__Lachnospirales; f__Lachnospiraceae"
PLAIN = "Bacteria;Bacillota;Clostridia;Lachnospirales;Lachnospiraceae"
MARKED = GUT.replace(" ", "")
YEAST = "p__Ascomycota; c__Saccharomycetes; o__Saccharomycetales; f__fam_Incertae_sedis; g__Candida"
ALGA = "Dinophyceae;Gonyaulacales;Ceratiaceae;Tripos;Tripos_fusus"
ALGA_OUT = "c__Dinophyceae; o__Gonyaulacales; f__Ceratiaceae; g__Tripos; s__Tripos_fusus"
ALGA_SINTAX = ALGA_OUT.replace("; ", ",").replace("__", ":")
PR2 = f"d__Eukaryota; k__TSAR; p__Alveolata-Dinoflagellata; {ALGA_OUT}"

HEADERS = {
    f"{PLAIN};Blautia;": f"{GUT}; g__Blautia",
    f"{PLAIN};[Eubacterium] hallii group;": f"{GUT}; g__[Eubacterium] hallii group",
    f"{PLAIN};Incertae Sedis;": GUT,
    "Bacteria;": "d__Bacteria",
    f"X1.1.1400 {PLAIN};uncultured;uncultured bacterium": GUT,
    f"S01 Blautia; T; 12\t{PLAIN.replace(';', '; ')}; Blautia": f"{GUT}; g__Blautia",
    f"{PLAIN};Blautia;Blautia_obeum(RS_GCF_000153905.1)": f"{GUT}; g__Blautia; s__Blautia_obeum",
    f"RS_GCF_1.1~NZ_1 {MARKED};g__Blautia_A;s__Blautia_A sp001 [location=1..99] [ssu_len=99]": (
        f"{GUT}; g__Blautia_A; s__Blautia_A sp001"
    ),
    f"{MARKED};g__;s__;": GUT,
    'S1;tax=d:Bacteria,p:"Bacillota",c:Clostridia,g:Blautia;size=2;': (
        "d__Bacteria; p__Bacillota; c__Clostridia; o__; f__; g__Blautia"
    ),
    f"Candida_sp|AB1|SH1.10FU|refs|k__Fungi;{YEAST.replace(' ', '')};s__Candida_sp": (
        f"d__Fungi; {YEAST}"
    ),
    f"UDB1|k__Fungi;{YEAST.replace(' ', '')};s__unidentified|SH1.10FU": f"d__Fungi; {YEAST}",
    "UDB1|SH1.10FU;tax=d:Fungi,p:Ascomycota;": "d__Fungi; p__Ascomycota",
    f"Eukaryota;TSAR;Alveolata;Dinoflagellata;{ALGA};": PR2,
    f"A1.1.9_U;tax=k:Eukaryota,d:TSAR,p:Alveolata-Dinoflagellata,{ALGA_SINTAX}": PR2,
    f"A1|18S_rRNA|nucleus||Eukaryota|TSAR|Alveolata|Dinoflagellata|{ALGA.replace(';', '|')}": PR2,
    f"Eukaryota;Alveolata;Dinoflagellata;{ALGA};": (
        f"d__Eukaryota; k__Alveolata; p__Dinoflagellata; {ALGA_OUT}"
    ),
    "A1\tBlautia\tdomain__Bacteria; phylum__Bacillota; subclass__X": "d__Bacteria; p__Bacillota",
    "S1 x; y  Lineage=Root;rootrank;Bacteria;domain;Bacillota;phylum": "d__Bacteria; p__Bacillota",
    f"gb|AB1|{PLAIN}": GUT,
    f"Bacteria;A group;B group;{PLAIN.partition(';')[2]}": GUT,
    "X1 D_0__Bacteria;D_1__Bacillota;D_2__;D_3__": "d__Bacteria; p__Bacillota",
}


@pytest.mark.parametrize("header", HEADERS)
def test_headers(header):
    lineages, ranked = parse_lineages([lineage_in(header)])
    assert ranked
    assert written(lineages[0]) == HEADERS[header]
    assert parse_lineages([HEADERS[header]])[0] == lineages
    if have_marked_domains([lineage_in(header)]):
        assert parse_marked(lineage_in(header)) == lineages[0]


@pytest.mark.parametrize("other", [PLAIN, "d__;p__A", "k__unidentified", "p__A", "D_0__Bacteria"])
def test_one_lineage_without_a_marked_domain_has_the_whole_file_parsed(other):
    marked = ["d__Bacteria; p__A", "d:Archaea,p:B", "k__Fungi", "sk__Eukaryota;k__Fungi"]
    assert have_marked_domains(marked)
    assert not have_marked_domains([*marked, other])


@pytest.mark.parametrize("start", range(5))
def test_unmarked_lineages_may_start_at_any_rank(start):
    names = PLAIN.split(";")[start:]
    texts = [";".join([*names, genus]) for genus in ("Blautia", "Dorea")]
    found, _ = parse_lineages([*texts, names[0], "Unassigned"])
    assert [lineage[6] for lineage in found] == ["Blautia", "Dorea", "", ""]
    assert written(found[0]).endswith("; ".join([*GUT.split("; ")[start:], "g__Blautia"]))
    assert written(found[2]).endswith(GUT.split("; ")[start])
    assert written(found[3]) == "Unassigned"


def test_dada2s_ranks_beside_their_bootstraps():
    titles = ["tax.Family", "tax.Genus", "boot.Family", "boot.Genus"]
    assert rank_titles(titles) == {"family": ["tax.Family"], "genus": ["tax.Genus"]}


BY_RANK = PLAIN.replace(";", ";;", 1)
FLY = "Arthropoda_6656;Insecta_50557;Diptera_7147;Culicidae_7157;Aedes_7158;Aedes aegypti_7159"
FISH = "Chordata_1;Actinopteri_2;order_Ambassidae_3;Ambassidae_3;Ambassis_4;Ambassis nalua_5"
ACTINO = "Bacteria;Actinobacteria;Actinobacteria"
CILIATE = "Eukaryota;SAR;Alveolata;Ciliophora;Intramacronucleata;Conthreep;Peniculia;Paramecium"
# For each reference, its headers and the name of each rank from the domain down.
REFERENCES = {
    "RDP's training set": {
        f"A|S1\tRoot;{PLAIN};Blautia": f"{BY_RANK};Blautia",
        f'A|S2\tRoot;{ACTINO};Actinobacteridae;Actinomycetales;"Frankineae";Frankiaceae;Frankia': (
            "Bacteria;;Actinobacteria;Actinobacteria;Actinomycetales;Frankiaceae;Frankia"
        ),
        "A|S3\tRoot;Bacteria;Acidobacteria;C;Gp1": "Bacteria;;Acidobacteria;C;;;Gp1",
        "A|S4\tRoot;Bacteria;Chloroflexi;Anaerolineae;Anaerolineales;Anaerolineaceae;Bellilinea": (
            "Bacteria;;Chloroflexi;Anaerolineae;Anaerolineales;Anaerolineaceae;Bellilinea"
        ),
    },
    "RDP's release": {
        "S1 x\tLineage=Root;rootrank;Bacteria;domain;A;class;B;subclass;C;genus": "Bacteria;;;A;;;C"
    },
    "MIDORI for DADA2": {
        f"{FLY};": f";;{FLY}",
        f"{FISH};": f";;{FISH}",
        "Porifera_6040;A;B;C;D;E;": ";;Porifera_6040;A;B;C;D;E",
    },
    "MIDORI's RAW": {
        "A.1.<1.>9###root_1;no rank_cellular organisms_2;domain_Eukaryota_3;kingdom_Metazoa_4;"
        "clade_X_5;order_Diptera_6;genus_Aedes_7;species_group_Y_8": (
            "Eukaryota;Metazoa;;;Diptera;;Aedes"
        )
    },
    "SILVA's export": {
        f"A1.1.9 {PLAIN};Blautia;Blautia obeum": f"{BY_RANK};Blautia;Blautia obeum",
        f"A2.1.9 {PLAIN};Blautia;Homo sapiens": f"{BY_RANK};Blautia",
        "A3.1.9 Bacteria;P;C;Chloroplast;Zea mays": "Bacteria;;P;C;Chloroplast",
        f"A4.1.9 {CILIATE};Paramecium aurelia": (
            "Eukaryota;;Ciliophora;;;;Paramecium;Paramecium aurelia"
        ),
        f"A5.1.9 {CILIATE};uncultured eukaryote": "Eukaryota;;Ciliophora;;;;Paramecium",
        "A6.1.9 Eukaryota;SAR;Rhizaria;metagenome": "Eukaryota",
    },
    "a kingdom, and no species": {
        "Eukaryota;Metazoa;Chordata;Aves;Passeriformes;Turdidae;Turdus": (
            "Eukaryota;Metazoa;Chordata;Aves;Passeriformes;Turdidae;Turdus"
        )
    },
    "mothur's fillers": {
        "Bacteria;P;C;Chloroplast;Chloroplast_fa;Chloroplast_ge;": (
            "Bacteria;;P;C;Chloroplast;Chloroplast_fa;Chloroplast_ge"
        )
    },
    "a rank left out": {
        f"{PLAIN};Blautia": f"{BY_RANK};Blautia",
        "Bacteria;Cyanobacteria;Nostocales;Nostocaceae;Nostoc": (
            "Bacteria;;Cyanobacteria;;Nostocales;Nostocaceae;Nostoc"
        ),
    },
    "fungi with subphylum and subclass": {
        "Fungi;Ascomycota;Pezizomycotina;Eurotiomycetes;Eurotiomycetidae;Eurotiales;F;G;S": (
            "Fungi;;Ascomycota;Eurotiomycetes;Eurotiales;F;G;S"
        )
    },
    "PR2 down to the genus": {"Eukaryota;TSAR;A;B;C;O;F;G": "Eukaryota;TSAR;A-B;C;O;F;G"},
}


@pytest.mark.parametrize("name", REFERENCES)
def test_ranks_come_from_what_the_reference_says(name):
    headers = list(REFERENCES[name])
    lineages, ranked = parse_lineages(map(lineage_in, headers), last_level(headers))
    assert ranked
    assert [";".join(x).rstrip(";") for x in lineages] == list(REFERENCES[name].values())


GENES = [random_letters(random.Random(seed), 300) for seed in range(4)]
LINEAGES = [f"{GUT}; g__Blautia", f"{GUT}; g__Blautia", "d__Archaea; p__Halobacteriota"]
IDS = ["r1 a note", "r2", "3"]
TABLE = "".join(f"{i.split()[0]}\t{x}\n" for i, x in zip(IDS[::-1], LINEAGES[::-1], strict=True))
EXPECTED = [
    "Feature ID\tTaxon\tConfidence",
    f"%3Da\t{LINEAGES[0]}\t1.00",
    f"b\t{LINEAGES[2]}\t1.00",
    "c\tUnassigned\t0.00",
]


def fasta(headers, genes=GENES):
    return "".join(f">{header}\n{gene}\n" for header, gene in zip(headers, genes, strict=False))


def artifact(name, text):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("1234/provenance/data/taxonomy.tsv", "other")
            archive.writestr(f"1234/data/{name}", text)

    return write


def tar(members):
    def write(path):
        with tarfile.open(path, "w:gz") as archive:
            for name, text in members.items():
                (member := tarfile.TarInfo(name)).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))

    return write


def written_files(folder, files):
    for name, content in files.items():
        if callable(content):
            content(folder / name)
        else:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    queries = [GENES[1][50:250], flipped(GENES[2]), GENES[3]]
    (folder / "q.fa").write_text(fasta(["=a size=3", "b", "c"], queries))
    return [folder / name for name in files]


@pytest.mark.parametrize(
    "files",
    [
        {
            "r.fa.gz": gzip.compress(
                fasta([f"{PLAIN};Blautia;"] * 2 + ["Archaea;Halobacteriota;"]).encode()
            )
        },
        {
            "r.fa": "\ufeff"
            + fasta(LINEAGES, [g.replace("T", "u") for g in GENES]).replace("\n", "\r\n")
        },
        {"r.fa": fasta(IDS), "t.tsv": "Feature ID\tTaxon\n" + TABLE},
        {"r.tgz": tar({"r_dev.fasta": "", "._r.fasta": "", "x/r.fasta": fasta(LINEAGES)})},
        {"r.zip": artifact("r.fasta", fasta(LINEAGES))},
        {"t.txt": TABLE, "r.fa": fasta(IDS)},
        {"r.fa": fasta(IDS), "t.csv": "id,lineage\r\n" + TABLE.replace("\t", ",")},
        {
            "seqs.qza": artifact("dna-sequences.fasta", fasta(IDS)),
            "tax.qza": artifact("taxonomy.tsv", "Feature ID\tTaxon\n" + TABLE),
        },
    ],
)
def test_every_layout_gives_the_same_table(tmp_path, files):
    references, out = written_files(tmp_path, files), tmp_path / "out.tsv"
    words = "classify", tmp_path / "q.fa", "--taxonomy", *references, "--out", out
    main([*map(str, words), "--device", "cpu"])
    assert out.read_text().splitlines() == EXPECTED


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"r.fa": fasta(IDS)}, "holds no lineage.*SEQUENCES LINEAGES"),
        ({"r.fa": fasta(["r1;size=3;"])}, "holds no lineage"),
        ({"r.fa": ""}, "has 0"),
        ({"r.fa": fasta(LINEAGES), "s.fa": fasta(LINEAGES)}, "has 2"),
        ({"r.fa": fasta([LINEAGES[0], "r2 Blautia obeum"])}, "record 2 .* has no lineage"),
        ({"r.fa": fasta([*IDS, "r4"]), "t.tsv": TABLE}, "record 4 .* same release"),
        ({"r.fa": fasta(IDS), "t.tsv": TABLE + "r2\td__Archaea\n"}, "two different lineages"),
        ({"r.fa": fasta(["a;b;c;d;e;f;g;h;i;j;k"])}, "ranks are not known. Mark each level"),
        ({"r.fa": fasta(["a;b;c;d;e"])}, "ranks are not known"),
        ({"r.tgz": tar({"a.fa": "", "b.fa": ""})}, "several references: a.fa, b.fa"),
        ({"r.fa": fasta(["d__;p__"])}, "names no taxon"),
        ({"c.qza": artifact("sklearn_pipeline.tar", "")}, "trained classifier"),
        ({"c.qza": b"PK\3\4"}, "damaged"),
        ({"c.qza": artifact("dna-sequences.fasta", ">a;b\nAC!T\n")}, r"c\.qza, record 1"),
        ({"r.fa.gz": gzip.compress(fasta(LINEAGES).encode())[:-30]}, "truncated"),
        ({"out.tsv": fasta(LINEAGES)}, "would replace"),
    ],
)
def test_faults(tmp_path, files, fault):
    references = written_files(tmp_path, files)
    with pytest.raises(InputError, match=fault):
        classify_file(tmp_path / "q.fa", references, tmp_path / "out.tsv", None, Hardware("cpu"))
    assert {path.name for path in tmp_path.iterdir()} == {*files, "q.fa"}


@pytest.mark.parametrize(
    "write", [artifact("dna-sequences.fasta", "x" * 2_000_000), tar({"r.fa": "x" * 2_000_000})]
)
def test_an_archive_over_the_limit_is_refused(tmp_path, monkeypatch, write):
    monkeypatch.setattr(archives, "MOST_UNPACKED_MB", 1)
    write(tmp_path / "r.qza")
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        check_references([tmp_path / "r.qza"])
