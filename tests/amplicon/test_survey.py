"""Studies that need a treatment of their own, with no option to say so."""

import random
from collections import Counter

import pytest
from Bio.Seq import reverse_complement

from amplicon.plain import batch, instance, mutate, random_bases, sequences_of, substitute
from amplicon.test_study import rows, run
from geneloom.amplicon.files import list_treatments
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.survey import survey
from geneloom.formats.oligos import known_primers
from geneloom.formats.records import Lane, Sample
from geneloom.kernels import Hardware

PRIMER = {primer.name: primer.sequence for primer in known_primers()}
V4 = PRIMER["515F"], PRIMER["806R"]
UNLISTED = "TTGACCAYTGGACRTTAC", "GGATCWTTCAGGCAYTAGGC"
OVERHANG = "TCGTCGGCAGCGTCAGATGTGTATAAGAGACAG"


def organisms(rng, lengths):
    return [random_bases(rng, length) for length in lengths]


def amplified(rng, insert, primers):
    return instance(rng, primers[0]) + insert + reverse_complement(instance(rng, primers[1]))


def mates(molecule, length=200):
    return [molecule[:length], reverse_complement(molecule)[:length]]


def treated(device, reads, paired=True, **changes):
    """The treatment, and the sequences that it gives."""
    options, reads = AmpliconOptions(**changes), batch(device, reads, paired)
    treatment = survey(device, reads, options)
    return treatment, [bases for bases, *_ in sequences_of(device, reads, treatment, options)]


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("names", ["515F 806R", "341F 805R", "ITS1F ITS2", "mlCOIintF jgHCO2198"])
def test_known_primers_are_found_behind_a_pad(device, names, paired):
    rng, primers = random.Random(1), [PRIMER[name] for name in names.split()]
    inserts, pad = ["C" + bases + "GG" for bases in organisms(rng, [150] * 20)], "ACCTA" * 9
    molecules = [pad + amplified(rng, insert, primers) for insert in inserts]
    molecules[::2] = map(reverse_complement, molecules[::2])
    reads = [read for m in molecules for read in mates(m)] if paired else molecules
    treatment, found = treated(device, reads, paired)
    assert found == inserts
    assert [*treatment.primers.forward, *treatment.primers.reverse] == primers
    assert (treatment.primers.origin, treatment.orientation) == ("found", "mixed")


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(
    "names",
    ["MiFish-U-F MiFish-U-R", "12S-V5-F 12S-V5-R", "teleo-F teleo-R", "16Smam1 16Smam2"],
)
def test_the_primers_of_animal_markers_are_not_confused(cpu, names, paired):
    rng, primers = random.Random(1), [PRIMER[name] for name in names.split()]
    inserts = ["C" + bases + "GG" for bases in organisms(rng, [62] * 20)]
    molecules = [amplified(rng, insert, primers) for insert in inserts]
    reads = [read for m in molecules for read in mates(m)] if paired else molecules
    assert treated(cpu, reads, paired)[1] == inserts


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(
    "typed",
    [
        UNLISTED,
        [UNLISTED[0], reverse_complement(UNLISTED[1])],
        [OVERHANG * 2 + primer for primer in UNLISTED],
        [UNLISTED[0], reverse_complement(OVERHANG + UNLISTED[1])],
        ["ITS3," + UNLISTED[0], UNLISTED[1]],
        ["ITS3", *UNLISTED],
        [*UNLISTED, "ITS4"],
    ],
)
def test_given_primers_are_taken_as_the_reads_have_them(cpu, typed, paired):
    rng = random.Random(2)
    inserts = organisms(rng, [150] * 20)
    molecules = [amplified(rng, insert, UNLISTED) for insert in inserts]
    reads = [read for m in molecules for read in mates(m, 150)] if paired else molecules
    assert treated(cpu, reads, paired, primers=typed)[1] == inserts


