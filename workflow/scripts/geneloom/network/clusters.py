"""Whether samples fall into distinct kinds: clusters with a valley in the density between them."""

from itertools import combinations

import numpy as np

from geneloom.kernels import Floats, Integers

MOST_KINDS = 12
LLOYD_STEPS = 10
POWER_STEPS = 3  # enough for components that stand out, and no others can part kinds
# With these, none of the benchmarks' real tables of one habitat has kinds, nor subsets of them,
# while mixed body sites and donors do.
WINDOW = 0.4  # of the way between two centres
DEEPEST_SHARE, LEAST_Z = 0.5, 2.5  # a valley's samples, against those of its lower peak
LEAST_EXPLAINED = 0.15


def distinct_clusters(rows: Floats, some: Integers) -> tuple[Integers, float]:
    """Each sample's kind, and the share of the variation that the kinds explain, or 0.

    `rows` are centred features by samples. The kinds are sought among `some` samples, by k-means on
    the principal components of the rows' signs, which a few extreme values cannot sway.
    """
    signs = np.sign(rows)
    signs -= signs.mean(axis=1, keepdims=True)
    scores = _principal_scores(signs, some)
    cluster = np.zeros(len(some), np.int64)
    best = np.zeros(len(scores), np.int64), 0.0
    for count in range(2, min(scores.shape[1], int(len(some) / LEAST_Z**2)) + 1):
        points = scores[some, : count - 1]  # k kinds lie in k - 1 dimensions
        cluster = _lloyd(points, _split(points, cluster))
        if cluster.max() + 1 < count:
            break
        if (kind_of := _parted(points, cluster)).any():
            kind = kind_of[_nearest(scores[:, : count - 1], _centres(points, cluster))]
            if (explained := _explained(rows, kind)) > max(best[1], LEAST_EXPLAINED):
                best = kind, explained
    return best


def _principal_scores(rows: Floats, some: Integers) -> Floats:
    """Every sample's, on the first components of `some`, by subspace iteration.

    Large products go through einsum: BLAS would start threads beyond the job's own.
    """
    own = rows.take(some, axis=1)
    axes = own.T[np.linspace(0, len(some) - 1, MOST_KINDS + 4).astype(int)]
    for _ in range(POWER_STEPS):
        weights = np.linalg.qr(np.einsum("kf,fs->ks", axes, own).T).Q.T.copy()
        axes = np.einsum("ks,fs->kf", weights, own)
    values, vectors = np.linalg.eigh(np.einsum("kf,lf->kl", axes, axes))
    top = np.flatnonzero(values > 1e-9 * values[-1])[::-1][:MOST_KINDS]
    axes = np.einsum("kl,kf->lf", vectors[:, top] / np.sqrt(values[top]), axes)
    return np.einsum("kf,fs->ks", axes, rows).T


def _parted(points: Floats, cluster: Integers) -> Integers:
    """The kind of each cluster: those with no valley between them are of one."""
    centres = _centres(points, cluster)
    kind = np.arange(len(centres))
    for a, b in combinations(range(len(centres)), 2):
        axis = centres[b] - centres[a]
        along = (points[(cluster == a) | (cluster == b)] - centres[a]) @ axis / (axis @ axis)
        left, valley, right = (int(np.sum(abs(along - at) < WINDOW / 2)) for at in (0, 0.5, 1))
        peak = min(left, right)
        if valley >= DEEPEST_SHARE * peak or (peak - valley) ** 2 < LEAST_Z**2 * (peak + valley):
            kind[kind == kind[b]] = kind[a]
    return np.unique(kind, return_inverse=True)[1]


def _members(kind: Integers) -> Floats:
    return (kind[:, None] == np.unique(kind)).astype(np.float64)


def _centres(points: Floats, kind: Integers) -> Floats:
    members = _members(kind)
    return members.T @ points / members.sum(axis=0)[:, None]


def _nearest(points: Floats, centres: Floats) -> Integers:
    """Numbered without gaps."""
    nearest = (np.square(centres).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
    return np.unique(nearest, return_inverse=True)[1]


def _split(points: Floats, kind: Integers) -> Integers:
    """Halves the kind that is widest in one direction."""
    centred = points - _centres(points, kind)[kind]
    axes = [np.linalg.svd(centred[kind == x], full_matrices=False) for x in range(kind.max() + 1)]
    widest = int(np.argmax([axis.S[0] for axis in axes]))
    moved = (kind == widest) & (centred @ axes[widest].Vh[0] > 0)
    return np.where(moved, len(axes), kind)


def _lloyd(points: Floats, kind: Integers) -> Integers:
    for _ in range(LLOYD_STEPS):
        before, kind = kind, _nearest(points, _centres(points, kind))
        if np.array_equal(kind, before):
            break
    return kind


def _explained(rows: Floats, kind: Integers) -> float:
    """Adjusted R squared."""
    members = _members(kind)
    share = (
        np.square(np.einsum("fs,ks->fk", rows, members.T.copy())) / members.sum(axis=0)
    ).sum() / np.square(rows).sum()
    return float(1 - (1 - share) * (len(kind) - 1) / (len(kind) - members.shape[1]))
