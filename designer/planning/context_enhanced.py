"""The context-enhanced additive heuristic, cea (Helmert and Geffner 2008).

There is a local search for each variable and start value that is needed, and all share one queue. An arc
waits for one unsettled condition at a time, so most arcs are beaten before they open further searches.
"""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import CAP, INFINITE, NONE, Indices, Record, Records, record
from designer.planning.queues import BucketQueue, bucket_queue, clear, pop, push
from designer.planning.transitions import Graphs, derive_context, start_context
from modular_ec.compiled import inlined_kernel, ordered_lean_kernel

NO_ROOM = -1

# `origin` is the node of the search's value 0, and `base` the priority at which the search was opened.
_NODE = record("cost is_settled waiting fact origin base context predecessor arc")
_WAIT = record("source arc label cost next")


class ContextEnhanced(NamedTuple):
    """`origins` has, for each fact, the origin of the search that starts there, or NONE."""

    graphs: Graphs
    origins: Indices
    nodes: Records
    waits: Records
    contexts: Indices
    queue: BucketQueue
    used: Records


def context_enhanced(graphs: Graphs, room: int = 0) -> ContextEnhanced:
    """The worst case is quadratic and rare, so `cea` returns NO_ROOM when it needs more `room`."""
    room = max(room, 4 * (len(graphs.arcs) + len(graphs.variable_of)))
    return ContextEnhanced(
        graphs,
        np.empty(len(graphs.variable_of), np.uint32),
        np.empty(room, _NODE),
        np.empty(room, _WAIT),
        np.empty(4 * room, np.uint32),
        bucket_queue(room),
        np.zeros(1, record("nodes waits contexts room")),
    )


@ordered_lean_kernel
def cea(model: ContextEnhanced, state: Indices) -> int:
    used = model.used[0]
    used["nodes"], used["waits"], used["room"], used["contexts"] = 0, 0, 0, len(state)
    for fact in range(len(model.origins)):
        model.origins[fact] = NONE
    for v in range(len(state)):
        model.contexts[v] = state[v]
    clear(model.queue)
    for goal in model.graphs.goals:
        if state[goal["slot"]] != goal["fact"] and not _open(model, state[goal["slot"]], 0):
            return NO_ROOM

    total = 0
    for goal in model.graphs.goals:
        if state[goal["slot"]] == goal["fact"]:
            continue
        node = model.nodes[model.origins[state[goal["slot"]]] + goal["value"]]
        while not node["is_settled"]:
            priority, index = pop(model.queue)
            if index == NONE:
                return INFINITE
            if not model.nodes[index]["is_settled"] and not _settle(model, index, priority):
                return NO_ROOM
        total += node["cost"]
    return min(total, CAP)


@inlined_kernel
def _open(model: ContextEnhanced, start: np.uint32, base: int) -> bool:
    """Like every kernel below, returns whether there was room."""
    variable, used = model.graphs.variables[model.graphs.variable_of[start]], model.used[0]
    used["room"] += variable["size"] + variable["arcs"]
    if used["room"] > len(model.nodes):
        return False
    origin = model.origins[start] = used["nodes"]
    used["nodes"] += variable["size"]
    for value in range(variable["size"]):
        node = model.nodes[origin + value]
        node["cost"], node["is_settled"], node["waiting"] = INFINITE, False, NONE
        node["fact"], node["origin"], node["base"] = variable["first_fact"] + value, origin, base
        node["context"] = NONE if variable["has_context"] else 0
    index = np.uint32(origin + start - variable["first_fact"])
    model.nodes[index]["cost"], model.nodes[index]["predecessor"] = 0, NONE
    push(model.queue, base, index)
    return True


@inlined_kernel
def _settle(model: ContextEnhanced, index: np.uint32, priority: int) -> bool:
    graphs, node = model.graphs, model.nodes[index]
    node["is_settled"] = True
    waiting = node["waiting"]
    while waiting != NONE:
        wait = model.waits[waiting]
        following = wait["next"]
        offer = np.int64(wait["cost"] + node["cost"])
        if not _follow(model, wait["source"], wait["arc"], wait["label"], offer, waiting, priority):
            return False
        waiting = following
    for arc in range(graphs.first_arc[node["fact"]], graphs.first_arc[node["fact"] + 1]):
        offer = np.int64(node["cost"] + graphs.arcs[arc]["cost"])
        if offer >= model.nodes[node["origin"] + graphs.arcs[arc]["target"]]["cost"]:
            continue
        if node["context"] == NONE and not _fix_context(model, node):
            return False
        label = graphs.arcs[arc]["first_label"]
        if not _follow(model, index, np.uint32(arc), label, offer, np.uint32(NONE), priority):
            return False
    return True


@inlined_kernel
def _fix_context(model: ContextEnhanced, node: Record) -> bool:
    variable, used = model.graphs.variables[model.graphs.variable_of[node["fact"]]], model.used[0]
    node["context"] = used["contexts"]
    used["contexts"] += variable["parents"]
    if used["contexts"] > len(model.contexts):
        return False
    if node["predecessor"] == NONE:
        start_context(model.graphs, variable, model.contexts, node["context"])
    else:
        before = model.nodes[node["predecessor"]]["context"]
        derive_context(model.graphs, variable, model.contexts, node["context"], before, node["arc"])
    return True


@inlined_kernel
def _follow(
    model: ContextEnhanced,
    source: np.uint32,
    arc: np.uint32,
    first_label: np.uint32,
    offer: np.int64,
    waiting: np.uint32,
    priority: int,
) -> bool:
    """Add the costs of the arc's conditions from `first_label` on to `offer`, and then relax its target.

    `waiting` is the arc's record in `waits`, if it has waited before.
    """
    graphs, nodes = model.graphs, model.nodes
    context, reached = (
        nodes[source]["context"],
        np.uint32(nodes[source]["origin"] + graphs.arcs[arc]["target"]),
    )
    target = nodes[reached]
    for label in range(first_label, graphs.arcs[arc]["first_side_effect"]):
        if offer >= target["cost"]:
            return True
        condition = graphs.labels[label]
        present = model.contexts[context + condition["slot"]]
        if present == condition["fact"]:
            continue
        if model.origins[present] == NONE and not _open(model, present, priority):
            return False
        needed = nodes[model.origins[present] + condition["value"]]
        if not needed["is_settled"]:
            if waiting == NONE:
                waiting = model.used[0]["waits"]
                model.used[0]["waits"] += 1
            wait = model.waits[waiting]
            wait["source"], wait["arc"], wait["label"], wait["cost"] = source, arc, label + 1, min(offer, CAP)
            wait["next"], needed["waiting"] = needed["waiting"], waiting
            return True
        offer += needed["cost"]
    if offer < target["cost"]:
        target["cost"], target["predecessor"], target["arc"] = min(offer, CAP), source, arc
        push(model.queue, min(target["base"] + offer, CAP), reached)
    return True
