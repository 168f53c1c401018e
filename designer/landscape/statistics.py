"""Small statistics that several feature sets share. On short arrays numpy's own cost ten times more."""

import numpy as np

from modular_ec.compiled import Floats


def mean(values: Floats) -> float:
    return values.sum() / len(values)


def deviation(values: Floats) -> float:
    """The sample standard deviation, with n - 1 degrees of freedom."""
    centred = values - mean(values)
    return np.sqrt(centred.dot(centred) / (len(values) - 1))


def correlation(first: Floats, second: Floats) -> float:
    """Pearson's coefficient; NaN if either side is constant."""
    first, second = first - mean(first), second - mean(second)
    return first.dot(second) / np.sqrt(first.dot(first) * second.dot(second))


def ranks(values: Floats) -> Floats:
    """Ranks from 0 to n - 1. Equal values share the mean of their ranks."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - 1) / 2
