"""The dispersion set (Lunacek and Whitley, 2006): how close together the best points lie."""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel

PERCENTAGES = (2, 5, 10, 25)


def dispersion_features(distances: Floats, y: Floats) -> dict[str, float]:
    scratch = np.empty(len(y) * (len(y) - 1) // 2)
    whole_mean, whole_median = _typical_distances(distances, np.arange(len(y)), scratch)
    ordered = np.sort(y)
    features = {}
    for percentage in PERCENTAGES:
        best = (y <= ordered[percentage * (len(y) - 1) // 100]).nonzero()[0]
        best_mean, best_median = _typical_distances(distances, best, scratch)
        features[f"disp.ratio_mean_{percentage:02}"] = best_mean / whole_mean
        features[f"disp.ratio_median_{percentage:02}"] = best_median / whole_median
        features[f"disp.diff_mean_{percentage:02}"] = best_mean - whole_mean
        features[f"disp.diff_median_{percentage:02}"] = best_median - whole_median
    return features


def _typical_distances(distances: Floats, members: Integers, scratch: Floats) -> tuple[float, float]:
    """The mean and the median of the non-zero distances among the members."""
    count, total = _gather_distances(distances, members, scratch)
    if count == 0:
        return np.nan, np.nan
    lengths, middle = scratch[:count], count // 2
    lengths.partition(middle)  # numpy vectorises one pivot, but not the two that np.median asks for.
    median = lengths[middle] if count % 2 else (lengths[:middle].max() + lengths[middle]) / 2
    return total / count, median


@kernel
def _gather_distances(distances: Floats, members: Integers, lengths: Floats) -> tuple[int, float]:
    count, total = 0, 0.0
    for position in range(len(members)):
        row = distances[members[position]]
        for earlier in range(position):
            length = row[np.uint64(members[earlier])]  # Unsigned indices spare the check for negative ones.
            lengths[np.uint64(count)] = length
            total += length
            count += length > 0
    return count, total
