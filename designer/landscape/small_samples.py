"""Our own features, which say something at a few points per variable. Points arrive best first."""

import numpy as np

from designer.landscape.meta_model import Terms
from designer.landscape.regression import Fit
from designer.landscape.statistics import correlation, deviation, mean, ranks
from modular_ec.compiled import Floats, Integers

TARGET_NAMES = ("value", "rank", "log")
VALUE, RANK = TARGET_NAMES.index("value"), TARGET_NAMES.index("rank")
CENTRE = 0.5
UNIFORM_VARIANCE = 1 / 12
ELITE_SHARE = 0.1
FEWEST_ELITES = 2
# With y in [0, 1] and x in the unit box, a smaller coefficient may be rounding noise.
NEGLIGIBLE = 1e-8


def regression_targets(unit_y: Floats, y_ranks: Floats) -> Floats:
    """The rows of TARGET_NAMES: normalised values, ranks in [0, 1], and logarithms of shifted values."""
    above_best = unit_y[unit_y > 0]
    lower_quartile = above_best[len(above_best) // 4]
    return np.array([unit_y, y_ranks / (len(y_ranks) - 1), np.log(unit_y + lower_quartile)])


def spherical_terms(terms: Terms) -> Floats:
    """The variables and one curvature for all: d + 1 terms, which 2d points can determine."""
    shares = terms.scale**2 / (terms.scale @ terms.scale)
    return np.concatenate([terms.linear, shares[None] @ terms.quadratic[terms.dimension :]])


def fit_quality_features(model: str, fit: Fit) -> dict[str, float]:
    features = {}
    for target, adjusted, left_out in zip(
        TARGET_NAMES, fit.adjusted_r2.tolist(), fit.leave_one_out_r2.tolist(), strict=True
    ):
        features[f"fit.{model}.{target}.adj_r2"] = adjusted
        features[f"fit.{model}.{target}.loo_r2"] = left_out
    return features


def bowl_features(terms: Terms, quadratic: Fit) -> dict[str, float]:
    """The shape of the separable quadratic, fitted to the values or to their ranks: whichever fits better."""
    target = VALUE if quadratic.adjusted_r2[VALUE] >= quadratic.adjusted_r2[RANK] else RANK
    slopes = terms.slopes(quadratic.coefficients[target])
    curvatures = terms.curvatures(quadratic.coefficients[target])
    slopes = slopes + 2 * curvatures * (CENTRE - terms.centre)  # now at the centre of the box
    # Each variable's share of the model's variance over the box.
    effects = UNIFORM_VARIANCE * slopes**2 + curvatures**2 / 180
    if not effects.sum() > NEGLIGIBLE**2:
        return {}
    effects /= effects.sum()
    convex = curvatures > NEGLIGIBLE
    offsets = np.where(convex, np.minimum(np.abs(slopes / curvatures), 1.0), 1.0)
    return {
        "bowl.convex_share": np.count_nonzero(convex) / terms.dimension,
        "bowl.minimum_offset": effects @ offsets,
        "bowl.active_share": 1 / (effects @ effects * terms.dimension),
    }


def rank_features(x: Floats, y_ranks: Floats, distances: Floats, nearest: Integers) -> dict[str, float]:
    offsets = 2 * np.abs(x - CENTRE)
    elite_count = max(FEWEST_ELITES, int(ELITE_SHARE * len(x)))
    elites = offsets[: y_ranks.searchsorted(y_ranks[elite_count - 1], "right")]
    return {
        "rank.distance_to_best.cor": correlation(y_ranks[1:], ranks(distances[0, 1:])),
        "rank.distance_to_centre.cor": correlation(y_ranks, ranks(np.einsum("ij,ij->i", offsets, offsets))),
        "rank.neighbour.cor": correlation(y_ranks, y_ranks[nearest]),
        "rank.elite_offset": elites.sum() / elites.size,
    }


def coverage_features(terms: Terms, distances: Floats, nearest: Integers) -> dict[str, float]:
    to_nearest = distances[np.arange(len(nearest)), nearest]
    return {
        "sample.spread": np.sqrt(mean(terms.scale**2) / UNIFORM_VARIANCE),
        "sample.clustering": deviation(to_nearest) / mean(to_nearest),
    }
