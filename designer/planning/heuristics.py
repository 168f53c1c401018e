"""The four heuristics together."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from designer.planning.arrays import INFINITE, Indices
from designer.planning.causal_graph import CausalGraph, causal_graph, cg
from designer.planning.context_enhanced import NO_ROOM, ContextEnhanced, cea, context_enhanced
from designer.planning.limits import Limits
from designer.planning.relaxation import Relaxation, add, ff, relax
from designer.planning.task import Task
from designer.planning.transitions import Graphs, transition_graphs
from modular_ec.compiled import Flags, Integers, inlined_kernel

HEURISTICS = ("ff", "cg", "cea", "add")
FF, CG, CEA, ADD = range(len(HEURISTICS))
LISTS = len(HEURISTICS)


class Heuristics(NamedTuple):
    """`values` are those of the last evaluation: INFINITE for a heuristic that is not in use.

    `needs_add` marks the heuristics that rest on add's exploration: cg and cea do where they must equal it.
    """

    relaxation: Relaxation
    causal_graph: CausalGraph
    context_enhanced: ContextEnhanced
    in_use: Flags
    needs_add: Flags
    values: Integers


def prepare(task: Task, names: Collection[str], limits: Limits) -> Heuristics:
    in_use = np.array([name in names for name in HEURISTICS])
    needs_add = in_use.copy()
    nothing = replace(task, operators=())

    def graphs_for(heuristic: int) -> Graphs:
        graphs, equals_add = transition_graphs(
            task if in_use[heuristic] else nothing, heuristic == CG, limits
        )
        needs_add[heuristic] &= equals_add
        return graphs

    models = causal_graph(graphs_for(CG)), context_enhanced(graphs_for(CEA))
    relaxation = relax(task if needs_add.any() else nothing, limits)
    return Heuristics(relaxation, *models, in_use, needs_add, np.empty(LISTS, np.int64))


def restricted(heuristics: Heuristics, names: Collection[str]) -> Heuristics:
    is_named = np.isin(HEURISTICS, list(names))
    return heuristics._replace(in_use=heuristics.in_use & is_named, needs_add=heuristics.needs_add & is_named)


@inlined_kernel
def evaluate(heuristics: Heuristics, state: Indices) -> bool:
    """Returns whether cea had room. All values are INFINITE where add proves a dead end."""
    values, in_use, needs_add = heuristics.values, heuristics.in_use, heuristics.needs_add
    for k in range(LISTS):
        values[k] = INFINITE
    if needs_add[FF] or needs_add[CG] or needs_add[CEA] or needs_add[ADD]:
        value = add(heuristics.relaxation, state)
        if value == INFINITE:
            return True
        for k in range(LISTS):
            if needs_add[k]:
                values[k] = ff(heuristics.relaxation) if k == FF else value
    if in_use[CG] and not needs_add[CG]:
        values[CG] = cg(heuristics.causal_graph, state)
    if in_use[CEA] and not needs_add[CEA]:
        values[CEA] = cea(heuristics.context_enhanced, state)
    return values[CEA] != NO_ROOM
