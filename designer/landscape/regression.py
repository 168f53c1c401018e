"""Least squares by normal equations, which are several times faster than QR or SVD on wide models."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from modular_ec.compiled import Floats

# A term counts as dependent when the others explain all but this share of its variance.
DEPENDENCE = 1e-11
# Terms are of order 1. Adding this to their variance keeps rounding noise from being scaled up into a term.
VARIANCE_FLOOR = 1e-8
HIGHEST_LEVERAGE = 1 - 1e-6


@dataclass(frozen=True)
class Fit:
    """One model, fitted to k targets at once. All arrays have one row or entry per target."""

    coefficients: Floats  # (k, p); NaN if the sample does not determine them
    adjusted_r2: Floats
    leave_one_out_r2: Floats  # NaN unless asked for


def fit_least_squares(terms: Floats, targets: Floats, *, cross_validate: bool = False) -> Fit:
    """Fit each row of targets (k, n) by an intercept and the rows of terms (p, n), which are of order 1."""
    term_count, count = terms.shape
    terms = terms - terms.sum(axis=1, keepdims=True) / count
    targets = targets - targets.sum(axis=1, keepdims=True) / count
    if term_count > count:
        terms = np.linalg.qr(terms, mode="r")  # The same span in n rows, so that the Gram matrix stays small.
    scales = 1 / np.sqrt(np.einsum("ij,ij->i", terms, terms) + VARIANCE_FLOOR * count)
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

    total = np.einsum("ij,ij->i", targets, targets)
    unexplained = np.einsum("ij,ij->i", residuals, residuals) / total
    adjusted_r2 = 1 - unexplained * (count - 1) / (count - term_count - 1)
    if cross_validate:
        orthonormal = blas.dtrsm(1.0, factor, terms[kept].T, side=1, lower=1, trans_a=1, overwrite_b=1)
        leverages = np.einsum("ij,ij->i", orthonormal, orthonormal) + 1 / count
        if leverages.max() < HIGHEST_LEVERAGE:
            errors = residuals / (1 - leverages)
            leave_one_out_r2 = 1 - np.einsum("ij,ij->i", errors, errors) / total
    return Fit(coefficients, adjusted_r2, leave_one_out_r2)
