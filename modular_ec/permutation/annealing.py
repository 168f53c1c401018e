"""The core run that anneals one order under a weighted sum of the objectives.

The temperature follows a falling share of accepted worse neighbours, so the costs' units do not matter.
A bandit draws each move's kind and reach by how far accepted moves have changed the sum.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modular_ec.bandits import ESTIMATE, PLAYS, Bandit, choose_arm, reward_arm
from modular_ec.compiled import Floats, Integers, ordered_lean_kernel
from modular_ec.permutation.archive import Members, OrderArchive, copy_score, covers, offer, room
from modular_ec.permutation.evaluators import Evaluator, evaluate_neighbour, evaluate_orders
from modular_ec.permutation.moves import COUNT, copy_order, kick, make_move, move_groups, shuffled
from modular_ec.randomness import Stream, below, uniform

# The first share of accepted worse neighbours, times n: for each n² evaluations of effort, and at most.
_HEAT, _MOST_HEAT = 0.12, 4.0
_HIGHEST_SHARE, _COOLING = 0.4, 60.0
_THERMOSTAT_STEP, _FIRST_READINGS, _NEGLIGIBLE_EXPONENT = 0.1, 20, 20.0
# Few moves are accepted, so the bandit needs a long memory. It favours large groups, which repeat less.
_EVEN_SHARE, _LEARNING_RATE, _PRIOR_REWARD, _PRIOR_PLAYS, _GROUP_POWER = 0.06, 0.0005, 0.05, 2, 0.6
_LARGEST_REWARD, _TYPICAL_STEP = 3.0, 0.05
# Later in a run, each choice of the bandit serves for several moves.
_LONGEST_BURST, _TRIES_PER_BURST_STEP = 16, 1000
_TRIES_PER_EVALUATION = 4

_COUNTS = ("neighbours", "strength", "key", "tries", "group", "burst", "idle", "worse", "serial")
_MEASURES = ("clock", "begin", "length", "first_share", "share", "temperature", "typical")
_STATE = np.dtype([(name, np.int64) for name in _COUNTS] + [(name, float) for name in _MEASURES])
_FIRST, _LAST, _GROUP, _SERIAL, _LEVEL, _VIOLATION = range(6)  # Columns of a ticket.


class Walk(NamedTuple):
    groups: Integers
    cursors: Integers  # Each group goes round its own shuffle.
    arms: Floats
    rule: Floats
    base: Integers
    base_score: Floats
    weights: Floats
    state: np.ndarray
    stream: Stream


class Annealing:
    """Every neighbour that is evaluated is offered to `front`."""

    def __init__(
        self,
        size: int,
        objectives: int,
        moves: Sequence[str],
        strength: int,
        front: OrderArchive,
        stream: Stream,
    ) -> None:
        groups = move_groups(size, moves, banded=True)
        bandit = Bandit(
            max(len(groups), 1), "probability-matching", exploration=_EVEN_SHARE, rate=_LEARNING_RATE
        )
        bandit.arms[ESTIMATE, : len(groups)] = _PRIOR_REWARD * groups[:, COUNT] ** _GROUP_POWER
        bandit.arms[PLAYS] = _PRIOR_PLAYS
        cursors, state = np.zeros(len(groups), np.int64), np.zeros(1, _STATE)
        base, base_score, weights = np.arange(size), np.zeros(objectives + 1), np.ones(objectives)
        self._walk = Walk(groups, cursors, bandit.arms, bandit.rule, base, base_score, weights, state, stream)
        self._front, self._state = front, state[0]
        state["neighbours"], state["strength"] = groups[:, COUNT].sum(), strength
        state["key"] = below(stream, 1 << 50)

    def begin(self, weights: Floats, spent: float, length: float, effort: float) -> None:
        """Start from the member that is best under `weights`, and cool over `length` evaluations.

        The more evaluations there are to repair the damage (`effort`), the hotter it begins.
        """
        walk, state, size = self._walk, self._state, len(self._walk.base)
        with np.errstate(all="ignore"):
            row = np.argmin(self._front.costs @ weights)
        walk.base[:], walk.base_score[:] = self._front.orders[row], self._front.members.scores[row]
        walk.weights[:] = weights
        state["clock"], state["begin"], state["length"] = spent, spent, length
        state["first_share"] = min(min(_HEAT * effort / size**2, _MOST_HEAT) / size, _HIGHEST_SHARE)
        state["worse"] = state["idle"] = state["burst"] = 0
        state["serial"] += 1

    def propose(self, count: int, spent: float) -> tuple[Integers, Floats]:
        """Orders and their tickets; none if the core run is over."""
        orders, tickets = np.empty((count, len(self._walk.base)), np.int64), np.empty((count, _VIOLATION + 1))
        count = _propose(self._walk, float(spent), orders, tickets)
        return orders[:count], tickets[:count]

    def take(self, orders: Integers, scores: Floats, tickets: Floats) -> None:
        _take(self._walk, self._front.reserve(len(orders)), orders, scores, tickets)

    def run(self, evaluator: Evaluator, spent: int, most: int) -> int:
        """Make at most `most` evaluations. Returns how many; 0 if the core run is over."""
        scratch = np.empty((1, len(self._walk.base)), np.int64), np.zeros((1, len(self._walk.base_score)))
        return _run(
            self._walk,
            self._front.reserve(1),
            evaluator,
            spent,
            most,
            *scratch,
            np.empty((1, _VIOLATION + 1)),
        )

    def end(self) -> None:
        """Nothing is held back from the front."""


@ordered_lean_kernel
def _run(
    walk: Walk,
    front: Members,
    evaluator: Evaluator,
    before: int,
    most: int,
    orders: Integers,
    scores: Floats,
    tickets: Floats,
) -> int:
    for spent in range(most):
        if room(front) == 0 or _propose(walk, float(before + spent), orders, tickets) == 0:
            return spent
        if walk.base_score[-1] == math.inf:
            evaluate_orders(evaluator, orders, scores)
        else:
            first, last = int(tickets[0, _FIRST]), int(tickets[0, _LAST])
            evaluate_neighbour(evaluator, walk.base, walk.base_score, orders[0], first, last, scores[0])
        _take(walk, front, orders, scores, tickets)
    return most


@ordered_lean_kernel
def _propose(walk: Walk, spent: float, orders: Integers, tickets: Floats) -> int:
    state = walk.state[0]
    clock = max(spent, state["clock"])
    cooled = (clock - state["begin"]) / state["length"]
    if cooled >= 1.0:
        return 0
    # The caller may answer repeated orders for free. They still cool the walk a little, so that it ends.
    state["clock"] = clock + len(orders) / _TRIES_PER_EVALUATION
    if state["idle"] > state["neighbours"]:
        # The kicked order counts as failed, so the walk goes on from its first neighbour.
        kick(walk.base, state["strength"], walk.stream)
        for k in range(len(walk.base_score)):
            walk.base_score[k] = math.inf
        state["idle"] = 0
        state["serial"] += 1
    level = _level(walk.weights, walk.base_score)
    for row in range(len(orders)):
        if state["burst"] == 0:
            state["group"] = choose_arm(walk.arms, walk.rule, walk.stream)
            group_size = walk.groups[state["group"], COUNT]
            state["burst"] = min(1 + state["tries"] // _TRIES_PER_BURST_STEP, _LONGEST_BURST, group_size)
            state["share"] = state["first_share"] / _COOLING**cooled
        group = state["group"]
        count, cursor = walk.groups[group, COUNT], walk.cursors[group]
        walk.cursors[group] = cursor + 1 if cursor + 1 < count else 0
        index = shuffled(cursor, count, state["key"] + group)
        ticket = tickets[row]
        ticket[_FIRST], ticket[_LAST] = make_move(
            walk.groups[group], index, walk.base, orders[row], walk.stream
        )
        ticket[_GROUP], ticket[_SERIAL] = group, state["serial"]
        ticket[_LEVEL], ticket[_VIOLATION] = level, walk.base_score[-1]
        state["burst"] -= 1
        state["tries"] += 1
    return len(orders)


@ordered_lean_kernel
def _take(walk: Walk, front: Members, orders: Integers, scores: Floats, tickets: Floats) -> None:
    state = walk.state[0]
    for row in range(len(scores)):
        score, ticket = scores[row], tickets[row]
        if not covers(walk.base_score, score):
            offer(front, orders[row], score, walk.stream)
        level, reward = _level(walk.weights, score), 0.0
        change = _change(ticket[_LEVEL], ticket[_VIOLATION], level, score[-1])
        is_accepted = change <= 0.0 or (change < math.inf and _accepts_worse(walk, change))
        state["idle"] += 1
        if is_accepted and change != 0.0:
            state["idle"] = 0
            reward = _reward(walk, abs(change)) * walk.groups[int(ticket[_GROUP]), COUNT] ** _GROUP_POWER
        reward_arm(walk.arms, walk.rule, int(ticket[_GROUP]), reward)
        if ticket[_SERIAL] != state["serial"]:  # The walk has moved on since this was proposed.
            present = _level(walk.weights, walk.base_score)
            is_accepted = _change(present, walk.base_score[-1], level, score[-1]) < 0.0
        if is_accepted:
            if (score[-1] == 0.0) != (walk.base_score[-1] == 0.0) and walk.base_score[-1] < math.inf:
                state["worse"] = 0  # From violations to costs: the temperature has other units.
            copy_order(orders[row], walk.base)
            copy_score(score, walk.base_score)
            state["serial"] += 1


@ordered_lean_kernel
def _level(weights: Floats, score: Floats) -> float:
    """What the walk lowers: the violation while there is one, then the weighted sum."""
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * score[k]
    return score[-1] if score[-1] > 0.0 else total


@ordered_lean_kernel
def _change(old: float, old_violation: float, new: float, new_violation: float) -> float:
    if (old_violation == 0.0) != (new_violation == 0.0):
        return math.inf if old_violation == 0.0 else -math.inf
    return 0.0 if new == old else new - old


@ordered_lean_kernel
def _accepts_worse(walk: Walk, change: float) -> bool:
    state = walk.state[0]
    state["worse"] += 1
    if state["worse"] <= _FIRST_READINGS:  # The least of the first few sets the temperature.
        cool = change / max(1.0, -math.log(state["share"] * _FIRST_READINGS))
        state["temperature"] = cool if state["worse"] == 1 else min(state["temperature"], cool)
        return False
    ratio = change / state["temperature"]
    chance = math.exp(-ratio) if ratio < _NEGLIGIBLE_EXPONENT else 0.0
    state["temperature"] *= 1.0 + _THERMOSTAT_STEP * (state["share"] - chance)
    return chance > 0.0 and uniform(walk.stream) < chance


@ordered_lean_kernel
def _reward(walk: Walk, size: float) -> float:
    """The size of a change in units of the recent ones, so that no cliff decides everything."""
    state = walk.state[0]
    if size == math.inf:
        return 1.0
    if state["typical"] == 0.0:
        state["typical"] = size
    reward = min(size / state["typical"], _LARGEST_REWARD)
    state["typical"] *= 1.0 + _TYPICAL_STEP * (reward - 1.0)
    return reward
