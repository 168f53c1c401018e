"""Policies made of others, for the points between those that were learned."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from designer.morl.candidates import Candidates
from designer.morl.goals import KnownUtility
from designer.morl.policies import Lottery, Policy, Relay
from modular_ec.compiled import Floats

_MOVES, _SMALLEST_MOVE = 4000, 1e-4
_RELAYS = 16


def best_lottery(
    policies: Sequence[Policy], points: Floats, utility: KnownUtility, generator: np.random.Generator
) -> Policy:
    """The policy whose mean return has the best utility: means fill the convex hull of the points.

    The utility may have kinks and steps, so chances move at random, toward a few policies at a time.
    """
    chances = np.eye(len(points))[utility(points).argmax()]
    best = utility(chances @ points)
    for _ in range(_MOVES if len(points) > 1 else 0):
        pull = np.bincount(
            generator.integers(len(points), size=2), generator.dirichlet([0.5, 0.5]), len(points)
        )
        trial = chances + _SMALLEST_MOVE ** generator.random() ** 2 * (pull - chances)
        if (value := utility(trial @ points)) > best + 1e-12 * abs(best):
            chances, best = trial, value
    kept = np.flatnonzero(chances > _SMALLEST_MOVE).tolist()
    if len(kept) == 1:
        return policies[kept[0]]
    return Lottery([policies[row] for row in kept], chances[kept] / chances[kept].sum())


def relays(candidates: Candidates) -> Iterator[Policy]:
    """For a task that only time ends: the best policies for two objectives, one after the other."""
    entries = candidates.entries
    pairs = list(combinations(np.unique(candidates.points.argmax(axis=0)), 2))
    shares = np.cumsum(candidates.task.gamma ** np.arange(candidates.profile.horizon))
    marks = np.linspace(0, shares[-1], _RELAYS // max(len(pairs), 1) + 2)[1:-1]
    for first, second in pairs:
        for switch in np.unique(np.searchsorted(shares, marks)).tolist():
            yield Relay([entries[first].policy, entries[second].policy], switch + 1)
