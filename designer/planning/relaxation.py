"""The heuristics add (Bonet and Geffner 2001) and ff (Hoffmann and Nebel 2001), from one exploration."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from designer.planning.arrays import CAP, INFINITE, NONE, Indices, Records, indices, ragged, record, starts
from designer.planning.limits import Limits
from designer.planning.queues import BucketQueue, bucket_queue, clear, pop, push
from designer.planning.task import Task
from modular_ec.compiled import Flags, inlined_kernel, ordered_lean_kernel


class Relaxation(NamedTuple):
    """Operators with the same conditions and cost form a rule. A last, extra fact is true in every state.

    Only facts that a goal or a condition needs are ever reached, and only conditions enter the queue.
    """

    goals: Indices
    first_trigger: Indices
    triggers: Indices
    first_condition: Indices
    conditions: Indices
    own_costs: Indices
    first_effect: Indices
    effects: Records
    # What an evaluation overwrites.
    fact_costs: Indices
    achievers: Indices
    unmet: Indices
    rule_costs: Indices
    is_counted: Flags
    stack: Indices
    queue: BucketQueue


def relax(task: Task, limits: Limits) -> Relaxation:
    truth = sum(task.sizes)
    conditions = set(chain.from_iterable(operator.conditions for operator in task.operators))
    needed = conditions | set(task.goals)
    rules: dict[tuple[tuple[int, ...], int], int] = {}
    effects: list[list[tuple[int, ...]]] = []
    triggers: list[list[int]] = [[] for _ in range(truth + 1)]
    for number, operator in enumerate(limits.watch(task.operators)):
        needs = operator.conditions or (truth,)
        rule = rules.setdefault((needs, min(operator.cost, CAP)), len(rules))
        if rule == len(effects):
            effects.append([])
            for fact in needs:
                triggers[fact].append(rule)
        effects[rule] += [(f, f in conditions, number, rule) for f in operator.effects if f in needed]
    all_effects = np.array(list(chain.from_iterable(effects)), record("fact is_condition operator rule"))
    return Relaxation(
        indices(task.goals),
        *ragged(triggers),
        *ragged([needs for needs, _ in rules]),
        indices(cost for _, cost in rules),
        starts(effects),
        all_effects,
        fact_costs=np.empty(truth + 1, np.uint32),
        achievers=np.empty(truth + 1, np.uint32),
        unmet=np.empty(len(rules), np.uint32),
        rule_costs=np.empty(len(rules), np.uint32),
        is_counted=np.empty(len(task.operators), bool),
        stack=np.empty(max(truth, len(rules)) + 1, np.uint32),
        queue=bucket_queue(len(all_effects) + len(task.sizes) + 2),
    )


@ordered_lean_kernel
def add(relaxation: Relaxation, state: Indices) -> int:
    """Dijkstra's search over facts. It leaves each fact's cheapest achiever for `ff`."""
    costs, unmet, rule_costs = relaxation.fact_costs, relaxation.unmet, relaxation.rule_costs
    first_trigger, ready, queue = relaxation.first_trigger, relaxation.stack, relaxation.queue
    for fact in range(len(costs)):
        costs[fact] = INFINITE
        relaxation.achievers[fact] = NONE
    for rule in range(len(unmet)):
        unmet[rule] = relaxation.first_condition[rule + 1] - relaxation.first_condition[rule]
        rule_costs[rule] = relaxation.own_costs[rule]
    clear(queue)
    for true in state:
        costs[true] = 0
        if first_trigger[true] < first_trigger[true + 1]:
            push(queue, 0, true)
    costs[-1] = 0
    push(queue, 0, len(costs) - 1)

    cost, total = 0, 0
    for goal in relaxation.goals:
        while costs[goal] > cost:
            cost, settled = pop(queue)
            if settled == NONE:
                cost = CAP
                if costs[goal] == INFINITE:
                    return INFINITE
            elif costs[settled] == cost:
                count = np.uint32(0)
                for trigger in range(first_trigger[settled], first_trigger[settled + 1]):
                    rule = relaxation.triggers[trigger]
                    missing = unmet[rule] - 1
                    rule_costs[rule], unmet[rule] = min(rule_costs[rule] + cost, CAP), missing
                    ready[count] = rule
                    count = np.uint32(count + (missing == 0))
                for index in range(count):
                    _fire(relaxation, ready[index])
        total += costs[goal]
    return min(total, CAP)


@inlined_kernel
def _fire(relaxation: Relaxation, rule: np.uint32) -> None:
    costs, achievers, offer = relaxation.fact_costs, relaxation.achievers, relaxation.rule_costs[rule]
    for index in range(relaxation.first_effect[rule], relaxation.first_effect[rule + 1]):
        reached = relaxation.effects[index]["fact"]
        if offer < costs[reached]:
            costs[reached], achievers[reached] = offer, index
            if relaxation.effects[index]["is_condition"]:
                push(relaxation.queue, np.int64(offer), reached)


@ordered_lean_kernel
def ff(relaxation: Relaxation) -> int:
    """After a finite `add`: the cost of the distinct operators met on the way back from the goals."""
    achievers, stack, first_condition = relaxation.achievers, relaxation.stack, relaxation.first_condition
    for operator in range(len(relaxation.is_counted)):
        relaxation.is_counted[operator] = False
    depth, total = 0, 0
    for goal in relaxation.goals:
        stack[depth] = achievers[goal]
        depth += achievers[goal] != NONE
        achievers[goal] = NONE
    while depth:
        depth -= 1
        effect = relaxation.effects[stack[depth]]
        if relaxation.is_counted[effect["operator"]]:
            continue
        relaxation.is_counted[effect["operator"]] = True
        total += relaxation.own_costs[effect["rule"]]
        for index in range(first_condition[effect["rule"]], first_condition[effect["rule"] + 1]):
            fact = relaxation.conditions[index]
            stack[depth] = achievers[fact]
            depth += achievers[fact] != NONE
            achievers[fact] = NONE
    return min(total, CAP)
