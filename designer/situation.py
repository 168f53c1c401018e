"""What the agents know of a problem before a run: its landscape features, and what the user declared."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from designer import landscape
from designer.landscape.probes import PROBE_INPUT_NAMES, encode_probes

_DECLARED = ("dimension", "budget", "sample_size", "workers", "integer_share", "constrained", "noisy")
CONTEXT_NAMES = (*landscape.INPUT_NAMES, *PROBE_INPUT_NAMES, *_DECLARED)


@dataclass(frozen=True)
class Situation:
    features: Mapping[str, float]
    dimension: int
    budget: int
    sample_size: int
    workers: int = 1
    integer_share: float = 0.0
    constrained: bool = False
    noisy: bool = False

    def context(self) -> NDArray[np.float32]:
        """One entry for each of CONTEXT_NAMES. Sizes are clipped to the range that training covers."""
        declared = [
            2 * _log_within(self.dimension, 1, 100) - 2,
            1.5 * _log_within(self.budget / self.dimension, 20, 5000) - 3.75,
            _log_within(self.sample_size / self.dimension, 1, 100) - 1,
            _log_within(self.workers, 1, 64),
            2 * self.integer_share,
            2 * self.constrained,
            2 * self.noisy,
        ]
        return np.array(
            [*landscape.encode(self.features), *encode_probes(self.features), *declared], np.float32
        )


def _log_within(value: float, low: float, high: float) -> float:
    return math.log10(min(max(value, low), high))
