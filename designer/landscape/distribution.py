"""The distribution set (Mersmann et al., 2011): the shape of the histogram of values."""

from itertools import pairwise

import numpy as np

from designer.landscape.statistics import deviation, mean
from modular_ec.compiled import Floats, kernel

GRID_SIZE = 512
MARGIN_IN_BANDWIDTHS = 3
SMALLEST_PEAK_MASS = 0.1
SMALLEST_NORMAL = float(np.finfo(np.float64).tiny)


def moment_features(y: Floats) -> dict[str, float]:
    """Skewness and excess kurtosis, both relative to the sample standard deviation."""
    standardised = (y - mean(y)) / deviation(y)
    squares = standardised * standardised
    return {
        "ela_distr.skewness": squares.dot(standardised) / len(y),
        "ela_distr.kurtosis": squares.dot(squares) / len(y) - 3,
    }


def count_peaks_as_pflacco(y: Floats) -> float:
    """pflacco takes a peak's mean height plus its width for its mass, so this count depends on y's units."""
    if not 0 < deviation(y) < np.inf:
        return np.nan
    density, step = _density(y)
    inner = density[1:-2]
    valleys = np.flatnonzero((inner < density[:-3]) & (inner < density[2:-1])) + 1
    peaks = (density[start : end - 1] for start, end in pairwise([0, *valleys, GRID_SIZE]))
    return sum(mean(peak) + step * len(peak) > SMALLEST_PEAK_MASS for peak in peaks)


def count_peaks(y: Floats) -> float:
    """The number of peaks that each hold over a tenth of the probability, for a y that is not constant."""
    density, step = _density(y)
    inner = density[1:-1]
    valleys = np.flatnonzero((inner < density[:-2]) & (inner <= density[2:])) + 1
    masses = step * np.add.reduceat(density, [0, *valleys])
    return float(np.count_nonzero(masses > SMALLEST_PEAK_MASS))


def _density(y: Floats) -> tuple[Floats, float]:
    """A Gaussian kernel estimate with Scott's bandwidth on an even grid, and that grid's step."""
    bandwidth = deviation(y) * len(y) ** -0.2
    positions = (y - y.min()) / bandwidth + MARGIN_IN_BANDWIDTHS
    step = (positions.max() + MARGIN_IN_BANDWIDTHS) / (GRID_SIZE - 1)
    density = np.zeros(GRID_SIZE)
    _add_bells(positions, step, density)
    return density / (len(y) * bandwidth * np.sqrt(2 * np.pi)), step * bandwidth


@kernel
def _add_bells(positions: Floats, step: float, density: Floats) -> None:
    """On an even grid the ratio of a bell's neighbouring heights shrinks geometrically: no exp per node."""
    shrink = np.exp(-step * step)
    for position in positions:
        below = int(position / step)
        for first, stop, direction in ((below, -1, -1), (below + 1, len(density), 1)):
            offset = abs(first * step - position)
            height = np.exp(-0.5 * offset * offset)
            ratio = np.exp(-step * (offset + 0.5 * step))
            for node in range(first, stop, direction):
                if height < SMALLEST_NORMAL:
                    break
                density[np.uint64(node)] += height
                height *= ratio
                ratio *= shrink
