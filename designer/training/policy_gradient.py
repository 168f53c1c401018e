"""The parts of PPO (Schulman et al. 2017) that do not depend on what is controlled."""

from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

CLIP = 0.2
_LARGEST_LOG_RATIO = 3.0

Steps = TypeVar("Steps", np.ndarray, Tensor)


def clipped_gain(log_ratio: Tensor, advantage: Tensor) -> Tensor:
    """The objective to raise, for each step. `log_ratio` is the new log-probability less the old."""
    ratio = log_ratio.clamp(max=_LARGEST_LOG_RATIO).exp()
    return torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)


def generalised_advantages(errors: Steps, decays: Steps) -> Steps:
    """GAE (Schulman et al. 2016) along the first axis, which is time; further axes are a batch.

    `errors` are reward + discount · next value − value. `decays` are discount · λ, or 0 at an episode's end.
    """
    advantages = errors + 0.0
    for step in range(len(errors) - 2, -1, -1):
        advantages[step] += decays[step] * advantages[step + 1]
    return advantages
