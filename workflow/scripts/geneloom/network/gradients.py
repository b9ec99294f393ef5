"""Hidden gradients: factors that so many features follow that their scores can stand for a column.

Unlike the hidden factors of the second test, they are taken out before the search. It then sees the
edges that they mask, and is spared the sets of nodes that are all linked through them.
"""

import numpy as np

from geneloom.kernels import Floats
from geneloom.network.algebra import principal_components
from geneloom.network.factors import LEAST_GAP, MOST_FACTORS, over_noise
from geneloom.network.residuals import are_few
from geneloom.network.sketch import Sketch

LEAST_EXPLAINED = 0.1  # of all variation; a real community's own components reach 7%
# A hub leaves at most this share of the scores unexplained, and half of what the third best does.
MOST_LEFT_BY_A_HUB = 0.2


def hidden_gradients(sketch: Sketch) -> list[Floats]:
    """The scores of the first principal components, if a gap parts them from the rest."""
    features, samples = sketch.rows.shape
    if are_few(features, samples):
        return []
    found = principal_components(sketch.subset.host, sketch.rows, MOST_FACTORS + 1)
    variances = found.variances
    is_last = (variances[:-1] >= LEAST_GAP * variances[1:]) & over_noise(
        variances[:-1], features / sketch.freedom
    )
    is_large = variances[:-1] >= LEAST_EXPLAINED * features
    count = 1 + np.flatnonzero(is_last & is_large).max(initial=-1)
    weights = np.square(found.loadings[:count])
    return [
        scores
        for scores, own, variance in zip(found.scores, weights, variances, strict=False)
        # Regressing out a sum of few rows would link those, as closure does.
        if not are_few(int(1 / np.square(own).sum()), samples) and not _is_a_hub(own * variance)
    ]


def _is_a_hub(explained: Floats) -> bool:
    """From each feature's R squared with the scores."""
    least, _, third = np.sort(1 - explained)[:3]
    return bool(least < min(MOST_LEFT_BY_A_HUB, third / 2))
