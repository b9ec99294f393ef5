"""From every sample's uniques to the study's OTUs or sequence variants."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.chimeras import Verdicts, find_chimeras
from geneloom.amplicon.explained import UNMERGED_NOTE
from geneloom.amplicon.fate import heavy_loss
from geneloom.amplicon.forms import join_forms
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.orient import orient
from geneloom.amplicon.pool import pool_samples
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import SampleUniques, treatments_in
from geneloom.amplicon.unknown_bases import fill_unknown_bases, with_unknown_bases
from geneloom.amplicon.unoise import denoise
from geneloom.cluster.files import write_clustering
from geneloom.cluster.greedy import cluster_packed, order_of
from geneloom.cluster.matches import MATCH, Clustering, Matches
from geneloom.cluster.options import ClusterOptions
from geneloom.consensus import find_consensuses
from geneloom.errors import InputError
from geneloom.files import StrPath, atomic, with_ending
from geneloom.formats.feature_ids import FeatureIds, md5_id, write_ids
from geneloom.formats.records import Sequences
from geneloom.kernels import Device, Hardware, Strings
from geneloom.sequence.two_bit_planes import planes_of

log = logging.getLogger(__name__)

CHIMERA_COLUMNS = ("id", "size", "left_parent", "right_parent", "crossover", "score", "sequence")


def catalogue_files(
    samples: Sequence[StrPath], prefix: StrPath, options: AmpliconOptions, hardware: Hardware
) -> None:
    """Write PREFIX.fa, its members in PREFIX.{clstr,uc,tsv}, PREFIX.chimeras.tsv, and
    ids.tsv beside them."""
    long = [any(lane.is_long for lane in treatments_in(path)[1]) for path in samples]
    uniques = _candidates(samples, long, options, hardware)
    device, host = hardware.device, hardware.host
    letters = with_unknown_bases(host, uniques)
    matches = _group(device, uniques, options, are_denoised=all(long))

    numbers = np.arange(len(uniques))
    leaders = np.where(matches.target < 0, numbers, matches.target)
    totals = np.zeros(len(uniques), np.int64)
    np.add.at(totals, leaders, uniques.sizes)
    centroids = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    if options.keep_chimeras:
        verdicts = Verdicts(*np.full((4, len(centroids)), -1))
    else:
        clusters = Uniques.untagged(uniques.sequences.take(host, centroids), totals[centroids])
        verdicts = _chimeras(device, clusters, options, are_consensuses=all(long))
    kept = centroids[verdicts.left < 0]
    log.info(
        "%s sequences are seen %s times or more; they make %s clusters, of which %s are chimeras",
        *(f"{n:,}" for n in (len(uniques), options.least_abundance, len(centroids))),
        f"{len(centroids) - len(kept):,}",
    )

    ids = [f"U{number}" for number in range(1, len(uniques) + 1)]
    features = _named(letters.take(host, kept), options)
    for number, feature in zip(kept.tolist(), features, strict=True):
        ids[number] = feature.id
    members, clustering = _clustering(matches, leaders, kept)
    sizes = np.where(totals > 0, totals, uniques.sizes)
    unmerged = tags.has(uniques.tags, tags.UNMERGED)
    if count := np.count_nonzero(unmerged[kept]):
        log.info("%s features are forward reads alone, as their mates do not overlap", f"{count:,}")
    notes = np.where(unmerged, f" {UNMERGED_NOTE}", "")[members].tolist()
    names = [ids[number] for number in members.tolist()]
    headers = map("{} size={}{}".format, names, sizes[members].tolist(), notes)
    sequences = Sequences(Strings.of(names), Strings.of(headers), letters.take(host, members))
    with (
        atomic(with_ending(prefix, ".chimeras.tsv")) as partial,
        atomic(Path(prefix).with_name("ids.tsv")) as listed,
    ):
        write_ids(listed, features)
        with partial.open("w") as file:
            print(*CHIMERA_COLUMNS, sep="\t", file=file)
            for c in np.flatnonzero(verdicts.left >= 0):
                number, left, right = centroids[[c, verdicts.left[c], verdicts.right[c]]]
                model = ids[left], ids[right], verdicts.crossover[c], f"{verdicts.score[c]:.3f}"
                row = ids[number], totals[number], *model, letters[number].decode()
                print(*row, sep="\t", file=file)
        write_clustering(prefix, sequences, clustering, hardware)


def _named(letters: Strings, options: AmpliconOptions) -> list[FeatureIds]:
    kind, features = "ASV" if options.method == "unoise" else "OTU", []
    for rank, sequence in enumerate(map(bytes.decode, letters.tolist()), 1):
        numbered, md5 = f"{kind}{rank}", md5_id(sequence)
        features.append(
            FeatureIds(md5 if options.ids == "md5" else numbered, numbered, md5, sequence)
        )
    return features


def _candidates(
    samples: Sequence[StrPath], long: Sequence[bool], options: AmpliconOptions, hardware: Hardware
) -> Uniques:
    """The sequences that are abundant enough for the catalogue: one for each organism's forms, on
    one strand, by falling size. `long` says which samples need a consensus."""
    least, host = options.least_abundance, hardware.host
    exact = [path for path, is_long in zip(samples, long, strict=True) if not is_long]
    # Forms that are each too rare may add up.
    uniques, prevalence = pool_samples(host, exact, min(least, 2))
    if any(long):
        found = _consensuses(hardware.device, list(compress(samples, long)))
        uniques = Uniques.join([uniques, found])
        order = np.argsort(-uniques.sizes, kind="stable")
        prevalence = np.concatenate([prevalence, np.ones_like(found.sizes)])[order]
        uniques = uniques.take(host, order)
    uniques = fill_unknown_bases(host, orient(hardware.device, uniques))
    uniques = join_forms(hardware.device, uniques, prevalence)
    uniques = uniques.take(host, np.flatnonzero(uniques.sizes >= least))
    if not len(uniques):
        raise InputError(
            f"there is no catalogue, since no sequence is seen {least} times or more "
            + _what_became_of(samples)
        )
    return uniques


def _consensuses(device: Device, samples: Sequence[StrPath]) -> Uniques:
    loaded = (SampleUniques.load(path).uniques for path in samples)
    passed = (u.take(device.host, np.flatnonzero(~tags.has(u.tags, tags.POOR))) for u in loaded)
    return Uniques.untagged(*find_consensuses(device, ((u.sequences, u.sizes) for u in passed)))


def _what_became_of(samples: Sequence[StrPath]) -> str:
    """Words for a study's reads, when none makes a feature."""
    fate, stored = Counter[str](), 0
    for sample in map(SampleUniques.load, samples):
        fate.update(sample.fate)
        stored += int(sample.uniques.sizes.sum())
    advice = "add reads, or lower min_abundance"
    if 2 * fate["filtered"] < stored:
        advice = "most reads fail the filter: leave out max_expected_errors and max_differences"
    steps = ", ".join(f"{step} {left:,}" for step, left in fate.items())
    return f"(reads: {steps}); {heavy_loss(fate, stored) or advice}"


