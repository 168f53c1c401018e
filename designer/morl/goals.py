"""What one learner strives for: a number for each vector of returns. Objectives lie along the last axis."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from modular_ec.compiled import Floats
from modular_ec.multiobjective.scalarisers import LEAST_WEIGHT, SCALARISERS

Utility = Callable[[Floats], float]


@dataclass(frozen=True)
class TradeOff:
    """A scalarisation of the gaps to `ideal`, measured in `span`s so that units do not matter."""

    scalarisation: str
    weights: Floats
    ideal: Floats
    span: Floats

    def __call__(self, returns: Floats) -> Floats:
        gaps = (self.ideal - returns) / self.span
        # The sum decides between returns of which one is better only where the weights do not look.
        return -SCALARISERS[self.scalarisation](gaps, self.weights) - LEAST_WEIGHT * gaps.sum(axis=-1)


@dataclass(frozen=True)
class KnownUtility:
    """The user's function of one vector."""

    function: Utility

    def __call__(self, returns: Floats) -> Floats:
        rows = np.array(returns).reshape(-1, returns.shape[-1])
        values = np.array([self.function(row) for row in rows], float)
        if values.shape != (len(rows),):
            raise ValueError(f"the utility must return one number, not an array of shape {values.shape[1:]}")
        if not (is_finite := np.isfinite(values)).all():
            row = is_finite.argmin()
            raise ValueError(f"the utility of {rows[row].tolist()} is {values[row]}, but must be finite")
        return values.reshape(returns.shape[:-1])


Goal = TradeOff | KnownUtility
