"""Least squares by normal equations, which are several times faster than QR or SVD on wide models."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack, qr

from modular_ec.compiled import Floats

# A term counts as dependent when the others explain all but this share of its variance.
DEPENDENCE = 1e-11
# Terms are of order 1. Adding this to their variance keeps rounding noise from being scaled up into a term.
VARIANCE_FLOOR = 1e-8
HIGHEST_LEVERAGE = 1 - 1e-6

FEWEST_TERMS_FOR_SINGLE_PRECISION = 400
SINGLE_PRECISION_DEPENDENCE = 1e-2
MOST_REFINEMENTS = 4
NEGLIGIBLE_R2_GAIN = 1e-10


@dataclass(frozen=True)
class Fit:
    """One model, fitted to k targets at once. All arrays have one row or entry per target."""

    coefficients: Floats  # (k, p); NaN if the sample does not determine them
    adjusted_r2: Floats
    leave_one_out_r2: Floats  # NaN unless asked for


def fit_least_squares(terms: Floats, targets: Floats, *, cross_validate: bool = False) -> Fit:
    """Fit each row of targets (k, n) by an intercept and the rows of terms (p, n), which are of order 1."""
    term_count, count = terms.shape
    terms, targets = _centred(terms), _centred(targets)
    if term_count > count:  # The same span in n rows, so that the Gram matrix stays small.
        terms = np.asarray(qr(terms, mode="r", check_finite=False)[0][:count], np.float64)
    scales = 1 / np.sqrt(_sums_of_squares(terms) + VARIANCE_FLOOR * count)
    terms *= scales[:, None]

    gram = blas.dsyrk(1.0, terms.T, trans=1, lower=1)
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=DEPENDENCE, lower=1, overwrite_a=1)
    coefficients = np.full((len(targets), term_count), np.nan)
    leave_one_out_r2 = np.full(len(targets), np.nan)
    if rank == 0 or not factor[0, 0] ** 2 > DEPENDENCE:  # LAPACK accepts any positive first pivot.
        return Fit(coefficients, leave_one_out_r2, leave_one_out_r2)
    kept, factor = pivots[:rank] - 1, factor[:rank, :rank]

    weights = np.zeros((len(targets), len(terms)))
    weights[:, kept] = lapack.dpotrs(factor, (terms @ targets.T)[kept], lower=1)[0].T
    residuals = targets - weights @ terms
    if rank == term_count:
        coefficients = weights * scales

    total = _sums_of_squares(targets)
    if cross_validate:
        orthonormal = blas.dtrsm(1.0, factor, terms[kept].T, side=1, lower=1, trans_a=1, overwrite_b=1)
        leverages = _sums_of_squares(orthonormal) + 1 / count
        if leverages.max() < HIGHEST_LEVERAGE:
            leave_one_out_r2 = 1 - _sums_of_squares(residuals / (1 - leverages)) / total
    return Fit(coefficients, _adjusted_r2(residuals, total, term_count), leave_one_out_r2)


def adjusted_r2(terms: Floats, y: Floats) -> float:
    """The adjusted R2 alone, which for hundreds of terms is found faster. Centres the terms in place."""
    if FEWEST_TERMS_FOR_SINGLE_PRECISION <= len(terms) < len(y):
        terms -= terms.mean(axis=1, keepdims=True)
        target = _centred(y[None])
        residuals = _refined_residuals(terms, target[0])
        if residuals is not None:
            return _adjusted_r2(residuals[None], _sums_of_squares(target), len(terms))[0]
    return fit_least_squares(terms, y[None]).adjusted_r2[0]


def _refined_residuals(terms: Floats, target: Floats) -> Floats | None:
    """Factor in single precision, at half the cost, and refine in double. None if that is not accurate."""
    gram = blas.ssyrk(1.0, terms.astype(np.float32).T, trans=1, lower=1)
    variances = gram.diagonal() + VARIANCE_FLOOR * len(target)
    factor, failed = lapack.spotrf(gram, lower=1, overwrite_a=1, clean=0)
    if failed or not (factor.diagonal() ** 2 > SINGLE_PRECISION_DEPENDENCE * variances).all():
        return None
    residuals, size = target, np.linalg.norm(target)
    for _ in range(MOST_REFINEMENTS):
        gradient = terms @ residuals / size
        step = lapack.spotrs(factor, gradient, lower=1)[0].astype(np.float64)
        residuals = residuals - size * (step @ terms)
        if step @ gradient < NEGLIGIBLE_R2_GAIN:
            return residuals
    return None


def _adjusted_r2(residuals: Floats, total: Floats, term_count: int) -> Floats:
    count = residuals.shape[1]
    return 1 - _sums_of_squares(residuals) / total * (count - 1) / (count - term_count - 1)


def _centred(rows: Floats) -> Floats:
    return rows - rows.sum(axis=1, keepdims=True) / rows.shape[1]


def _sums_of_squares(rows: Floats) -> Floats:
    return np.vecdot(rows, rows)
