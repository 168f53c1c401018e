"""Nine evaluations that answer what a small random sample cannot: separable? noisy? rugged? stepped?"""

import math
from collections.abc import Mapping

import numpy as np

from modular_ec.compiled import Floats
from modular_ec.evaluator import FAILED

PROBE_COUNT = 9
PROBE_INPUT_NAMES = ("probes_known", "interaction", "noise", "ruggedness", "plateau")

_FINE_STEP = 1e-6
_COARSE_STEP = 0.035
# Below this share of the costs' spread a difference may be rounding, which would depend on y's offset.
_RESOLUTION = 1e-7


def probe_points(generator: np.random.Generator, anchor: Floats, partner: Floats) -> Floats:
    """Two rectangles with the diagonal anchor–partner, then two fine and three coarse steps from the anchor.

    The anchor must lie in the middle half of the box, so that the steps stay inside.
    """
    dimension = len(anchor)
    rows = []
    for _ in range(2):
        half = generator.permutation(dimension) < dimension / 2
        rows += [np.where(half, anchor, partner), np.where(half, partner, anchor)]
    direction = generator.standard_normal(dimension)
    direction /= np.linalg.norm(direction)
    distances = (_FINE_STEP, 2 * _FINE_STEP, _COARSE_STEP, 2 * _COARSE_STEP, 3 * _COARSE_STEP)
    return np.array(rows + [anchor + distance * direction for distance in distances])


def probe_features(anchor: float, partner: float, cost: Floats, cost_scale: float) -> dict[str, float]:
    """`cost` belongs to `probe_points`. A failed probe leaves them all unknown."""
    if max(anchor, partner, cost.max()) >= FAILED:
        return {}
    corners, fine, coarse = cost[:4].reshape(2, 2), [anchor, *cost[4:6]], [anchor, *cost[6:]]
    # The two diagonals of a rectangle have equal sums if the function is a sum over its variables.
    interaction = np.abs((corners[:, 0] - anchor) + (corners[:, 1] - partner)).sum()
    return {
        "probe.interaction": _share(interaction, np.abs(corners - anchor).sum()),
        "probe.noise": _share(abs(np.diff(fine, 2)[0]), cost_scale),
        "probe.ruggedness": _share(abs(np.diff(coarse, 3)[0]), np.abs(np.diff(coarse)).sum()),
        "probe.plateau": float(fine[0] == fine[2]),
    }


def encode_probes(features: Mapping[str, float]) -> list[float]:
    """One entry for each of PROBE_INPUT_NAMES."""
    if any(f"probe.{name}" not in features for name in PROBE_INPUT_NAMES[1:]):
        return [0.0] * len(PROBE_INPUT_NAMES)
    interaction, noise, ruggedness = (
        math.log10(min(max(features[f"probe.{name}"], _RESOLUTION), 10.0)) for name in PROBE_INPUT_NAMES[1:4]
    )
    plateau = 2.0 * (features["probe.plateau"] > 0)
    return [1.0, (interaction + 1) / 3, (noise + 7) / 3, (max(ruggedness, -4.5) + 1.5) / 1.5, plateau]


def _share(part: float, whole: float) -> float:
    return max(float(part) / max(float(whole), float(part) / 10), _RESOLUTION) if part > 0 else _RESOLUTION
