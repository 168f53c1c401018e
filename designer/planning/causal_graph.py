"""The causal graph heuristic, cg (Helmert 2004).

A row has the costs of moving a variable from one value to each other. It depends only on the values of the
variable's ancestors, so rows are kept across evaluations under a 64-bit signature of those values.
"""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import CAP, INFINITE, NONE, Indices, Record, Records, record
from designer.planning.queues import entry_of, heap_pop, heap_push, key_and_item
from designer.planning.states import scrambled
from designer.planning.transitions import Graphs, derive_context, start_context
from modular_ec.compiled import Integers, inlined_kernel, ordered_lean_kernel

_CACHED_COSTS = 2**20

# A variable's parts of the shared arrays, and the state of its search while that waits for a parent's row.
_SEARCH = record(
    "banks first_tag first_entry first_context caller start node arc heap_size pushes",
    "first_cost signature digest row",
)


class CausalGraph(NamedTuple):
    """A variable's cache has `banks` squares of costs. The signature picks one; each of its rows has a tag.

    `rows` has, for each fact, where its row for the evaluated state starts, or −1.
    """

    graphs: Graphs
    searches: Records
    costs: Indices
    tags: Integers
    rows: Integers
    nodes: Records
    contexts: Indices
    heaps: Integers
    pushed: Indices


