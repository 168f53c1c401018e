"""Five classical feature sets, exactly as pflacco 1.2.2 defines and names them."""

import operator

import numpy as np
from numpy.typing import ArrayLike

from designer.landscape.dispersion import dispersion_features
from designer.landscape.distribution import count_peaks_as_pflacco, moment_features
from designer.landscape.geometry import distance_matrix, nearest_neighbours
from designer.landscape.information_content import information_features
from designer.landscape.meta_model import Terms, interaction_features, linear_features, quadratic_features
from designer.landscape.nearest_better import nearest_better_features
from designer.landscape.regression import fit_least_squares
from designer.landscape.sample import FEWEST_POINTS, checked_arrays


def features(X: ArrayLike, y: ArrayLike, tour_start: int = 0) -> dict[str, float]:
    """The 38 meta-model, distribution, information-content, nearest-better and dispersion features.

    Nothing is normalised, and an undefined feature is NaN or infinite. X is (n, d), y is (n,) and finite, and
    `tour_start` is the row at which the information-content tour begins. Memory grows with n squared: for
    large or untidy samples use `describe`.
    """
    x, values = checked_arrays(X, y)
    if len(values) < FEWEST_POINTS:
        raise ValueError(f"The features need at least {FEWEST_POINTS} points, but got {len(values)}.")
    if not np.isfinite(values).all():
        row = np.flatnonzero(~np.isfinite(values))[0]
        raise ValueError(f"y[{row}] is {values[row]}: drop such rows, or use describe(), which takes them.")
    if not 0 <= operator.index(tour_start) < len(values):
        raise ValueError(f"tour_start must be a row from 0 to {len(values) - 1}, but is {tour_start}.")

    with np.errstate(all="ignore"):
        terms, distances = Terms(x), distance_matrix(x)
        shifted = values[None] - values[0]  # Exactly zero for a constant y, which subtracting a mean is not.
        found = {
            **linear_features(terms, fit_least_squares(terms.linear, shifted), values, negligible=0.0),
            **quadratic_features(terms, fit_least_squares(terms.quadratic, shifted), negligible=0.0),
            **interaction_features(terms, shifted[0], worth_fitting=lambda _: True),
            **moment_features(shifted[0]),
            "ela_distr.number_of_peaks": count_peaks_as_pflacco(shifted[0]),
            **information_features(distances, values, int(tour_start)),
            **nearest_better_features(distances, nearest_neighbours(distances), values),
            **dispersion_features(distances, values),
        }
    return {name: float(value) for name, value in found.items()}
