"""Pareto Q-learning's backups over known, deterministic transitions, and the tracking of a target vector.

A state's set holds the non-dominated returns that can be had from it with k steps left. Sweep k makes the
sets for k from those for k − 1. A set that changes becomes a new version, which points to the one before.
"""

from typing import NamedTuple

import numpy as np

from designer.morl.learners.transitions import ENDED
from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.multiobjective.distances import farthest_first

UNTRIED = -2
_SWEEP, _FIRST, _STOP, _EARLIER = range(4)
_STORED_NUMBERS = 12_000_000
_SET_SIZES = (256, 48, 8)
_ROUNDING = 1e-9


class QSets(NamedTuple):
    """Version 0 is {0}: the set at the end of an episode. `latest` is each state's newest version."""

    successors: Integers
    rewards: Floats
    gamma: float
    vectors: Floats
    versions: Integers
    latest: Integers


def pareto_plans(
    successors: Integers, rewards: Floats, gamma: float, start: int, horizon: int, *, may_thin: bool = True
) -> list[Integers]:
    """The actions that lead to each non-dominated return. `successors` is (states, actions).

    If the sets outgrow the memory there are no plans, unless it `may_thin` them and then look less far ahead.
    """
    largest = np.abs(rewards).max(axis=(0, 1))
    rewards = rewards / np.where(largest > 0, largest, 1.0)
    room = _STORED_NUMBERS // rewards.shape[2]
    vectors, versions = np.zeros((room, rewards.shape[2])), np.zeros((room, 4), np.int64)
    for most in _SET_SIZES:
        sets = QSets(successors, rewards, gamma, vectors, versions, np.zeros(len(successors), np.int64))
        if (lookahead := _sweep(sets, horizon, most)) == horizon:
            break
        if not may_thin:
            return []
    first, stop = versions[_version(versions, sets.latest, start, lookahead), _FIRST : _STOP + 1]
    return [_track(sets, start, target, horizon, lookahead) for target in range(first, stop)]


@kernel
def _version(versions: Integers, latest: Integers, state: int, steps_left: int) -> int:
    version = 0 if state == ENDED else latest[state]
    while versions[version, _SWEEP] > steps_left:
        version = versions[version, _EARLIER]
    return version


@kernel
def _sweep(sets: QSets, horizon: int, most: int) -> int:
    """Returns the number of steps for which the sets are complete."""
    successors, rewards, gamma, vectors, versions, latest = sets
    states, actions, objectives = rewards.shape
    union = np.empty((actions * most + 1, objectives))
    versions[0, _STOP] = stored = made = first_fresh = 1
    for sweep in range(1, horizon + 1):
        made_before, before = made, latest.copy()
        for state in range(states):
            is_stale = sweep == 1
            for action in range(actions):
                successor = successors[state, action]
                is_stale |= successor >= 0 and before[successor] >= first_fresh
            if not is_stale:
                continue
            size = 0
            for action in range(actions):
                successor = successors[state, action]
                if successor != UNTRIED:
                    version = 0 if successor == ENDED else before[successor]
                    for row in range(versions[version, _FIRST], versions[version, _STOP]):
                        for j in range(objectives):
                            union[size, j] = rewards[state, action, j] + gamma * vectors[row, j]
                        size = _admit(union, size)
            if stored + size > len(vectors) or made == len(versions):
                return sweep - 1
            kept = np.arange(size)
            if size > most:
                kept = farthest_first(union[:size], _extremes(union[:size]), most)[0]
            old = latest[state]
            is_new = len(kept) != versions[old, _STOP] - versions[old, _FIRST]
            for i in range(len(kept)):
                for j in range(objectives):
                    vectors[stored + i, j] = union[kept[i], j]
                is_new = is_new or not _holds(vectors, versions, old, stored + i)
            if is_new:
                versions[made, _SWEEP], versions[made, _EARLIER] = sweep, old
                versions[made, _FIRST], versions[made, _STOP] = stored, stored + len(kept)
                latest[state], made, stored = made, made + 1, stored + len(kept)
        if made == made_before:
            break
        first_fresh = made_before
    return horizon


@kernel
def _admit(union: Floats, size: int) -> int:
    """Row `size` joins the non-dominated rows before it. Returns their new number."""
    kept = 0
    for row in range(size + 1):
        is_better = is_worse = False
        for j in range(union.shape[1]):
            is_better |= union[size, j] > union[row, j] + _ROUNDING
            is_worse |= union[size, j] < union[row, j] - _ROUNDING
        if not is_better and row < size and kept == row:
            return size
        if is_worse or row == size:
            for j in range(union.shape[1]):
                union[kept, j] = union[row, j]
            kept += 1
    return kept


@kernel
def _extremes(vectors: Floats) -> Integers:
    best = np.zeros(vectors.shape[1], np.int64)
    for row in range(len(vectors)):
        for j in range(len(best)):
            if vectors[row, j] > vectors[best[j], j]:
                best[j] = row
    return best


@kernel
def _holds(vectors: Floats, versions: Integers, version: int, row: int) -> bool:
    for member in range(versions[version, _FIRST], versions[version, _STOP]):
        gap = 0.0
        for j in range(vectors.shape[1]):
            gap = max(gap, abs(vectors[member, j] - vectors[row, j]))
        if gap <= _ROUNDING:
            return True
    return False


@kernel
def _steps_needed(sets: QSets, version: int, row: int) -> int:
    """The sweep since which this member has been in its state's set."""
    while version > 0:
        earlier = sets.versions[version, _EARLIER]
        if not _holds(sets.vectors, sets.versions, earlier, row):
            break
        version = earlier
    return sets.versions[version, _SWEEP]


@kernel
def _track(sets: QSets, state: int, target: int, horizon: int, lookahead: int) -> Integers:
    """Take the action whose Q-set holds the target; of several, the one that needs the fewest steps."""
    successors, rewards, gamma, vectors, versions, latest = sets
    plan = np.zeros(horizon, np.int64)
    for step in range(horizon):
        least_gap, fewest_steps, next_target = np.inf, horizon, 0
        for action in range(successors.shape[1]):
            successor = successors[state, action]
            if successor == UNTRIED:
                continue
            version = _version(versions, latest, successor, min(horizon - step - 1, lookahead))
            for row in range(versions[version, _FIRST], versions[version, _STOP]):
                gap = 0.0
                for j in range(vectors.shape[1]):
                    gap += abs(rewards[state, action, j] + gamma * vectors[row, j] - vectors[target, j])
                if gap > least_gap + _ROUNDING:
                    continue
                steps = -1 if successor == ENDED else _steps_needed(sets, version, row)
                if gap < least_gap - _ROUNDING or steps < fewest_steps:
                    least_gap, fewest_steps, next_target, plan[step] = gap, steps, row, action
        state, target = successors[state, plan[step]], next_target
        if state < 0:
            return plan[: step + 1]
    return plan