def test_a_pool_of_known_primers_is_found(cpu):
    rng = random.Random(3)
    inserts = organisms(rng, [200] * 40)
    forward = ["gITS7"] * 37 + ["ITS3"] * 3
    molecules = (
        amplified(rng, insert, (PRIMER[name], PRIMER["ITS4"]))
        for insert, name in zip(inserts, forward, strict=True)
    )
    assert treated(cpu, [read for m in molecules for read in mates(m)])[1] == inserts


def test_given_primers_pick_their_marker_however_rare(cpu):
    rng, its = random.Random(3), (PRIMER["ITS3"], PRIMER["ITS4"])
    inserts = organisms(rng, [200] * 50)
    molecules = (amplified(rng, insert, its if at else V4) for at, insert in enumerate(inserts))
    reads = [read for molecule in molecules for read in mates(molecule)]
    assert treated(cpu, reads, primers=V4)[1] == [inserts[0]] + [""] * 49


def test_a_primers_site_inside_the_gene_is_no_primer(cpu):
    rng = random.Random(4)
    after_its3 = "GAAATGCGATAAGTAATGTGAATTGCAGAATTCAGTGAATCATCGAATCTTTG"
    inserts = [after_its3 + bases for bases in organisms(rng, [200] * 20)]
    assert treated(cpu, [read for insert in inserts for read in mates(insert)])[1] == inserts
    # Single reads of V3-V4 that end a little after the site of 515F.
    reads = [bases + instance(rng, V4[0]) + "TACGGAGG" for bases in organisms(rng, [173] * 20)]
    assert treated(cpu, reads, paired=False)[1] == reads


def test_an_unlisted_degenerate_primer_is_cut_unless_none_is_given(cpu):
    rng = random.Random(5)
    inserts = organisms(rng, [250] * 5)
    reads = [read for insert in inserts * 20 for read in mates(amplified(rng, insert, UNLISTED))]
    assert len(set(treated(cpu, reads)[1])) == 5
    assert len(set(treated(cpu, reads, primers=["None"])[1])) > 40


def test_real_variants_near_a_reads_start_are_no_primer(cpu):
    inserts = organisms(random.Random(6), [250] * 5)
    inserts += [substitute(insert, [10]) for insert in inserts[:2]]
    reads = [read for insert in inserts * 20 for read in mates(insert)]
    assert set(treated(cpu, reads)[1]) == set(inserts)


def test_given_options_overrule_the_survey(cpu):
    reads = [(bases, [20] * 250) for bases in organisms(random.Random(7), [250] * 20)]
    assert treated(cpu, reads, False)[0].max_expected_errors == 4
    given = treated(cpu, reads, False, max_expected_errors=1, min_amplicon_length=120)[0]
    assert (given.max_expected_errors, given.min_length) == (1, 120)


def test_very_poor_ends_are_cut_off_single_reads(cpu):
    reads = [(bases, [35] * 200 + [8] * 50) for bases in organisms(random.Random(8), [250] * 20)]
    assert treated(cpu, reads, False)[0].truncate == 210


def test_whole_amplicons_of_many_lengths_are_not_cut(cpu):
    inserts = organisms(random.Random(9), range(200, 400, 20)) * 5
    assert treated(cpu, inserts, False)[1] == inserts


def test_long_reads_are_told_by_their_length_or_their_noise(cpu):
    rng = random.Random(10)

    def is_long(length, quality):
        reads = [random_bases(rng, length + rng.randrange(20)) for _ in range(20)]
        return treated(cpu, [(r, [quality] * len(r)) for r in reads], False)[0].is_long

    found = is_long(1400, 30), is_long(450, 17), is_long(450, 35), is_long(250, 17)
    assert found == (True, True, False, False)


def called(rng, bases, quality):
    wrong = [at for at in range(len(bases)) if rng.random() < 10 ** (-quality / 10)]
    return substitute(bases, set(wrong)), chr(33 + quality) * len(bases)


