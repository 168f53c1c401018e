"""Each variable's transition graph, as the heuristics cg and cea search it."""

from collections import defaultdict
from itertools import chain
from typing import NamedTuple

import numpy as np

from designer.planning.arrays import CAP, Indices, Record, Records, indices, record
from designer.planning.limits import Limits
from designer.planning.task import Task
from modular_ec.compiled import inlined_kernel

_VARIABLE = record("first_fact size arcs first_parent parents has_context")
_ARC = record("target cost first_label first_side_effect end_label")
_LABEL = record("slot fact value")


class Graphs(NamedTuple):
    """The arcs that leave a fact start at its `first_arc`. An arc's labels are its conditions on other
    variables, the `parents`, and then its side effects on those.

    A context holds a fact for each parent, and a label's `slot` is its place there. For a variable that
    needs no context, the slots are places in the state itself.
    """

    variables: Records
    variable_of: Indices
    parents: Indices
    first_arc: Indices
    arcs: Records
    labels: Records
    goals: Records


class _Arc(NamedTuple):
    conditions: tuple[int, ...]
    cost: int
    effects: tuple[int, ...]


_Arcs = dict[int, dict[int, list[_Arc]]]
"""By source fact and target fact."""


def transition_graphs(task: Task, is_acyclic: bool, limits: Limits) -> tuple[Graphs, bool]:
    """Acyclic graphs, for cg, keep only conditions on earlier variables, and no side effects.

    Also says whether searching the graphs is sure to give add's value. That is so if no condition was
    dropped and no variable has a context (Helmert and Geffner 2008).
    """
    variable_of, first_fact = task.variable_of, task.first_fact
    leaving, has_dropped = _all_arcs(task, is_acyclic, limits)
    _drop_detours(leaving, task)
    if has_dropped:
        _merge_twins(leaving)
    variables, first_arc = [], [0]
    arcs: list[tuple[int, ...]] = []
    labels: list[tuple[int, int, int]] = []
    all_parents: list[int] = []
    for first, size in zip(first_fact, task.sizes, strict=True):
        own = [
            [(target, arc) for target, parallel in leaving[source].items() for arc in _undominated(parallel)]
            for source in limits.watch(range(first, first + size))
        ]
        parents = sorted({variable_of[fact] for each in own for _, arc in each for fact in arc.conditions})
        has_context = size > 2 and _needs_context(own, first, set(parents), variable_of, limits)
        slots = {parent: slot if has_context else parent for slot, parent in enumerate(parents)}
        for each in own:
            for target, arc in each:
                facts, start = arc.conditions, len(labels)
                if has_context and not is_acyclic:
                    facts += tuple(fact for fact in arc.effects if variable_of[fact] in slots)
                labels += [(slots[variable_of[f]], f, f - first_fact[variable_of[f]]) for f in facts]
                arcs.append((target - first, arc.cost, start, start + len(arc.conditions), len(labels)))
            first_arc.append(len(arcs))
        variables.append((first, size, sum(map(len, own)), len(all_parents), len(parents), has_context))
        all_parents += parents
        limits.check()
    graphs = Graphs(
        np.array(variables, _VARIABLE),
        indices(variable_of),
        indices(all_parents),
        indices(first_arc),
        np.array(arcs, _ARC),
        np.array(labels, _LABEL),
        np.array([(variable_of[f], f, f - first_fact[variable_of[f]]) for f in task.goals], _LABEL),
    )
    return graphs, not has_dropped and not graphs.variables["has_context"].any()


