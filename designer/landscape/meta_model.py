"""The meta-model set (Mersmann et al., 2011): how well linear and quadratic models fit."""

from collections.abc import Callable

import numpy as np

from designer.landscape.regression import Fit, adjusted_r2
from modular_ec.compiled import Floats


class Terms:
    """Standardised variables and their squares, one row each.

    The models below span the same functions under any shift and scale of a variable, so R2 is that of the raw
    variables, while the normal equations stay well conditioned.
    """

    def __init__(self, x: Floats) -> None:
        count, self.dimension = x.shape
        self.centre = x.sum(axis=0) / count
        centred = np.ascontiguousarray((x - self.centre).T)
        spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / count)
        self.scale = np.where(spread > 0, spread, 1.0)
        self.linear = centred / self.scale[:, None]
        self.quadratic = np.concatenate([self.linear, self.linear**2 - 1])

    def slopes(self, coefficients: Floats) -> Floats:
        """A model's gradient at the sample's centre, in the units of x."""
        return coefficients[: self.dimension] / self.scale

    def curvatures(self, coefficients: Floats) -> Floats:
        """A quadratic model's coefficients of the squares, in the units of x."""
        return coefficients[self.dimension :] / self.scale**2


def linear_features(terms: Terms, fit: Fit, y: Floats, negligible: float) -> dict[str, float]:
    """Features of the linear fit, whose first target is y."""
    slopes = terms.slopes(fit.coefficients[0])
    sizes = np.abs(slopes)
    return {
        "ela_meta.lin_simple.adj_r2": fit.adjusted_r2[0],
        "ela_meta.lin_simple.intercept": y.sum() / len(y) - slopes @ terms.centre,
        "ela_meta.lin_simple.coef.min": sizes.min(),
        "ela_meta.lin_simple.coef.max": sizes.max(),
        "ela_meta.lin_simple.coef.max_by_min": _largest_by_smallest(sizes, negligible),
    }


def quadratic_features(terms: Terms, fit: Fit, negligible: float) -> dict[str, float]:
    """Features of the fit by variables and their squares, whose first target is y."""
    sizes = np.abs(terms.curvatures(fit.coefficients[0]))
    return {
        "ela_meta.quad_simple.adj_r2": fit.adjusted_r2[0],
        "ela_meta.quad_simple.cond": _largest_by_smallest(sizes, negligible),
    }


def interaction_features(terms: Terms, y: Floats, worth_fitting: Callable[[int], bool]) -> dict[str, float]:
    """Features of the two models with pairwise products, each if its number of terms is worth fitting."""
    models = {
        "ela_meta.lin_w_interact.adj_r2": terms.linear,
        "ela_meta.quad_w_interact.adj_r2": terms.quadratic,
    }
    return {
        name: adjusted_r2(_with_products(factors), y)
        for name, factors in models.items()
        if worth_fitting(_size_with_products(len(factors)))
    }


def _size_with_products(factor_count: int) -> int:
    return factor_count * (factor_count + 1) // 2


def _with_products(factors: Floats) -> Floats:
    terms = np.empty((_size_with_products(len(factors)), factors.shape[1]))
    end = len(factors)
    terms[:end] = factors
    for index in range(1, len(factors)):
        np.multiply(factors[:index], factors[index], out=terms[end : end + index])
        end += index
    return terms


def _largest_by_smallest(sizes: Floats, negligible: float) -> float:
    """NaN where the smallest size is below `negligible`, since the ratio would measure rounding noise."""
    smallest = sizes.min()
    return sizes.max() / smallest if smallest >= negligible else np.nan