def failed_cycle(reads, cycles=1):
    (bases, qualities), mate = reads
    return (bases[:40] + "N" * cycles + bases[40 + cycles :], qualities), mate


def sequenced(rng, molecule, length=200, quality=38):
    return [called(rng, read, quality) for read in mates(molecule, length)]


def run_reads(folder, samples, **changes):
    """The catalogue and the counts of samples that are lists of reads, each a list of mates."""
    study = []
    for number, reads in enumerate(samples):
        paths = [folder / f"{number}.{mate}.fq" for mate in range(len(reads[0]))]
        for path, own in zip(paths, zip(*reads, strict=True), strict=True):
            path.write_text("".join(f"@r{i}\n{b}\n+\n{q}\n" for i, (b, q) in enumerate(own)))
        study.append(Sample(str(number), (Lane(*paths),)))
    return run(Hardware("cpu", threads=1), folder, study, **changes)[:2]


# The lengths of the inserts, and how each of two runs reads one.
STUDIES = {
    "one run has no primers": (
        [253] * 3,
        lambda rng, insert, second: sequenced(
            rng, insert if second else amplified(rng, insert, V4)
        ),
    ),
    "runs are cut differently": (
        [253] * 3,
        lambda rng, insert, second: sequenced(rng, insert[12:] if second else insert[:-9]),
    ),
    "short and long inserts": (
        [80, 130, 600],
        lambda rng, insert, second: sequenced(rng, amplified(rng, insert, V4)),
    ),
    "one run's mates do not overlap": (
        [425] * 3,
        lambda rng, insert, second: sequenced(rng, insert, 150 if second else 250),
    ),
    "unmerged pairs come either way round": (
        [500] * 3,
        lambda rng, insert, second: rng.sample(sequenced(rng, insert), 2),
    ),
    "single reads have 2.5% errors": (
        [253] * 3,
        lambda rng, insert, second: [called(rng, insert, 16 if second else 38)],
    ),
    "one run is poor": (
        [330] * 3,
        lambda rng, insert, second: sequenced(rng, insert, quality=20 if second else 38),
    ),
    "every run is so poor that no two reads are equal": (
        [330] * 3,
        lambda rng, insert, second: sequenced(rng, insert, quality=17),
    ),
    "single reads are very short": (
        [45] * 3,
        lambda rng, insert, second: [called(rng, insert, 38)],
    ),
    "a cycle failed in every read": (
        [330] * 3,
        lambda rng, insert, second: failed_cycle(sequenced(rng, insert)),
    ),
    "many cycles failed in every read": (
        [330] * 3,
        lambda rng, insert, second: failed_cycle(sequenced(rng, insert), 5),
    ),
    "many cycles failed in one run": (
        [330] * 3,
        lambda rng, insert, second: failed_cycle(sequenced(rng, insert), 20 * second),
    ),
    "one insert is far shorter": (
        [60, 370, 370],
        lambda rng, insert, second: sequenced(rng, amplified(rng, insert, V4), 250),
    ),
    "short noisy reads have flat qualities": (
        [253] * 3,
        lambda rng, insert, second: [called(rng, mutate(rng, insert, 6), 30)],
    ),
    "single reads are ragged": (
        [253] * 3,
        lambda rng, insert, second: [called(rng, insert[: rng.randint(180, 250)], 38)],
    ),
    "noisy long reads": (
        [900] * 3,
        lambda rng, insert, second: [called(rng, amplified(rng, mutate(rng, insert, 6), V4), 25)],
    ),
}


@pytest.mark.parametrize("method", ["otus", "unoise"])
@pytest.mark.parametrize("name", STUDIES)
def test_each_organism_is_one_feature_with_its_reads(tmp_path, name, method):
    rng, (lengths, read) = random.Random(11), STUDIES[name]
    inserts = organisms(rng, lengths)
    samples = [[read(rng, insert, second) for insert in inserts * 40] for second in (False, True)]
    catalogue, table = run_reads(tmp_path, samples, method=method)
    sources = Counter(
        insert
        for bases in catalogue.values()
        for insert in inserts
        if all(piece in insert or reverse_complement(piece) in insert for piece in bases.split("N"))
    )
    assert (len(catalogue), sources) == (3, Counter(inserts))
    assert all(len(counts) == 3 and min(counts.values()) >= 34 for counts in table.values())