def causal_graph(graphs: Graphs) -> CausalGraph:
    sizes, arcs, parents, has_context = (
        graphs.variables[name].astype(np.int64) for name in ("size", "arcs", "parents", "has_context")
    )
    share = _CACHED_COSTS // max(len(sizes), 1)
    banks = np.where(parents > 0, 2 ** np.log2(np.maximum(share // sizes**2, 1)).astype(int), 1)
    searches = np.zeros(len(sizes), _SEARCH)
    searches["banks"] = banks

    def divide(field: str, lengths: Integers, first: int = 0) -> int:
        searches[field] = first + np.cumsum(lengths) - lengths
        return first + int(lengths.sum())

    entries = divide("first_entry", arcs + 1)
    return CausalGraph(
        graphs,
        searches,
        costs=np.empty(divide("first_cost", banks * sizes**2), np.uint32),
        tags=np.zeros(divide("first_tag", banks * sizes), np.int64),
        rows=np.empty(sizes.sum(), np.int64),
        nodes=np.empty(sizes.sum(), record("predecessor arc context")),
        contexts=np.empty(divide("first_context", sizes * parents * has_context, len(sizes)), np.uint32),
        heaps=np.empty(entries, np.int64),
        pushed=np.empty(entries, np.uint32),
    )


@ordered_lean_kernel
def cg(model: CausalGraph, state: Indices) -> int:
    graphs, searches = model.graphs, model.searches
    for fact in range(len(model.rows)):
        model.rows[fact] = -1
    for v in range(len(state)):
        model.contexts[v] = state[v]
        first, signature = graphs.variables[v]["first_parent"], 1
        for parent in graphs.parents[first : first + graphs.variables[v]["parents"]]:
            signature += searches[parent]["digest"]
        searches[v]["signature"] = signature
        searches[v]["digest"] = scrambled(signature + state[v])

    total = 0
    for goal in graphs.goals:
        start = state[goal["slot"]]
        if start == goal["fact"]:
            continue
        # A search that needs a parent's row waits for that parent's search. Parents come earlier in the
        # order of variables, so no variable has two searches at once, and no call stack is needed.
        wanted, active = start, np.uint32(NONE)
        while model.rows[start] < 0:
            if wanted != NONE and not _is_cached(model, wanted):
                active = _begin(model, wanted, active)
            if active != NONE:
                wanted = _resume(model, active)
                if wanted == NONE:
                    active = searches[active]["caller"]
        cost = model.costs[model.rows[start] + goal["value"]]
        if cost == INFINITE:
            return INFINITE
        total += cost
    return min(total, CAP)


@inlined_kernel
def _is_cached(model: CausalGraph, fact: np.uint32) -> bool:
    """Claims the row either way."""
    v = model.graphs.variable_of[fact]
    variable, search = model.graphs.variables[v], model.searches[v]
    bank = search["signature"] & (search["banks"] - 1)
    row = bank * variable["size"] + fact - variable["first_fact"]
    search["row"] = search["first_cost"] + row * variable["size"]
    if model.tags[search["first_tag"] + row] == search["signature"]:
        model.rows[fact] = search["row"]
        return True
    model.tags[search["first_tag"] + row] = search["signature"]
    return False


@inlined_kernel
def _begin(model: CausalGraph, fact: np.uint32, caller: np.uint32) -> np.uint32:
    v = model.graphs.variable_of[fact]
    variable, search = model.graphs.variables[v], model.searches[v]
    costs = model.costs[search["row"] :]
    for value in range(variable["size"]):
        costs[value] = INFINITE
    costs[fact - variable["first_fact"]] = 0
    search["caller"], search["start"], search["node"] = caller, fact, fact
    search["arc"], search["heap_size"], search["pushes"] = model.graphs.first_arc[fact], 0, 0
    model.nodes[fact]["context"] = 0
    if variable["has_context"]:
        model.nodes[fact]["context"] = _context_place(variable, search, fact)
        start_context(model.graphs, variable, model.contexts, model.nodes[fact]["context"])
    return v


@inlined_kernel
def _context_place(variable: Record, search: Record, fact: np.uint32) -> np.uint32:
    return np.uint32(search["first_context"] + (fact - variable["first_fact"]) * variable["parents"])


@inlined_kernel
def _resume(model: CausalGraph, v: np.uint32) -> np.uint32:
    """Dijkstra's search. Returns the fact whose row it needs next, or NONE when its own row is done."""
    graphs, nodes, search = model.graphs, model.nodes, model.searches[v]
    variable = graphs.variables[v]
    costs, first = model.costs[search["row"] :], variable["first_fact"]
    heap, pushed = model.heaps[search["first_entry"] :], model.pushed[search["first_entry"] :]
    fact, first_arc = search["node"], search["arc"]
    while True:
        node, distance = nodes[fact], np.int64(costs[fact - first])
        for index in range(first_arc, graphs.first_arc[fact + 1]):
            arc = graphs.arcs[index]
            offer, to_beat = distance + arc["cost"], costs[arc["target"]]
            if offer >= to_beat:
                continue
            if node["context"] == NONE:
                node["context"] = _context_place(variable, search, fact)
                before = nodes[node["predecessor"]]["context"]
                derive_context(graphs, variable, model.contexts, node["context"], before, node["arc"])
            for label in range(arc["first_label"], arc["end_label"]):
                condition = graphs.labels[label]
                present = model.contexts[node["context"] + condition["slot"]]
                if present != condition["fact"]:
                    if model.rows[present] < 0:
                        search["node"], search["arc"] = fact, index
                        return present
                    cost = model.costs[np.uint64(model.rows[present] + condition["value"])]
                    offer = INFINITE if cost == INFINITE else min(offer + cost, CAP)
                    if offer >= to_beat:
                        break
            if offer < to_beat:
                costs[arc["target"]] = offer = min(offer, CAP)
                if variable["size"] > 2:
                    target = nodes[first + arc["target"]]
                    target["predecessor"], target["arc"] = fact, index
                    target["context"] = NONE if variable["has_context"] else 0
                    # Among equal costs, the latest comes first.
                    pushed[search["pushes"]] = arc["target"]
                    heap_push(heap, search["heap_size"], entry_of(offer, NONE - search["pushes"]))
                    search["pushes"] += 1
                    search["heap_size"] += 1
        while True:
            if search["heap_size"] == 0:
                model.rows[search["start"]] = search["row"]
                return np.uint32(NONE)
            key, order = key_and_item(heap_pop(heap, search["heap_size"]))
            search["heap_size"] -= 1
            if costs[pushed[NONE - order]] == key:
                break
        fact = np.uint32(first + pushed[NONE - order])
        first_arc = graphs.first_arc[fact]
