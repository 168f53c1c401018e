"""The orders that a search keeps, in a form that a kernel can change after every evaluation.

A score is the costs and then the violation. Less violation wins, whatever the costs. A failure is all inf.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, ordered_lean_kernel
from modular_ec.permutation.moves import copy_order
from modular_ec.randomness import Stream, below

BOUNDS = ("unbounded", "rand", "replace")
UNBOUNDED, DROP_AT_RANDOM, ONLY_REPLACE = range(3)
BIRTH, STATUS = range(2)  # Columns of `tags`.
FRESH, SELECTED, SCANNED = range(3)

_STATE = np.dtype([(name, np.int64) for name in ("count", "births", "bound", "limit", "last_winner")])
_FIRST_CAPACITY = 16


class Members(NamedTuple):
    """The first `count` rows are in use. None of them is as good as another in every objective."""

    orders: Integers
    scores: Floats
    tags: Integers
    state: np.ndarray


class OrderArchive:
    """Kernels take `members`, and cannot enlarge it: call `reserve` first."""

    def __init__(self, size: int, objectives: int, bound: str = "unbounded", limit: int = 1) -> None:
        state = np.zeros(1, _STATE)
        state["bound"], state["limit"] = BOUNDS.index(bound), limit
        self._count, self._births = state["count"], state["births"]
        self.members = Members(
            np.zeros((_FIRST_CAPACITY, size), np.int64),
            np.zeros((_FIRST_CAPACITY, objectives + 1)),
            np.zeros((_FIRST_CAPACITY, STATUS + 1), np.int64),
            state,
        )

    def __len__(self) -> int:
        return self._count.item()

    @property
    def births(self) -> int:
        """How many orders have ever entered."""
        return self._births.item()

    @property
    def orders(self) -> Integers:
        return self.members.orders[: len(self)]

    @property
    def costs(self) -> Floats:
        return self.members.scores[: len(self), :-1]

    @property
    def is_feasible(self) -> bool:
        return len(self) > 0 and self.members.scores[0, -1] == 0

    @property
    def is_scanned(self) -> bool:
        return bool((self.members.tags[: len(self), STATUS] == SCANNED).all())

    def reserve(self, extra: int) -> Members:
        orders, scores, tags, state = self.members
        if (needed := len(self) + extra) > len(orders):
            more = ((0, 2 * needed - len(orders)), (0, 0))
            self.members = Members(np.pad(orders, more), np.pad(scores, more), np.pad(tags, more), state)
        return self.members

    def add(self, orders: Integers, scores: Floats, stream: Stream) -> None:
        offer_all(self.reserve(len(orders)), orders, scores, stream)

    def clear(self) -> None:
        self._count[0] = 0


@ordered_lean_kernel
def covers(first: Floats, second: Floats) -> bool:
    """Whether the score `first` dominates or equals `second`."""
    if first[-1] != second[-1]:
        return first[-1] < second[-1]
    worse = False
    for k in range(len(first) - 1):
        worse |= first[k] > second[k]
    return not worse


@ordered_lean_kernel
def is_covered(members: Members, score: Floats) -> bool:
    state = members.state[0]
    count = state["count"]
    # Neighbours are alike, so the member that covered the last one is tried first.
    if state["last_winner"] < count and covers(members.scores[state["last_winner"]], score):
        return True
    for row in range(count):
        if covers(members.scores[row], score):
            state["last_winner"] = row
            return True
    return False


@ordered_lean_kernel
def room(members: Members) -> int:
    return len(members.orders) - members.state[0]["count"]


@ordered_lean_kernel
def offer(members: Members, order: Integers, score: Floats, stream: Stream) -> None:
    """Add the order unless a member covers it, and drop the members that it dominates."""
    if is_covered(members, score):
        return
    state = members.state[0]
    for row in range(state["count"] - 1, -1, -1):
        if covers(score, members.scores[row]):
            _drop(members, row)
    row = state["count"]
    if state["bound"] == ONLY_REPLACE and row >= state["limit"]:
        return
    copy_order(order, members.orders[row])
    copy_score(score, members.scores[row])
    members.tags[row, BIRTH], members.tags[row, STATUS] = state["births"], FRESH
    state["births"] += 1
    state["count"] += 1
    if state["bound"] == DROP_AT_RANDOM and row >= state["limit"]:
        _drop(members, below(stream, row + 1))


@ordered_lean_kernel
def offer_all(members: Members, orders: Integers, scores: Floats, stream: Stream) -> None:
    for row in range(len(orders)):
        offer(members, orders[row], scores[row], stream)


@ordered_lean_kernel
def copy_score(source: Floats, target: Floats) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@ordered_lean_kernel
def _drop(members: Members, row: int) -> None:
    members.state[0]["count"] -= 1
    last = members.state[0]["count"]
    copy_order(members.orders[last], members.orders[row])
    copy_score(members.scores[last], members.scores[row])
    for tag in (BIRTH, STATUS):
        members.tags[row, tag] = members.tags[last, tag]