def relatives(rng, count, length):
    ancestor = random_bases(rng, length)
    return [substitute(ancestor, rng.sample(range(length), length // 15)) for _ in range(count)]


def test_single_reads_of_both_ends_that_overlap_give_one_feature(tmp_path):
    rng = random.Random(13)
    inserts = relatives(rng, 4, 350)
    ends = [[[called(rng, mates(insert)[end], 60)] for insert in inserts] for end in (0, 1)]
    for forward_only in (0, 1):
        samples = [ends[0] * 30 + ends[1] * 32, ends[forward_only] * 20]
        catalogue, table = run_reads(tmp_path, samples)
        assert set(catalogue.values()) == {bases for [(bases, _)] in ends[forward_only]}
        assert list(table["1"].values()) == [20] * 4
    assert len(run_reads(tmp_path, samples, primers=["none"])[0]) == 8
    pooled = [ends[0] * 30 + ends[1] * 10, ends[0] * 10 + ends[1] * 30]
    assert len(run_reads(tmp_path, pooled)[0]) == 8


@pytest.mark.parametrize("primers", [("", ""), UNLISTED, ("TTGACCACTGGACGTTAC", V4[1])])
def test_ends_that_do_not_overlap_are_told_by_their_abundances(tmp_path, primers):
    rng = random.Random(20)
    inserts, samples = relatives(rng, 6, 500), []
    for _ in range(5):
        weights = [rng.lognormvariate(0, 1) for _ in inserts]
        molecules = (amplified(rng, one, primers) for one in rng.choices(inserts, weights, k=600))
        samples.append([[called(rng, rng.choice(mates(one)), 40)] for one in molecules])
    catalogue, table = run_reads(tmp_path, samples)
    assert len(catalogue) == 6
    assert all(250 < sum(counts.values()) < 350 for counts in table.values())


@pytest.mark.parametrize("primers", [("", ""), ("", PRIMER["ITS2"]), (V4[0], PRIMER["ITS2"])])
@pytest.mark.parametrize(("samples", "spread"), [(1, 0), (4, 8)])
def test_two_markers_in_equal_parts_keep_all_their_reads(tmp_path, samples, spread, primers):
    rng = random.Random(21)
    markers = [[instance(rng, own) + one for one in relatives(rng, 6, 200)] for own in primers]

    def reads_of(marker):
        weights = [rng.uniform(1, 1 + spread) for _ in marker]
        return [[called(rng, bases, 40)] for bases in rng.choices(marker, weights, k=300)]

    study = [reads_of(markers[0]) + reads_of(markers[1]) for _ in range(samples)]
    catalogue, table = run_reads(tmp_path, study)
    assert len(catalogue) == 12
    assert [sum(counts.values()) for counts in table.values()] == [600] * samples


def test_the_end_that_primers_show_to_be_forward_is_kept(tmp_path):
    rng = random.Random(18)
    for _ in range(3):
        inserts = relatives(rng, 4, 330)
        cut = [[called(rng, end, 60)] for insert in inserts * 20 for end in mates(insert)]
        ends = [mates(amplified(rng, insert, V4)) for insert in inserts * 20]
        few_reverse = [[called(rng, end[at < 3], 60)] for at, end in enumerate(ends)] * 2
        catalogue, table = run_reads(tmp_path, [cut, few_reverse])
        assert len(catalogue) == 4 and list(table["0"].values()) == [20] * 4
        assert sum(table["1"].values()) == 2 * (80 - 3)


def test_single_reads_with_spacers_are_not_of_two_ends(tmp_path):
    rng = random.Random(19)
    inserts = relatives(rng, 6, 250) * 20
    reads = [[called(rng, insert[start:][:200], 30)] for insert in inserts for start in (0, 5)]
    counts = run_reads(tmp_path, [reads], min_abundance=4)[1]["0"]
    assert list(counts.values()) == [40] * 6


def test_whole_reads_of_both_strands_all_count(tmp_path):
    rng = random.Random(14)
    reads = [[called(rng, end, 60)] for one in relatives(rng, 4, 200) for end in mates(one)]
    assert list(run_reads(tmp_path, [reads * 10])[1]["0"].values()) == [20] * 4


def test_a_rare_variant_whose_reads_all_differ_in_their_spacers_is_found(tmp_path):
    rng = random.Random(15)
    common, rare = organisms(rng, [250] * 2)
    forms = [(start, 250 - end) for start in range(3) for end in range(3)]
    inserts = [insert[start:end] for insert in [common] * 5 + [rare] for start, end in forms]
    reads = [sequenced(rng, insert, quality=60) for insert in inserts]
    catalogue, table = run_reads(tmp_path, [reads], method="unoise")
    assert list(catalogue.values()) == [common[2:-2], rare[2:-2]]
    assert table["0"] == {0: 45, 1: 9}


def test_unlisted_degenerate_primers_are_cut_behind_spacers_and_on_both_strands(tmp_path):
    rng = random.Random(16)
    molecules = [
        rng.choice(["", "A", "CA"]) + amplified(rng, insert, UNLISTED)
        for insert in relatives(rng, 4, 250) * 150
    ]
    reads = [rng.sample(sequenced(rng, molecule, quality=60), 2) for molecule in molecules]
    assert list(run_reads(tmp_path, [reads], method="unoise")[1]["0"].values()) == [150] * 4


def test_junk_without_the_given_primers_gives_no_feature(tmp_path):
    rng = random.Random(17)
    *inserts, only_cut = relatives(rng, 4, 250)
    marker = [sequenced(rng, amplified(rng, insert, V4), quality=60) for insert in inserts * 2]
    junk = [sequenced(rng, random_bases(rng, 260), quality=60)] * 100
    cut = [sequenced(rng, only_cut, quality=60)] * 5
    catalogue, table = run_reads(tmp_path, [marker, junk, cut], primers=V4)
    assert (set(catalogue.values()), table["1"]) == ({*inserts, only_cut}, {})
    assert set(run_reads(tmp_path, [marker + junk], primers=V4)[0].values()) == set(inserts)
    assert len(run_reads(tmp_path, [marker + cut * 20], primers=V4)[0]) == 4


def test_each_lane_has_a_row_of_its_own(tmp_path):
    rng = random.Random(12)
    insert = random_bases(rng, 140)
    for name, bases in (("with", amplified(rng, insert, V4)), ("without", insert)):
        records = (f"@r{i}\n{bases}\n+\n{'I' * len(bases)}\n" for i in range(3))
        (tmp_path / name).write_text("".join(records))
    study = [Sample("=s", (Lane(tmp_path / "with"), Lane(tmp_path / "without")))]
    study.append(Sample("b", study[0].lanes[1:]))
    assert run(Hardware("cpu", threads=1), tmp_path, study)[1] == {"=s": {0: 6}, "b": {0: 3}}
    list_treatments([tmp_path / "=s.u", tmp_path / "b.u"], tmp_path / "t.tsv")
    titles, *lanes = rows(tmp_path / "t.tsv")
    first, second, other = (dict(zip(titles, row, strict=True)) for row in lanes)
    assert not first["sample"].startswith("=")
    assert (first["forward_primer"], first["median_length"]) == (f"515F {V4[0]}", "140")
    assert (second["lane"], second["forward_primer"]) == ("2", "")
    assert second | {"sample": "b", "lane": "1"} == other
