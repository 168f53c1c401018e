"""The information-content set (Muñoz, Kirley and Halgamuge, 2015): ups and downs along a tour."""

import numpy as np

from designer.landscape.geometry import greedy_tour
from modular_ec.compiled import Flags, Floats, Integers, kernel

# A slope below the sensitivity counts as level.
SENSITIVITIES = np.concatenate([[0.0], 10 ** np.linspace(-5, 15, 1000)])
SETTLED_ENTROPY = 0.05
DOWN, LEVEL, UP = 0, 1, 2


def information_features(distances: Floats, y: Floats, tour_start: int) -> dict[str, float]:
    tour = greedy_tour(distances, tour_start)
    here, there = tour[:-1], tour[1:]
    lengths = distances[here, there]
    moves = lengths > 0  # A repeated point has no slope.
    slopes = (y[there] - y[here])[moves] / lengths[moves]

    # Each slope turns level at one index of the grid, and the curves change only at those.
    level_from = SENSITIVITIES.searchsorted(np.abs(slopes), "right")
    changes = np.bincount(level_from, minlength=len(SENSITIVITIES) + 1) > 0
    entropy, turn_share = np.empty((2, len(SENSITIVITIES)))
    _fill_curves(np.sign(slopes).astype(np.int64), level_from, changes, entropy, turn_share)

    highest = entropy.max()
    at_highest = SENSITIVITIES[entropy == highest]
    settled = SENSITIVITIES[entropy < SETTLED_ENTROPY]
    turning = SENSITIVITIES[turn_share > 0.5 * turn_share[0]]
    return {
        "ic.h_max": highest,
        "ic.eps_s": np.log10(settled[0]) if len(settled) else np.nan,
        "ic.eps_max": (at_highest[(len(at_highest) - 1) // 2] + at_highest[len(at_highest) // 2]) / 2,
        "ic.eps_ratio": np.log10(turning[-1]) if len(turning) else np.nan,
        "ic.m0": turn_share[0],
    }


@kernel
def _fill_curves(
    signs: Integers, level_from: Integers, changes: Flags, entropy: Floats, turn_share: Floats
) -> None:
    """At each sensitivity: the entropy of unequal neighbouring symbols, and the share of sign changes."""
    pair_count = max(len(signs) - 1, 1)
    pairs = np.empty((3, 3), np.int64)
    for index in range(len(entropy)):
        if index > 0 and not changes[index]:
            entropy[index], turn_share[index] = entropy[index - 1], turn_share[index - 1]
            continue
        pairs.fill(0)
        turns, last_sign, previous = 0, 0, LEVEL
        for move in range(len(signs)):
            sign = signs[move] * (index < level_from[move])
            turns += sign * last_sign < 0
            last_sign = sign + last_sign * (sign == 0)
            pairs[previous, LEVEL + sign] += move > 0
            previous = LEVEL + sign
        total = 0.0
        for first in range(DOWN, UP + 1):
            for second in range(DOWN, UP + 1):
                if first != second and pairs[first, second] > 0:
                    share = pairs[first, second] / pair_count
                    total -= share * np.log(share) / np.log(6.0)
        entropy[index], turn_share[index] = total, turns / pair_count
