"""What the agents see of a problem: features of any sample, however small, large or untidy."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from designer.landscape import small_samples
from designer.landscape.dispersion import dispersion_features
from designer.landscape.distribution import count_peaks, moment_features
from designer.landscape.geometry import distance_matrix, nearest_neighbours
from designer.landscape.information_content import information_features
from designer.landscape.meta_model import Terms, interaction_features, linear_features, quadratic_features
from designer.landscape.nearest_better import nearest_better_features
from designer.landscape.regression import fit_least_squares
from designer.landscape.sample import FEWEST_POINTS, TidySample, checked_arrays, normalised, tidy
from designer.landscape.small_samples import NEGLIGIBLE
from designer.landscape.statistics import ranks
from modular_ec.compiled import Floats

MOST_INTERACTION_TERMS = 256
# Scaling a point on a bound to the unit box may round to just outside it.
BOX_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Landscape:
    """Finite features by name, without those that the sample leaves undefined, and notes for the user."""

    features: dict[str, float]
    notes: tuple[str, ...]


def describe(unit_x: ArrayLike, y: ArrayLike) -> Landscape:
    """Describe points in the unit box, (n, d), and their raw values, (n,), which may hold anything.

    The result does not depend on the units or the offset of y, nor on the order of the rows.
    """
    x, values = checked_arrays(unit_x, y)
    if len(x) and not (x.min() >= -BOX_TOLERANCE and x.max() <= 1 + BOX_TOLERANCE):
        raise ValueError(f"unit_x must lie in the unit box, but runs from {x.min()} to {x.max()}.")
    with np.errstate(all="ignore"):
        sample = tidy(x, values)
        found, notes = _count_features(sample), _tidying_notes(sample)
        if len(sample.y) < FEWEST_POINTS:
            notes.append(
                f"The sample is too small to describe: {len(sample.y)} usable points of the "
                f"{FEWEST_POINTS} needed."
            )
        else:
            found |= _shape_features(sample, notes)
    return Landscape({name: float(value) for name, value in found.items() if math.isfinite(value)}, (*notes,))


def failure_note(failed: int, given: int) -> str:
    return f"{failed} of {given} values failed (NaN, infinite or a huge penalty)."


def _count_features(sample: TidySample) -> dict[str, float]:
    features = {}
    if sample.given:
        features["sample.failed_share"] = sample.failed / sample.given
        features["sample.repeated_share"] = sample.repeated / sample.given
    if len(sample.y) > 1:
        features["values.tied_share"] = np.count_nonzero(sample.y[1:] == sample.y[:-1]) / (len(sample.y) - 1)
    return features


def _tidying_notes(sample: TidySample) -> list[str]:
    notes = []
    if sample.failed:
        notes.append(failure_note(sample.failed, sample.given))
    if sample.repeated:
        notes.append(f"{sample.repeated} of {sample.given} rows repeat a point; its median value was used.")
    if sample.distinct > len(sample.y):
        notes.append(f"Subsampled to {len(sample.y)} of {sample.distinct} points, the best included.")
    return notes


def _shape_features(sample: TidySample, notes: list[str]) -> dict[str, float]:
    """Features of the points and their values. What cannot be computed is explained in `notes`."""
    x = sample.x
    varies = (x != x[0]).any(axis=0)
    if not varies.all():
        notes.append(f"{np.count_nonzero(~varies)} of {len(varies)} variables never change in the sample.")
        x = x[:, varies]
    terms, distances = Terms(x), distance_matrix(x)
    nearest = nearest_neighbours(distances)
    features = small_samples.coverage_features(terms, distances, nearest)
    if sample.y[0] == sample.y[-1]:
        notes.append("The sample is flat: every usable value is the same.")
        return features

    unit_y, y_ranks = normalised(sample.y), ranks(sample.y)
    if not _leaves_residuals(terms.dimension, len(x)):
        notes.append(f"{len(x)} points are too few to fit a model in {terms.dimension} variables.")
    return {
        **features,
        **_model_features(terms, unit_y, y_ranks),
        **moment_features(unit_y),
        "values.peaks": count_peaks(unit_y),
        "values.median": (unit_y[(len(x) - 1) // 2] + unit_y[len(x) // 2]) / 2,
        **information_features(distances, unit_y, tour_start=0),
        **nearest_better_features(distances, nearest, unit_y),
        **dispersion_features(distances, unit_y),
        **small_samples.rank_features(x, y_ranks, distances, nearest),
    }


def _model_features(terms: Terms, unit_y: Floats, y_ranks: Floats) -> dict[str, float]:
    count = len(unit_y)
    targets = small_samples.regression_targets(unit_y, y_ranks)
    models = {
        "linear": terms.linear,
        "spherical": small_samples.spherical_terms(terms),
        "quadratic": terms.quadratic,
    }
    fits = {
        name: fit_least_squares(model, targets, cross_validate=True)
        for name, model in models.items()
        if _leaves_residuals(len(model), count)
    }
    features = interaction_features(
        terms, unit_y, lambda size: size <= MOST_INTERACTION_TERMS and _leaves_residuals(size, count)
    )
    for name, fit in fits.items():
        features |= small_samples.fit_quality_features(name, fit)
    if "linear" in fits:
        features |= linear_features(terms, fits["linear"], unit_y, NEGLIGIBLE)
    if "quadratic" in fits:
        features |= quadratic_features(terms, fits["quadratic"], NEGLIGIBLE)
        features |= small_samples.bowl_features(terms, fits["quadratic"])
    return features


def _leaves_residuals(term_count: int, point_count: int) -> bool:
    """Otherwise the model and its intercept pass through every point, even of pure noise."""
    return point_count > term_count + 1