def _group(
    device: Device, uniques: Uniques, options: AmpliconOptions, *, are_denoised: bool
) -> Matches:
    """Each sequence's match with its centroid; a centroid has none."""
    if options.method == "otus":
        rule = ClusterOptions(identity=options.otu_identity, coverage=1.0, order="abundance")
        packed = planes_of(device.host, uniques.sequences)
        order = order_of(packed, rule, uniques.sizes, fixed=0)
        return cluster_packed(device, packed, order, 0, rule).matches
    if are_denoised:
        return Matches.none(len(uniques))
    rows, lengths = np.zeros(len(uniques), MATCH), uniques.sequences.lengths
    rows["target"], rows["edits"] = denoise(device, uniques, options.unoise_alpha)
    rows["aligned"] = np.minimum(lengths, lengths[rows["target"]])
    return Matches.of(rows)


def _chimeras(
    device: Device, clusters: Uniques, options: AmpliconOptions, *, are_consensuses: bool
) -> Verdicts:
    exact = options.method == "unoise"
    verdicts = find_chimeras(device, clusters, options.chimera_ratio, exact=exact)
    if not (exact and are_consensuses):
        return verdicts
    # The consensus of a few chimeric reads has an error or two, which no exact model explains.
    loose = find_chimeras(device, clusters, options.chimera_ratio)
    columns = zip(vars(verdicts).values(), vars(loose).values(), strict=True)
    return Verdicts(*(np.where(verdicts.left < 0, other, own) for own, other in columns))


def _clustering(
    matches: Matches, leaders: NDArray[np.int64], kept: NDArray[np.int64]
) -> tuple[NDArray[np.int64], Clustering]:
    """The members of the centroids `kept`, cluster by cluster, and a clustering of those alone."""
    ranks = np.full(len(leaders), len(kept))
    ranks[kept] = np.arange(len(kept))
    ranks = ranks[leaders]
    members = np.argsort(ranks, kind="stable")[: np.count_nonzero(ranks < len(kept))]
    own = Matches(**{name: column[members] for name, column in vars(matches).items()})
    founders = np.flatnonzero(own.target < 0)
    own.target[:] = np.where(own.target < 0, -1, founders[ranks[members]])
    return members, Clustering(np.arange(len(members)), own)