def _all_arcs(task: Task, is_acyclic: bool, limits: Limits) -> tuple[_Arcs, bool]:
    leaving: _Arcs = defaultdict(lambda: defaultdict(list))
    variable_of, has_dropped = task.variable_of, False
    for operator in limits.watch(task.operators):
        for target in operator.effects:
            variable = variable_of[target]
            first, size = task.first_fact[variable], task.sizes[variable]
            earlier = [fact for fact in operator.conditions if fact < first]
            later = [fact for fact in operator.conditions if fact >= first + size]
            required = [fact for fact in operator.conditions if first <= fact < first + size]
            has_dropped |= is_acyclic and bool(later)
            conditions = tuple(earlier if is_acyclic else earlier + later)
            arc = _Arc(conditions, min(operator.cost, CAP), operator.effects)
            for source in required or range(first, first + size):
                if source != target:
                    leaving[source][target].append(arc)
    return leaving, has_dropped


def _drop_detours(leaving: _Arcs, task: Task) -> None:
    """An arc is of no use if nothing asks for its target, and the only way on from there leads back."""
    arcs = (arc for targets in leaving.values() for parallel in targets.values() for arc in parallel)
    asked = set(chain(task.goals, chain.from_iterable(arc.conditions for arc in arcs)))
    for source, targets in leaving.items():
        for target in targets.keys() - asked:
            if leaving.get(target, {}).keys() <= {source}:
                del targets[target]


def _merge_twins(leaving: _Arcs) -> None:
    """Dropping conditions makes arcs alike. The last one stays, whatever it costs: that tie-break gives the
    values that Fast Downward reports.
    """
    for targets in leaving.values():
        for target, parallel in targets.items():
            targets[target] = list({arc.conditions: arc for arc in parallel}.values())


def _needs_context(
    own: list[list[tuple[int, _Arc]]], first: int, parents: set[int], variable_of: list[int], limits: Limits
) -> bool:
    """Whether an arc can have a condition on a parent that an earlier arc of the same path has touched.

    `own` has the targets and arcs for each value. No cheapest path turns straight back.
    """
    asked: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    touched: dict[tuple[int, int], set[int]] = defaultdict(set)
    for source, arcs in enumerate(own, first):
        for target, arc in arcs:
            asked[source][target].update(variable_of[fact] for fact in arc.conditions)
            touched[source, target] |= parents & {variable_of[fact] for fact in arc.conditions + arc.effects}
    pending = [edge for edge, variables in touched.items() if variables]
    for before, source in limits.watch(pending):
        for target, variables in asked[source].items():
            if target == before:
                continue
            if variables & touched[before, source]:
                return True
            if not touched[before, source] <= touched[source, target]:
                touched[source, target] |= touched[before, source]
                pending.append((source, target))
    return False


def _undominated(parallel: list[_Arc]) -> list[_Arc]:
    """Without each arc that needs all that another does, and costs no less."""
    if len(parallel) == 1:
        return parallel
    kept = []
    by_last_condition: dict[tuple[int, ...], list[_Arc]] = defaultdict(list)
    for arc in sorted(parallel, key=lambda arc: (len(arc.conditions), arc.cost)):
        needs = set(arc.conditions)
        keys = [(), *((fact,) for fact in needs)]
        rivals = chain.from_iterable(by_last_condition.get(key, ()) for key in keys)
        if not any(rival.cost <= arc.cost and needs.issuperset(rival.conditions) for rival in rivals):
            kept.append(arc)
            by_last_condition[arc.conditions[-1:]].append(arc)
    return kept


@inlined_kernel
def start_context(graphs: Graphs, variable: Record, contexts: Indices, place: int) -> None:
    """`contexts` begins with the evaluated state."""
    for slot in range(variable["parents"]):
        contexts[np.uint32(place + slot)] = contexts[graphs.parents[variable["first_parent"] + slot]]


@inlined_kernel
def derive_context(
    graphs: Graphs, variable: Record, contexts: Indices, place: int, before: int, arc: int
) -> None:
    """The context at `before`, overwritten with the arc's labels."""
    for slot in range(variable["parents"]):
        contexts[np.uint32(place + slot)] = contexts[np.uint32(before + slot)]
    for label in range(graphs.arcs[arc]["first_label"], graphs.arcs[arc]["end_label"]):
        contexts[np.uint32(place + graphs.labels[label]["slot"])] = graphs.labels[label]["fact"]
