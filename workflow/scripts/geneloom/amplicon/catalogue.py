"""From every sample's uniques to the study's OTUs or sequence variants."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from geneloom.amplicon import tags
from geneloom.amplicon.candidates import candidates
from geneloom.amplicon.chimeras import Verdicts, find_chimeras
from geneloom.amplicon.explained import UNMERGED_NOTE
from geneloom.amplicon.options import AmpliconOptions
from geneloom.amplicon.uniques import Uniques
from geneloom.amplicon.uniques_file import treatments_in
from geneloom.amplicon.unknown_bases import with_unknown_bases
from geneloom.amplicon.unoise import denoise
from geneloom.cluster.files import write_clustering
from geneloom.cluster.greedy import cluster_packed, order_of
from geneloom.cluster.matches import MATCH, Clustering, Matches
from geneloom.cluster.options import ClusterOptions
from geneloom.files import StrPath, atomic, with_ending
from geneloom.formats.feature_ids import FeatureIds, md5_id, write_ids
from geneloom.formats.names import texts
from geneloom.formats.records import Sequences
from geneloom.kernels import Device, Hardware, Integers, Strings
from geneloom.sequence.two_bit_planes import planes_of

log = logging.getLogger(__name__)

CHIMERA_COLUMNS = ("id", "size", "left_parent", "right_parent", "crossover", "score", "sequence")


def catalogue_files(
    samples: Sequence[StrPath], prefix: StrPath, options: AmpliconOptions, hardware: Hardware
) -> None:
    """Write PREFIX.fa, its members in PREFIX.{clstr,uc,tsv}, PREFIX.chimeras.tsv, and
    ids.tsv beside them."""
    described = list(map(treatments_in, samples))
    all_long = all(any(lane.is_long for lane in lanes) for _, lanes in described)
    uniques = candidates(samples, described, options, hardware)
    device, host = hardware.device, hardware.host
    letters = with_unknown_bases(host, uniques)
    matches = _group(device, uniques, options, are_denoised=all_long)

    numbers = np.arange(len(uniques))
    leaders = np.where(matches.target < 0, numbers, matches.target)
    totals = np.zeros(len(uniques), np.int64)
    np.add.at(totals, leaders, uniques.sizes)
    centroids = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    if options.keep_chimeras:
        verdicts = Verdicts(*np.full((4, len(centroids)), -1))
    else:
        clusters = Uniques.untagged(uniques.sequences.take(host, centroids), totals[centroids])
        verdicts = _chimeras(device, clusters, options, are_consensuses=all_long)
    kept = centroids[verdicts.left < 0]
    log.info(
        "%s sequences are seen %s times or more; they make %s clusters, of which %s are chimeras",
        *(f"{n:,}" for n in (len(uniques), options.least_abundance, len(centroids))),
        f"{len(centroids) - len(kept):,}",
    )

    features = _named(letters.take(host, kept), options)
    ids = dict(zip(kept.tolist(), (feature.id for feature in features), strict=True))
    unmerged = tags.has(uniques.tags[kept], tags.UNMERGED)
    if count := np.count_nonzero(unmerged):
        log.info("%s features are forward reads alone, as their mates do not overlap", f"{count:,}")
    headers = Strings.of(
        f"{name} size={size}" + f" {UNMERGED_NOTE}" * is_unmerged
        for name, size, is_unmerged in zip(
            ids.values(), totals[kept].tolist(), unmerged.tolist(), strict=True
        )
    )
    members, clustering = _clustering(matches, leaders, kept)
    names = Strings.of([ids.get(number) or b"U%d" % (number + 1) for number in members.tolist()])
    # Only a centroid's header is written, so its members' are empty.
    centroids_before = np.concatenate([[0], np.cumsum(clustering.matches.target < 0)])
    headers = Strings(headers.data, headers.offsets[centroids_before])
    with (
        atomic(with_ending(prefix, ".chimeras.tsv")) as partial,
        atomic(Path(prefix).with_name("ids.tsv")) as listed,
    ):
        write_ids(listed, features)
        chimeras = _chimera_rows(verdicts, centroids, totals, letters, ids)
        partial.write_text("".join("\t".join(row) + "\n" for row in (CHIMERA_COLUMNS, *chimeras)))
        sequences = Sequences(names, headers, letters.take(host, members))
        write_clustering(prefix, sequences, clustering, hardware)


def _chimera_rows(
    verdicts: Verdicts, centroids: Integers, totals: Integers, letters: Strings, ids: dict[int, str]
) -> Iterator[tuple[str, ...]]:
    """`verdicts` are on the `centroids`, which are numbers of sequences, as the others go by."""
    numbers = centroids.tolist()
    columns = (column.tolist() for column in vars(verdicts).values())
    for number, left, right, crossover, score in zip(numbers, *columns, strict=True):
        if left >= 0:
            parents = (ids.get(n, f"U{n + 1}") for n in (numbers[left], numbers[right]))
            model = *parents, str(crossover), f"{score:.3f}"
            yield f"U{number + 1}", str(totals[number]), *model, letters[number].decode()


def _named(letters: Strings, options: AmpliconOptions) -> list[FeatureIds]:
    kind, sequences = "ASV" if options.method == "unoise" else "OTU", texts(letters)
    numbered = [f"{kind}{rank}" for rank in range(1, len(sequences) + 1)]
    md5s = list(map(md5_id, sequences))
    return list(
        map(FeatureIds, md5s if options.ids == "md5" else numbered, numbered, md5s, sequences)
    )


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
