"""The optimum of a quadratic that is fitted to noisy values, over as wide a region as it fits."""

from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, minimize

from modular_ec.compiled import Floats

_MOST_VARIABLES = 100
_MOST_FOR_CROSS_TERMS = 15
_MOST_POINTS = 10_000
_POINTS_PER_TERM = 3
_SHRINK = 0.7
_MOST_SHELLS = 40
_FEWEST_IN_SHELL = 8
_DEVIATIONS = 3.0


def fitted_optimum(x: Floats, cost: Floats, centre: Floats) -> Floats | None:
    """For unit points `x`; None if they are too few, or no quadratic explains more than their noise.

    Points are chosen by their distance from `centre`: choosing by cost would favour the lucky ones.
    """
    if not 0 < len(centre) <= _MOST_VARIABLES:
        return None
    stride = len(x) // _MOST_POINTS + 1
    offsets, cost = x[::stride] - centre, cost[::stride]
    distances = np.linalg.norm(offsets, axis=1)
    order = np.argsort(distances, kind="stable")
    offsets, cost, distances = offsets[order], cost[order], distances[order]
    fewest = max(_POINTS_PER_TERM * _terms(offsets[:1]).shape[1], 30)
    if len(cost) < fewest:
        return None
    counts = [len(cost)]
    for radius in distances[-1] * _SHRINK ** np.arange(1, _MOST_SHELLS):
        if fewest <= (count := int(np.searchsorted(distances, radius))) <= counts[-1] - _FEWEST_IN_SHELL:
            counts.append(count)
    inner = min(max(fewest, len(cost) // 10), len(cost))
    noise = _Fit(offsets[:inner], cost[:inner]).variance
    for index, count in enumerate(counts):
        fit = _Fit(offsets[:count], cost[:count])
        # A misfit far out would be lost among the many points near the centre, so each shell is judged.
        shells = [fit.residuals[start:stop] for stop, start in pairwise([*counts[index:], 0])]
        if all(np.mean(each**2) <= noise * _chance_ratio(len(each), inner) for each in shells):
            return centre + fit.optimum() if fit.is_significant else None
    return None


class _Fit:
    def __init__(self, offsets: Floats, cost: Floats) -> None:
        self._units = np.maximum(np.abs(offsets).max(axis=0), 1e-300)
        self._points = offsets / self._units
        terms, cost = _terms(self._points), cost - cost.mean()
        self._coefficients, _, rank, _ = np.linalg.lstsq(terms, cost)
        fitted, freedom = terms @ self._coefficients, len(cost) - rank
        self.residuals = cost - fitted
        self.variance = self.residuals @ self.residuals / freedom
        self.is_significant = fitted @ fitted / rank > self.variance * _chance_ratio(int(rank), int(freedom))

    def optimum(self) -> Floats:
        """The least offset within the box that the points span."""
        coefficients = self._coefficients / np.abs(self._coefficients).max()
        box = Bounds(self._points.min(axis=0), self._points.max(axis=0))

        def modelled(z: Floats) -> float:
            return float(_terms(z[None, :])[0] @ coefficients)

        return minimize(modelled, self._points[0], bounds=box, tol=1e-12).x * self._units


def _terms(z: Floats) -> Floats:
    count, dimension = z.shape
    first, second = (
        np.triu_indices(dimension) if dimension <= _MOST_FOR_CROSS_TERMS else np.diag_indices(dimension)
    )
    return np.column_stack([np.ones(count), z, z[:, first] * z[:, second]])


def _chance_ratio(first: int, second: int) -> float:
    """About the largest ratio that two estimates of one variance, from so many values, have by chance."""
    return 1.0 + _DEVIATIONS * (2 / first + 2 / second) ** 0.5
