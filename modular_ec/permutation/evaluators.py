"""Compiled objectives of an order: flow shop, travelling salesman and quadratic assignment.

A neighbour costs less than a whole evaluation. The data are whole numbers, so both give the same bits.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, ordered_lean_kernel

FLOW_SHOP, MAKESPAN, FLOWTIME, TOUR, ASSIGNMENT = range(5)


class Evaluator(NamedTuple):
    """The layers of `data` are the times (jobs, machines) of a flow shop; the distances in each objective
    of a tour; or the flows in each objective of an assignment, and then its distances."""

    kind: int
    data: Floats
    # Flow shop: row i has when each machine has done the first i jobs of `known`, then their flowtime.
    heads: Floats
    known: Integers


def new_evaluator(kind: int, data: Floats) -> Evaluator:
    _, size, width = data.shape
    heads = np.zeros((size + 2, width + 1) if kind < TOUR else (0, 0))
    return Evaluator(kind, np.ascontiguousarray(data, float), heads, np.full(size + 1, -1))


@ordered_lean_kernel
def evaluate_orders(evaluator: Evaluator, orders: Integers, costs: Floats) -> None:
    data, size = evaluator.data, orders.shape[1]
    start = int(np.int64(0))  # For a literal 0, numba would compile the callees once more.
    for row in range(len(orders)):
        order = orders[row]
        if evaluator.kind < TOUR:
            _evaluate_schedule(evaluator, order, start, costs[row])
        elif evaluator.kind == TOUR:
            for k in range(len(data)):
                costs[row, k] = _path_length(data[k], order, start, size - 1)
        else:
            for k in range(len(data) - 1):
                total = 0.0
                for i in range(size):
                    for j in range(size):
                        total += data[k, i, j] * data[-1, order[i], order[j]]
                costs[row, k] = total


@ordered_lean_kernel
def evaluate_neighbour(
    evaluator: Evaluator,
    base: Integers,
    base_costs: Floats,
    order: Integers,
    first: int,
    last: int,
    costs: Floats,
) -> None:
    """`order` differs from `base` only at the positions `first` … `last`."""
    data = evaluator.data
    if evaluator.kind < TOUR:
        _evaluate_schedule(evaluator, order, first, costs)
    elif evaluator.kind == TOUR:
        for k in range(len(data)):
            rest = base_costs[k] - _path_length(data[k], base, first, last)
            costs[k] = rest + _path_length(data[k], order, first, last)
    else:
        for k in range(len(data) - 1):
            costs[k] = base_costs[k] + _assignment_change(data[k], data[-1], base, order, first, last)


@ordered_lean_kernel
def insert_jobs(evaluator: Evaluator, order: Integers, kind: int, tries: int) -> int:
    """NEH: put each job of `order` in turn where the schedule so far has the least MAKESPAN or FLOWTIME.

    A job tries at most `tries` places. Returns how many schedules, partial ones included, were evaluated.
    """
    evaluations = 0
    for count in range(2, len(order) + 1):
        job, places = order[count - 1], min(tries, count)
        least, best, place = np.inf, count - 1, count - 1
        for attempt in range(places):
            # The best places for flowtime lie near the end; for makespan, anywhere.
            back = attempt if kind == FLOWTIME else attempt * count // places
            while place > count - 1 - back:
                order[place], order[place - 1] = order[place - 1], job
                place -= 1
            makespan, flowtime = _schedule(evaluator, order[:count], place)
            value = flowtime if kind == FLOWTIME else makespan
            if value <= least:
                least, best = value, place
        for i in range(place, best):
            order[i], order[i + 1] = order[i + 1], job
        evaluations += places
    return evaluations


@ordered_lean_kernel
def _evaluate_schedule(evaluator: Evaluator, order: Integers, first: int, costs: Floats) -> None:
    makespan, flowtime = _schedule(evaluator, order, first)
    costs[0] = flowtime if evaluator.kind == FLOWTIME else makespan
    if evaluator.kind == FLOW_SHOP:
        costs[1] = flowtime


@ordered_lean_kernel
def _schedule(evaluator: Evaluator, order: Integers, first: int) -> tuple[float, float]:
    """Makespan and flowtime. The jobs before `first` are remembered for the next call."""
    times, heads, known = evaluator.data[0], evaluator.heads, evaluator.known
    count, machines = len(order), times.shape[1]
    first = max(first - (first - count) % 4, count % 4)  # Whole groups of four remain.
    same = 0
    while same < first and known[same] == order[same]:
        same += 1
    for i in range(same, first):
        job, before, after, done = times[order[i]], heads[i], heads[i + 1], 0.0
        for k in range(machines):
            done = after[k] = (done if done > before[k] else before[k]) + job[k]
        after[machines] = before[machines] + done
        known[i], known[i + 1] = order[i], -1

    before, after = heads[first], heads[-1]
    flowtime = before[machines]
    for i in range(first, count, 4):  # Four jobs at once keep the processor's adders busy.
        job_a, job_b = times[np.uint64(order[i])], times[np.uint64(order[i + 1])]
        job_c, job_d = times[np.uint64(order[i + 2])], times[np.uint64(order[i + 3])]
        a = b = c = d = 0.0
        for k in range(machines):
            a = (a if a > before[k] else before[k]) + job_a[k]
            b = (b if b > a else a) + job_b[k]
            c = (c if c > b else b) + job_c[k]
            d = after[k] = (d if d > c else c) + job_d[k]
        flowtime += a + b + c + d
        before = after
    return before[machines - 1], flowtime


@ordered_lean_kernel
def _path_length(distances: Floats, order: Integers, first: int, last: int) -> float:
    """Of the tour's edges that touch the positions `first` … `last`."""
    total = distances[order[first - 1], order[first]]
    for i in range(first, last):
        total += distances[order[i], order[i + 1]]
    if last - first < len(order) - 1:
        total += distances[order[last], order[last + 1 - len(order)]]
    return total


@ordered_lean_kernel
def _assignment_change(
    flows: Floats, distances: Floats, base: Integers, order: Integers, first: int, last: int
) -> float:
    change = 0.0
    for i in range(first, last + 1):
        new, old = order[i], base[i]
        if new != old:
            for j in range(len(order)):
                change += flows[i, j] * (distances[new, order[j]] - distances[old, base[j]])
                if order[j] == base[j]:
                    change += flows[j, i] * (distances[base[j], new] - distances[base[j], old])
    return change
