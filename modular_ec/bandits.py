"""Bandits: choose among a few arms from the rewards that they gave. Larger rewards are better.

Python code uses `Bandit`. A kernel takes its `arms` and `rule`, and calls `choose_arm` and `reward_arm`.
"""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.randomness import Stream, uniform

RULES = ("random", "epsilon-greedy", "ucb", "probability-matching")
RANDOM, EPSILON_GREEDY, UCB, PROBABILITY_MATCHING = range(4)
# Epsilon; the factor on UCB1's bonus; the share of plays that probability matching spreads evenly.
DEFAULT_EXPLORATION = (0.0, 0.1, 1.0, 0.15)

ESTIMATE, PLAYS, AVAILABLE, CHANCE = range(4)  # Rows of `arms`, which has a column for each arm.
KIND, EXPLORATION, RATE = range(3)  # Entries of `rule`.


class Bandit:
    """Every rule but "random" first plays each arm once. Ties are broken at random.

    - "epsilon-greedy": the best estimate, or with probability `exploration` any arm.
    - "ucb": the best estimate + `exploration` · √(2 ln t / plays), which is UCB1 (Auer et al., 2002).
    - "probability-matching": in proportion to the estimates, with a share `exploration` spread evenly.

    An estimate is the mean of an arm's first 1 / `rate` rewards, then moves by `rate` of the way to each.
    """

    def __init__(
        self, count: int, rule: str = "ucb", *, exploration: float | None = None, rate: float = 0.0
    ) -> None:
        if rule not in RULES:
            raise ValueError(f"the bandit rule must be one of {', '.join(RULES)}, not {rule!r}")
        if count < 1:
            raise ValueError(f"a bandit needs at least one arm, not {count}")
        kind = RULES.index(rule)
        exploration = DEFAULT_EXPLORATION[kind] if exploration is None else exploration
        if not (math.isfinite(exploration) and exploration >= 0 and (kind == UCB or exploration <= 1)):
            raise ValueError(
                f"exploration must be between 0 and 1, or more for ucb only, not {exploration!r}"
            )
        if not 0 <= rate <= 1:
            raise ValueError(f"rate must be between 0 and 1, not {rate!r}")
        self.rule = np.array([kind, exploration, rate], dtype=float)
        self.arms = np.zeros((CHANCE + 1, count))
        self.arms[AVAILABLE] = 1.0

    def choose(self, stream: Stream) -> int:
        return choose_arm(self.arms, self.rule, stream)

    def reward(self, arm: int, reward: float) -> None:
        if not math.isfinite(reward):
            raise ValueError(f"a reward must be finite, not {reward!r}")
        reward_arm(self.arms, self.rule, self._checked(arm), float(reward))

    def remove(self, arm: int | None = None) -> None:
        """Never play `arm` again; by default the one with the lowest estimate. The last arm stays."""
        remove_arm(self.arms, worst_arm(self.arms) if arm is None else self._checked(arm))

    def chances(self) -> Floats:
        """The probability of each arm at the next choice."""
        _set_chances(self.arms, self.rule)
        return self.arms[CHANCE].copy()

    def _checked(self, arm: int) -> int:
        if not 0 <= arm < self.arms.shape[1]:
            raise ValueError(f"the arms are 0 to {self.arms.shape[1] - 1}, not {arm!r}")
        return int(arm)


@kernel
def choose_arm(arms: Floats, rule: Floats, stream: Stream) -> int:
    _set_chances(arms, rule)
    draw, chosen = uniform(stream), 0
    for arm in range(arms.shape[1]):
        if arms[CHANCE, arm] > 0.0 and draw >= 0.0:
            chosen = arm
            draw -= arms[CHANCE, arm]
    return chosen


@kernel
def reward_arm(arms: Floats, rule: Floats, arm: int, reward: float) -> None:
    arms[PLAYS, arm] += 1.0
    rate = max(rule[RATE], 1.0 / arms[PLAYS, arm])
    arms[ESTIMATE, arm] += rate * (reward - arms[ESTIMATE, arm])


@kernel
def worst_arm(arms: Floats) -> int:
    """The available arm with the lowest estimate; the first of equals."""
    worst = -1
    for arm in range(arms.shape[1]):
        if arms[AVAILABLE, arm] and (worst < 0 or arms[ESTIMATE, arm] < arms[ESTIMATE, worst]):
            worst = arm
    return worst


@kernel
def remove_arm(arms: Floats, arm: int) -> None:
    for other in range(arms.shape[1]):
        if other != arm and arms[AVAILABLE, other]:
            arms[AVAILABLE, arm] = 0.0


@kernel
def _set_chances(arms: Floats, rule: Floats) -> None:
    count, kind = arms.shape[1], int(rule[KIND])
    available, unplayed, plays = 0.0, 0.0, 0.0
    for arm in range(count):
        available += arms[AVAILABLE, arm]
        unplayed += arms[AVAILABLE, arm] * (arms[PLAYS, arm] == 0.0)
        plays += arms[PLAYS, arm]

    scores, best = arms[CHANCE], -math.inf
    for arm in range(count):
        if not arms[AVAILABLE, arm]:
            scores[arm] = -math.inf
        elif kind == RANDOM:
            scores[arm] = 0.0
        elif unplayed:
            scores[arm] = 1.0 if arms[PLAYS, arm] == 0.0 else 0.0
        elif kind == UCB:
            bonus = math.sqrt(2.0 * math.log(plays) / arms[PLAYS, arm])
            scores[arm] = arms[ESTIMATE, arm] + rule[EXPLORATION] * bonus
        else:
            scores[arm] = arms[ESTIMATE, arm]
        best = max(best, scores[arm])

    is_proportional = kind == PROBABILITY_MATCHING and not unplayed and best > 0.0
    total = 0.0
    for arm in range(count):
        scores[arm] = max(scores[arm], 0.0) if is_proportional else (1.0 if scores[arm] == best else 0.0)
        total += scores[arm]
    even = 0.0 if kind == UCB or unplayed else rule[EXPLORATION]
    for arm in range(count):
        arms[CHANCE, arm] = (1.0 - even) * scores[arm] / total + even * arms[AVAILABLE, arm] / available
