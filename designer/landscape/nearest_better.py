"""The nearest-better set (Kerschke et al., 2015): funnels, seen from each point's nearest better point."""

import numpy as np

from designer.landscape.geometry import NO_POINT, nearest_better
from designer.landscape.statistics import correlation, deviation, mean
from modular_ec.compiled import Floats, Integers

# On a grid the distances differ by rounding alone, and that is no spread to divide by.
SMALLEST_RELATIVE_SPREAD = 1e-9


def nearest_better_features(distances: Floats, nearest: Integers, y: Floats) -> dict[str, float]:
    """A point with no strictly better one has no edge, and takes the distance to its nearest neighbour."""
    better = nearest_better(distances, y)
    has_better = better != NO_POINT
    points = np.arange(len(y))
    to_nearest = distances[points, nearest]
    to_better = distances[points, np.where(has_better, better, nearest)]
    in_degrees = np.bincount(better[has_better], minlength=len(y)).astype(np.float64)
    ratios = (to_nearest / to_better)[to_better > 0]

    nearest_spread, better_spread = _spread(to_nearest), _spread(to_better)
    both_vary = nearest_spread > 0 and better_spread > 0
    return {
        "nbc.nn_nb.sd_ratio": nearest_spread / better_spread if better_spread else np.nan,
        "nbc.nn_nb.mean_ratio": to_nearest.sum() / to_better.sum(),
        "nbc.nn_nb.cor": correlation(to_nearest, to_better) if both_vary else np.nan,
        "nbc.dist_ratio.coeff_var": deviation(ratios) / mean(ratios),
        "nbc.nb_fitness.cor": correlation(in_degrees, y),
    }


def _spread(lengths: Floats) -> float:
    spread = deviation(lengths)
    return spread if spread > SMALLEST_RELATIVE_SPREAD * mean(lengths) else 0.0
