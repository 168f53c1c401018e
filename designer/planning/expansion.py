"""The steps of eager greedy best-first search, without reopening and without preferred operators."""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import INFINITE, NONE, Indices, Records, Whole, indices, ragged, record
from designer.planning.heuristics import LISTS, Heuristics
from designer.planning.memo import Memo, recall_or_evaluate
from designer.planning.open_lists import OpenLists, empty_lists, insert, remove_first
from designer.planning.states import Packing, States, empty_states, packing_for, set_fact, slot_of, unpack
from designer.planning.task import Task
from modular_ec.compiled import Integers, inlined_kernel, ordered_lean_kernel
from modular_ec.randomness import Stream, below

DONE, PAUSED, STORE_FULL, CEA_FULL, SOLVED, EXHAUSTED = range(6)
"""How a kernel's call ended."""

_FIRST_CAPACITY = 2**12


class Operators(NamedTuple):
    """Each operator's conditions begin with the one on the largest variable, which fails most often."""

    first_condition: Indices
    conditions: Indices
    first_effect: Indices
    effects: Indices
    costs: Indices
    goals: Indices


class Space(NamedTuple):
    """All that a search has. `state` is the one in expansion, with a fact for each variable.

    In `counts`, `current` is that state's number and `next_operator` how far its expansion has come. A kernel
    pauses when its `allowance` of evaluations is used up.
    """

    operators: Operators
    packing: Packing
    heuristics: Heuristics
    memo: Memo
    task_hash: int
    states: States
    lists: OpenLists
    counts: Records
    state: Indices
    successor: Indices
    words: Integers


def new_space(task: Task, heuristics: Heuristics, memo: Memo) -> Space:
    rarity = [-task.sizes[variable] for variable in task.variable_of]
    operators = Operators(
        *ragged([sorted(operator.conditions, key=rarity.__getitem__) for operator in task.operators]),
        *ragged([operator.effects for operator in task.operators]),
        indices(operator.cost for operator in task.operators),
        indices(task.goals),
    )
    packing, words = packing_for(task)
    counts = np.zeros(1, record(integers="steps expansions states dead_ends current next_operator allowance"))
    counts["next_operator"] = NONE
    return Space(
        operators,
        packing,
        heuristics,
        memo,
        hash(task),
        empty_states(_FIRST_CAPACITY, words),
        empty_lists(_FIRST_CAPACITY),
        counts,
        indices(task.initial),
        indices(task.initial),
        np.zeros(words, np.int64),
    )


@ordered_lean_kernel
def advance(space: Space, schedule: Integers, first_step: int, stream: Stream) -> int:
    """Take a step with each list in `schedule`, which began at `first_step`. Repeat it until it is DONE."""
    totals = space.lists.totals
    while True:
        status = _finish_step(space)
        if status != DONE:
            return status
        entries = 0
        for k in range(LISTS):
            entries += totals[k]["size"]
        if entries == 0:
            return EXHAUSTED
        taken = space.counts[0]["steps"] - first_step
        if taken == len(schedule):
            return DONE
        k = schedule[taken]
        while totals[k]["size"] == 0:
            k = below(stream, LISTS)
        if _begin_step(space, k):
            return SOLVED


@inlined_kernel
def _begin_step(space: Space, k: int) -> bool:
    """Pop from list k, which is not empty. Returns whether that state is a goal."""
    counts, state = space.counts[0], remove_first(space.lists, k)
    counts["steps"] += 1
    if space.states.nodes[state]["is_closed"]:
        return False
    space.states.nodes[state]["is_closed"] = True
    counts["expansions"] += 1
    counts["current"], counts["next_operator"] = state, 0
    unpack(space.packing, space.states.packed[state], space.state)
    return _hold(space, space.operators.goals)


@inlined_kernel
def _finish_step(space: Space) -> int:
    """Store the initial state, or the successors of the state in expansion."""
    counts, operators, nodes = space.counts[0], space.operators, space.states.nodes
    if counts["states"] == 0:
        for fact in space.state:
            set_fact(space.packing, space.words, fact)
        return _store(space, slot_of(space.states, space.words), np.int64(NONE), np.int64(NONE), np.int64(0))
    parent = counts["current"]
    for operator in range(counts["next_operator"], len(operators.costs)):
        first, end = operators.first_condition[operator], operators.first_condition[operator + 1]
        if not _hold(space, operators.conditions[first:end]):
            continue
        effects = operators.effects[operators.first_effect[operator] : operators.first_effect[operator + 1]]
        for index in range(len(space.words)):
            space.words[index] = space.states.packed[parent, index]
        for fact in effects:
            set_fact(space.packing, space.words, fact)
        slot, cost = slot_of(space.states, space.words), nodes[parent]["cost"] + operators.costs[operator]
        if space.states.table[slot] != NONE:
            seen = nodes[space.states.table[slot]]
            if cost < seen["cost"]:
                seen["cost"], seen["parent"], seen["operator"] = cost, parent, operator
            continue
        for variable in range(len(space.state)):
            space.successor[variable] = space.state[variable]
        for fact in effects:
            space.successor[space.packing.variable_of[fact]] = fact
        status = _store(space, slot, parent, operator, cost)
        if status != DONE:
            counts["next_operator"] = operator
            return status
    counts["next_operator"] = NONE
    return DONE


@inlined_kernel
def _hold(space: Space, facts: Indices) -> bool:
    for fact in facts:  # noqa: SIM110  (numba compiles no generator)
        if space.state[space.packing.variable_of[fact]] != fact:
            return False
    return True


@ordered_lean_kernel
def _store(space: Space, slot: int, parent: Whole, operator: Whole, cost: Whole) -> int:
    """Evaluate the successor, and enter it in every list where its value is finite."""
    counts, states = space.counts[0], space.states
    state = counts["states"]
    if counts["allowance"] <= 0:
        return PAUSED
    if state == len(states.nodes):
        return STORE_FULL
    if not recall_or_evaluate(space.memo, space.task_hash, space.words, space.heuristics, space.successor):
        return CEA_FULL
    counts["states"] += 1
    counts["allowance"] -= 1
    states.table[slot] = state
    for index in range(len(space.words)):
        states.packed[state, index] = space.words[index]
    node = states.nodes[state]
    node["cost"], node["parent"], node["operator"], node["is_closed"] = cost, parent, operator, False
    is_dead_end = True
    for k in range(LISTS):
        if space.heuristics.values[k] != INFINITE:
            insert(space.lists, k, space.heuristics.values[k], state)
            is_dead_end = False
    counts["dead_ends"] += is_dead_end
    return DONE
