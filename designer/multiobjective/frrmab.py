"""Fitness-rate-rank bandit (Li, Fialho, Kwong and Zhang, 2014): an operator for each child.

UCB on each operator's share of the improvement within a sliding window. With a rank decay of 1, as here,
the ranks drop out.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.bandits import ESTIMATE, PLAYS, Bandit, choose_arm
from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.randomness import Stream

_EXPLORATION = 5.0


class Window(NamedTuple):
    """A ring of the latest children's operators and improvements. `added[0]` counts all there were."""

    arms: Floats
    rule: Floats
    operators: Integers
    improvements: Floats
    added: Integers


def new_window(operators: int, length: int) -> Window:
    bandit = Bandit(operators, "ucb", exploration=_EXPLORATION)
    return Window(
        bandit.arms, bandit.rule, np.zeros(length, np.int64), np.zeros(length), np.zeros(1, np.int64)
    )


@kernel
def choose_operator(window: Window, stream: Stream) -> int:
    arms, total = window.arms, 0.0
    for arm in range(arms.shape[1]):
        arms[ESTIMATE, arm] = arms[PLAYS, arm] = 0.0
    for k in range(min(window.added[0], len(window.operators))):
        arms[ESTIMATE, window.operators[k]] += window.improvements[k]
        arms[PLAYS, window.operators[k]] += 1.0
        total += window.improvements[k]
    for arm in range(arms.shape[1] if total > 0.0 else 0):
        arms[ESTIMATE, arm] /= total
    return choose_arm(arms, window.rule, stream)


@kernel
def record_improvement(window: Window, operator: int, improvement: float) -> None:
    row = window.added[0] % len(window.operators)
    window.operators[row], window.improvements[row] = operator, improvement
    window.added[0] += 1
