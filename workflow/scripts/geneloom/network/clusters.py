"""Distinct kinds of samples: k-means clusters with a valley in the density between them."""

from itertools import combinations

import numpy as np

from geneloom.kernels import Device, Floats, Integers
from geneloom.network.algebra import principal_components, products, scattered
from geneloom.network.strata import label_means, numbered

MOST_CLUSTERS, MOST_SAMPLES = 12, 400
LLOYD_STEPS = 10
# With these, none of the benchmarks' real tables of one habitat has clusters, nor subsets of them,
# while mixed body sites and donors do.
WINDOW = 0.4  # of the way between two centres
DEEPEST_SHARE, LEAST_Z = 0.5, 2.5  # a valley's samples, against those of its lower peak


def distinct_clusters(host: Device, rows: Floats) -> list[Integers]:
    """Ways to label the samples of the centred `rows`, each with a valley between any two labels.

    The k-means run on the rows' principal components.
    """
    some = scattered(rows.shape[1], MOST_SAMPLES)
    loadings = principal_components(host, rows[:, some], min(MOST_CLUSTERS, len(rows))).loadings
    scores = products(host, rows.T, loadings)
    cluster, found = np.zeros(len(some), np.int64), []
    for count in range(2, min(len(loadings), int(len(some) / LEAST_Z**2)) + 1):
        points = scores[some, : count - 1]  # k clusters lie in k - 1 dimensions
        cluster = _lloyd(host, points, _split(points, cluster))
        if cluster.max() + 1 < count:
            break
        if (merged := _merged(points, cluster)).any():
            nearest = _nearest(host, scores[:, : count - 1], _centres(points, cluster))
            found.append(numbered(merged[nearest]))
    return found


def refined(host: Device, rows: Floats, labels: Integers) -> Integers:
    """By k-means on the rows themselves, since a label that merged clusters has ragged borders."""
    return numbered(_lloyd(host, np.ascontiguousarray(rows.T), labels))


def _merged(points: Floats, cluster: Integers) -> Integers:
    """A label for each cluster: those with no valley between them share one."""
    centres = _centres(points, cluster)
    label = np.arange(len(centres))
    for a, b in combinations(range(len(centres)), 2):
        axis, own = centres[b] - centres[a], points[(cluster == a) | (cluster == b)] - centres[a]
        along = (own * axis).sum(axis=1) / np.square(axis).sum()
        left, valley, right = (np.count_nonzero(abs(along - at) < WINDOW / 2) for at in (0, 0.5, 1))
        peak = min(left, right)
        if valley >= DEEPEST_SHARE * peak or (peak - valley) ** 2 < LEAST_Z**2 * (peak + valley):
            label[label == label[b]] = label[a]
    return numbered(label)


def _centres(points: Floats, cluster: Integers) -> Floats:
    return label_means(points.T, cluster).T


def _nearest(host: Device, points: Floats, centres: Floats) -> Integers:
    distances = np.square(centres).sum(axis=1) - 2 * products(host, points, centres)
    nearest: Integers = distances.argmin(axis=1)
    return nearest


def _split(points: Floats, cluster: Integers) -> Integers:
    """Halves the cluster that is widest along one of the components."""
    centred, count = points - _centres(points, cluster)[cluster], cluster.max() + 1
    spread = _centres(np.square(centred), cluster) * np.bincount(cluster)[:, None]
    widest, axis = np.unravel_index(spread.argmax(), spread.shape)
    return numbered(np.where((cluster == widest) & (centred[:, axis] > 0), count, cluster))


def _lloyd(host: Device, points: Floats, cluster: Integers) -> Integers:
    for _ in range(LLOYD_STEPS):
        nearest = _nearest(host, points, _centres(points, cluster))
        if np.array_equal(nearest, cluster):
            break
        cluster = np.unique(nearest, return_inverse=True)[1]
    return cluster
