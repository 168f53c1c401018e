"""Features as the input vector of a network: a fixed order, each entry within [-2, 2], 0 where unknown."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

Scale = Callable[[float], float]

LIMIT = 2.0
# A model that leaves less than this share of the variance counts as exact.
EXACT_FIT = 1e-6
# Keeps logarithms finite, and the cast to float32 free of underflow.
TINY = 1e-12


def _around(centre: float, width: float) -> Scale:
    return lambda value: (value - centre) / width


def _logarithmic(centre: float, decades: float) -> Scale:
    return lambda value: math.log10(max(value, TINY) / centre) / decades


def _long_tailed(width: float) -> Scale:
    return lambda value: math.asinh(value) / width


def _rare(share: float) -> float:
    """0 when absent, and already visible at a few per cent."""
    return LIMIT * math.sqrt(max(share, 0.0))


def _fit_quality(r2: float) -> float:
    """0 for a useless model, about 0.6 at R2 = 0.9, 1 at 0.99 and 1.9 for an exact one."""
    exactness = -math.log(max(1 - r2, EXACT_FIT))
    return LIMIT * math.tanh(exactness / 8)


def _known(_: float) -> float:
    return 1.0


# Input name: the feature that it reads, and its scale. Trained weights depend on this table.
_INPUTS: dict[str, tuple[str, Scale]] = {
    "shape_known": ("ic.h_max", _known),
    "linear_known": ("fit.linear.value.adj_r2", _known),
    "quadratic_known": ("fit.quadratic.value.adj_r2", _known),
    "interactions_known": ("ela_meta.lin_w_interact.adj_r2", _known),
    "failed_share": ("sample.failed_share", _rare),
    "tied_share": ("values.tied_share", _rare),
    "spread": ("sample.spread", _around(1.0, 0.5)),
    "clustering": ("sample.clustering", _logarithmic(0.3, 0.7)),
    "linear_fit": ("ela_meta.lin_simple.adj_r2", _fit_quality),
    "quadratic_fit": ("ela_meta.quad_simple.adj_r2", _fit_quality),
    "interaction_fit": ("ela_meta.lin_w_interact.adj_r2", _fit_quality),
    "linear_rank_fit": ("fit.linear.rank.adj_r2", _around(0.4, 0.4)),
    "spherical_rank_prediction": ("fit.spherical.rank.loo_r2", _around(0.2, 0.6)),
    "quadratic_rank_fit": ("fit.quadratic.rank.adj_r2", _around(0.5, 0.4)),
    "quadratic_log_prediction": ("fit.quadratic.log.loo_r2", _fit_quality),
    "curvature_ratio": ("ela_meta.quad_simple.cond", _logarithmic(30.0, 2.0)),
    "convex_share": ("bowl.convex_share", _around(0.7, 0.35)),
    "minimum_offset": ("bowl.minimum_offset", _around(0.5, 0.35)),
    "active_share": ("bowl.active_share", _around(0.5, 0.3)),
    "skewness": ("ela_distr.skewness", _long_tailed(1.5)),
    "kurtosis": ("ela_distr.kurtosis", _long_tailed(3.0)),
    "peaks": ("values.peaks", _around(1.0, 1.0)),
    "median_value": ("values.median", _logarithmic(0.3, 2.0)),
    "entropy": ("ic.h_max", _around(0.8, 0.15)),
    "turn_share": ("ic.m0", _around(0.6, 0.2)),
    "nearest_better_ratio": ("nbc.nn_nb.mean_ratio", _around(0.85, 0.2)),
    "nearest_better_fitness": ("nbc.nb_fitness.cor", _around(-0.45, 0.2)),
    "dispersion": ("disp.ratio_mean_25", _around(0.85, 0.25)),
    "distance_to_best": ("rank.distance_to_best.cor", _around(0.4, 0.35)),
    "distance_to_centre": ("rank.distance_to_centre.cor", _around(0.3, 0.4)),
    "neighbour_likeness": ("rank.neighbour.cor", _around(0.4, 0.4)),
    "elite_offset": ("rank.elite_offset", _around(0.45, 0.15)),
}
INPUT_NAMES = tuple(_INPUTS)


def encode(features: Mapping[str, float]) -> NDArray[np.float32]:
    """One entry per name in INPUT_NAMES. Features that no input reads are ignored."""
    entries = []
    for feature, scale in _INPUTS.values():
        value = features.get(feature)
        entry = scale(float(value)) if value is not None and math.isfinite(value) else 0.0
        entries.append(max(-LIMIT, min(entry, LIMIT)) if abs(entry) > TINY else 0.0)
    return np.array(entries, np.float32)
