"""The core run of Pareto local search: select members, explore their neighbours, archive those kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, ordered_lean_kernel
from modular_ec.permutation.archive import (
    BIRTH,
    FRESH,
    SCANNED,
    SELECTED,
    STATUS,
    Members,
    OrderArchive,
    copy_score,
    covers,
    is_covered,
    offer,
    offer_all,
    room,
)
from modular_ec.permutation.evaluators import Evaluator, evaluate_neighbour
from modular_ec.permutation.moves import COUNT, copy_order, make_move, move_groups, shuffled
from modular_ec.permutation.settings import SELECTIONS, Settings
from modular_ec.randomness import Stream, below

_ALL, _RANDOM, _NEWEST, _OLDEST = range(4)
# Whether the neighbours kept are only the improving ones; whether only those count; whether to stop early.
_STRATEGIES = {
    "all": (False, False, False),
    "all-imp": (True, True, False),
    "imp": (True, True, True),
    "ndom": (False, False, True),
    "imp-ndom": (False, True, True),
}
_OPTIONS = (
    "selection",
    "selection_size",
    "against_archive",
    "neighbours",
    "most_tries",
    "patience",
    "completes",
)
_STRATEGY = ("keeps_improving", "counts_improving", "wanted")
_PROGRESS = ("tries", "idle", "is_iterating", "is_exploring", "serial", "member", "key", "cursor", "found")
_STATE = np.dtype([(name, np.int64) for name in (*_OPTIONS, *_STRATEGY, *_PROGRESS)])
_FIRST, _LAST, _SERIAL = range(3)  # Columns of a ticket.


class Scan(NamedTuple):
    """`base` is the member under exploration."""

    groups: Integers
    base: Integers
    base_score: Floats
    state: np.ndarray
    stream: Stream


class Exploration:
    """Neighbours are judged against `working` as an iteration found it. Then `front` gets them too."""

    def __init__(
        self,
        size: int,
        objectives: int,
        moves: Sequence[str],
        settings: Settings,
        front: OrderArchive,
        stream: Stream,
    ) -> None:
        groups = move_groups(size, moves)
        self._scan = Scan(groups, np.arange(size), np.zeros(objectives + 1), np.zeros(1, _STATE), stream)
        self._front, self._working, self._kept = front, front, OrderArchive(size, objectives)
        self._exploration_size = settings.exploration_size
        state = self._state = self._scan.state[0]
        state["selection"] = SELECTIONS.index(settings.selection)
        state["selection_size"] = settings.selection_size
        state["against_archive"] = settings.reference == "arch"
        state["neighbours"] = groups[:, COUNT].sum()
        state["most_tries"] = settings.core_evaluations or size**2
        state["patience"] = settings.core_patience or size
        # A neighbourhood has more than n² orders. If its scan were cut, the front could never be stuck.
        state["completes"] = settings.perturbation == "kick-if-stuck"

    def begin(self, strategy: str, working: OrderArchive) -> None:
        state, self._working = self._state, working
        state["keeps_improving"], state["counts_improving"], stops = _STRATEGIES[strategy]
        state["wanted"] = self._exploration_size if stops else state["neighbours"] + 1
        state["tries"] = state["idle"] = 0

    def propose(self, count: int, spent: float) -> tuple[Integers, Floats]:
        """Orders and their tickets; none if the core run is over."""
        orders, tickets = np.empty((count, len(self._scan.base)), np.int64), np.empty((count, _SERIAL + 1))
        count = _propose(self._scan, *self._archives(0), orders, tickets)
        return orders[:count], tickets[:count]

    def take(self, orders: Integers, scores: Floats, tickets: Floats) -> None:
        _take(self._scan, self._working.members, self._kept.reserve(len(orders)), orders, scores, tickets)

    def run(self, evaluator: Evaluator, spent: int, most: int) -> int:
        """Make at most `most` evaluations. Returns how many; 0 if the core run is over."""
        scratch = np.empty((1, len(self._scan.base)), np.int64), np.zeros((1, len(self._scan.base_score)))
        return _run(self._scan, *self._archives(1), evaluator, most, *scratch, np.empty((1, _SERIAL + 1)))

    def end(self) -> None:
        _end_iteration(self._scan, *self._archives(0))

    def _archives(self, extra: int) -> tuple[Members, Members, Members]:
        """With room to archive what is kept, before and after `extra` more evaluations."""
        needed = len(self._kept) + extra
        return self._working.reserve(needed), self._kept.reserve(extra), self._front.reserve(needed)


@ordered_lean_kernel
def _run(
    scan: Scan,
    working: Members,
    kept: Members,
    front: Members,
    evaluator: Evaluator,
    most: int,
    orders: Integers,
    scores: Floats,
    tickets: Floats,
) -> int:
    for spent in range(most):
        is_full = room(kept) == 0 or min(room(working), room(front)) <= kept.state[0]["count"]
        if is_full or _propose(scan, working, kept, front, orders, tickets) == 0:
            return spent
        first, last = int(tickets[0, _FIRST]), int(tickets[0, _LAST])
        evaluate_neighbour(evaluator, scan.base, scan.base_score, orders[0], first, last, scores[0])
        _take(scan, working, kept, orders, scores, tickets)
    return most


@ordered_lean_kernel
def _propose(
    scan: Scan, working: Members, kept: Members, front: Members, orders: Integers, tickets: Floats
) -> int:
    state = scan.state[0]
    is_between = (
        not state["is_exploring"]
        or state["found"] >= state["wanted"]
        or state["cursor"] == state["neighbours"]
    )
    if state["tries"] >= state["most_tries"] and (is_between or not state["completes"]):
        return 0
    if is_between and not _explore_next(scan, working, kept, front):
        return 0
    count = min(len(orders), state["neighbours"] - state["cursor"])
    for row in range(count):
        index, group = shuffled(state["cursor"] + row, state["neighbours"], state["key"]), 0
        while index >= scan.groups[group, COUNT]:
            index -= scan.groups[group, COUNT]
            group += 1
        first, last = make_move(scan.groups[group], index, scan.base, orders[row], scan.stream)
        tickets[row, _FIRST], tickets[row, _LAST], tickets[row, _SERIAL] = first, last, state["serial"]
    state["cursor"] += count
    state["tries"] += count
    return count


@ordered_lean_kernel
def _take(
    scan: Scan, working: Members, kept: Members, orders: Integers, scores: Floats, tickets: Floats
) -> None:
    state = scan.state[0]
    for row in range(len(scores)):
        score, is_improving = scores[row], False
        if covers(scan.base_score, score):
            continue
        if not state["against_archive"]:
            is_improving = covers(score, scan.base_score)
        elif is_covered(working, score):
            continue
        elif state["counts_improving"]:
            for member in range(working.state[0]["count"]):
                is_improving |= covers(score, working.scores[member])
        if is_improving or not state["keeps_improving"]:
            offer(kept, orders[row], score, scan.stream)
        if (is_improving or not state["counts_improving"]) and tickets[row, _SERIAL] == state["serial"]:
            state["found"] += 1


@ordered_lean_kernel
def _explore_next(scan: Scan, working: Members, kept: Members, front: Members) -> bool:
    """Turn to the next selected member, after a new selection if none is left. False if there is none."""
    state, tags = scan.state[0], working.tags
    _end_exploration(scan, working)
    while True:
        for row in range(working.state[0]["count"]):
            if tags[row, STATUS] == SELECTED:
                tags[row, STATUS] = FRESH
                copy_order(working.orders[row], scan.base)
                copy_score(working.scores[row], scan.base_score)
                state["member"], state["key"] = tags[row, BIRTH], below(scan.stream, 1 << 50)
                state["cursor"] = state["found"] = 0
                state["is_exploring"] = state["is_iterating"] = 1
                state["serial"] += 1
                return True
        _end_iteration(scan, working, kept, front)
        if state["idle"] >= state["patience"] or not _select(scan, working):
            return False


@ordered_lean_kernel
def _end_exploration(scan: Scan, working: Members) -> None:
    state = scan.state[0]
    if state["is_exploring"] and state["cursor"] == state["neighbours"]:
        for row in range(working.state[0]["count"]):
            if working.tags[row, BIRTH] == state["member"]:
                working.tags[row, STATUS] = SCANNED
    state["is_exploring"] = 0


@ordered_lean_kernel
def _end_iteration(scan: Scan, working: Members, kept: Members, front: Members) -> None:
    state, count, births = scan.state[0], kept.state[0]["count"], working.state[0]["births"]
    _end_exploration(scan, working)
    for row in range(working.state[0]["count"]):
        if working.tags[row, STATUS] == SELECTED:
            working.tags[row, STATUS] = FRESH
    offer_all(working, kept.orders[:count], kept.scores[:count], scan.stream)
    if working.state.ctypes.data != front.state.ctypes.data:
        offer_all(front, kept.orders[:count], kept.scores[:count], scan.stream)
    kept.state[0]["count"] = 0
    state["idle"] = 0 if working.state[0]["births"] > births else state["idle"] + state["is_iterating"]
    state["is_iterating"] = 0


@ordered_lean_kernel
def _select(scan: Scan, working: Members) -> bool:
    """Mark the members of the next iteration. False if every member's neighbourhood was scanned."""
    state, tags, count = scan.state[0], working.tags, working.state[0]["count"]
    selection, fresh = state["selection"], 0
    for row in range(count):
        if tags[row, STATUS] == FRESH:
            fresh += 1
            if selection == _ALL:
                tags[row, STATUS] = SELECTED
    for chosen in range(0 if selection == _ALL else min(fresh, state["selection_size"])):
        skips, best = below(scan.stream, fresh - chosen), -1
        for row in range(count):
            if tags[row, STATUS] == FRESH:
                if selection == _RANDOM:
                    best = row if skips == 0 else best
                    skips -= 1
                elif best < 0 or (tags[row, BIRTH] > tags[best, BIRTH]) == (selection == _NEWEST):
                    best = row
        tags[best, STATUS] = SELECTED
    return fresh > 0
