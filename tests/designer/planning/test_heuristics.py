"""The compiled heuristics against plain ones that follow the definitions, and against Fast Downward."""

import csv
import math
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from designer.planning.arrays import CAP, INFINITE
from designer.planning.context_enhanced import context_enhanced
from designer.planning.heuristics import HEURISTICS, prepare
from designer.planning.limits import Limits
from designer.planning.policies import FIXED
from designer.planning.sas import read_sas
from designer.planning.search import Search
from designer.planning.task import Operator, Task


def relaxed_costs(task):
    costs = defaultdict(lambda: math.inf, dict.fromkeys(task.initial, 0))
    achievers, has_changed = {}, True
    while has_changed:
        has_changed = False
        for operator in task.operators:
            offer = operator.cost + sum(costs[fact] for fact in operator.conditions)
            for fact in operator.effects:
                if offer < costs[fact]:
                    costs[fact], achievers[fact], has_changed = offer, operator, True
    return costs, achievers


def plain_add(task):
    costs, _ = relaxed_costs(task)
    return sum(costs[goal] for goal in task.goals)


def plain_ff(task):
    _, achievers = relaxed_costs(task)

    def needed_for(facts):
        operators = {achievers[fact] for fact in facts if fact in achievers}
        return operators.union(*(needed_for(operator.conditions) for operator in operators))

    return math.inf if plain_add(task) == math.inf else sum(each.cost for each in needed_for(task.goals))


def arcs_by_source(task):
    arcs = defaultdict(list)
    for operator in task.operators:
        needs = {task.variable_of[fact]: fact for fact in operator.conditions}
        for target in operator.effects:
            v = task.variable_of[target]
            others = {u: fact for u, fact in needs.items() if u != v}
            first = task.first_fact[v]
            for source in [needs[v]] if v in needs else range(first, first + task.sizes[v]):
                arcs[source].append((target, others, operator))
    return arcs


def plain_cg(task):
    arcs = defaultdict(dict)
    for source, leaving in arcs_by_source(task).items():
        for target, others, operator in leaving:
            earlier = tuple((u, needed) for u, needed in others.items() if u < task.variable_of[source])
            arcs[source][target, earlier] = operator.cost

    @cache
    def row(start):
        settled, offers = {}, [(0, start, dict(enumerate(task.initial)))]
        while offers := [offer for offer in offers if offer[1] not in settled and offer[0] < math.inf]:
            cost, fact, context = min(offers, key=lambda offer: offer[0])
            settled[fact] = cost
            for (target, earlier), own_cost in arcs[fact].items():
                preparation = sum(row(context[u]).get(needed, math.inf) for u, needed in earlier)
                offers.append((cost + own_cost + preparation, target, context | dict(earlier)))
        return settled

    return sum(row(task.initial[task.variable_of[goal]]).get(goal, math.inf) for goal in task.goals)


def plain_cea(task):
    """Searches from all facts at once, always settling the cheapest node that can be priced."""
    arcs, variable_of = arcs_by_source(task), task.variable_of
    settled = {(fact, fact): (0, dict(enumerate(task.initial))) for fact in range(sum(task.sizes))}
    while True:
        offers = []
        for (start, fact), (cost, context) in settled.items():
            for target, others, operator in arcs[fact]:
                needed = [(context[u], wanted) for u, wanted in others.items()]
                if (start, target) not in settled and all(node in settled for node in needed):
                    after = context | others | {variable_of[effect]: effect for effect in operator.effects}
                    price = cost + operator.cost + sum(settled[node][0] for node in needed)
                    offers.append((price, (start, target), after))
        if not offers:
            nodes = [(task.initial[variable_of[goal]], goal) for goal in task.goals]
            return sum(settled.get(node, [math.inf])[0] for node in nodes)
        price, node, context = min(offers, key=lambda offer: offer[0])
        settled[node] = price, context


def plain_values(task):
    return [plain(task) for plain in (plain_ff, plain_cg, plain_cea, plain_add)]


def compiled_value(task, name):
    search = Search(task, prepare(task, [name], Limits()))
    search.start()
    value = search.best_values()[HEURISTICS.index(name)]
    return math.inf if value == INFINITE else value


def compiled_values(task):
    return [compiled_value(task, name) for name in HEURISTICS]


@pytest.mark.parametrize("largest_size", [2, 5])
def test_all_four_follow_their_definitions_where_costs_leave_no_ties(random_task, largest_size):
    rows = []
    for seed in range(100):
        task = random_task(seed, costs=range(1, 10**6), largest_size=largest_size)
        rows.append(plain_values(task))
        assert compiled_values(task) == rows[-1], seed
    _, cg, cea, add = np.array(rows).T
    assert (cg != add).any() and np.isinf(add).any() and np.isfinite(add).sum() > 50
    assert (cea != add).any() == (largest_size > 2)


@pytest.mark.parametrize("costs", [(0, 1), (1,), (0, 300, 700)])
def test_add_is_exact_with_ties_free_operators_and_costs_on_both_sides_of_the_buckets(random_task, costs):
    for seed in range(50):
        task = random_task(seed, costs=costs)
        assert compiled_value(task, "add") == plain_add(task)
        assert compiled_value(task, "ff") <= plain_add(task)


def test_what_one_evaluation_leaves_behind_does_not_change_the_next(random_task):
    checked = 0
    for seed in range(20):
        task = random_task(seed, costs=range(1, 10**6))
        search = Search(task)
        FIXED["alternation"].drive(search, 12)
        fields, lists = search.space.packing.fields, search.space.lists
        for k, plain in enumerate((plain_ff, plain_cg, plain_cea, plain_add)):
            for entry in lists.heaps[k, : min(lists.totals["size"][k], 4)]:
                value, state = divmod(entry, 2**32)
                words = search.space.states.packed[state][fields["word"]]
                facts = fields["first_fact"] + (words >> fields["shift"] & fields["mask"])
                assert value == plain(replace(task, initial=tuple(facts.tolist())))
                checked += 1
    assert checked > 100


def test_cea_asks_for_room_and_gives_the_same_value(random_task):
    task = random_task(3, costs=range(1, 10**6))
    heuristics = prepare(task, ["cea"], Limits())
    model = context_enhanced(heuristics.context_enhanced.graphs)
    cramped = model._replace(nodes=model.nodes[:1])
    search = Search(task, heuristics._replace(context_enhanced=cramped))
    search.start()
    assert len(search.space.heuristics.context_enhanced.nodes) > 1
    assert search.best_values()[HEURISTICS.index("cea")] == plain_cea(task)


def test_values_that_double_with_each_layer_stop_at_the_cap():
    layers = 40
    operators = [
        Operator(f"make {v}", () if v < 2 else (4 * (v // 2) - 3, 4 * (v // 2) - 1), (2 * v + 1,), 1)
        for v in range(2 * layers)
    ]
    operators.append(Operator("turn", (4 * layers - 1,), (4 * layers + 1,), 1))
    task = Task(
        (2,) * 2 * layers + (3,), tuple(range(0, 4 * layers + 1, 2)), (4 * layers + 1,), tuple(operators)
    )
    assert compiled_values(task) == [2 * layers, CAP, CAP, CAP]


@pytest.fixture(scope="module")
def published(published_data):
    with (published_data / "oracle.csv").open() as file:
        return [(row, read_sas(published_data / row["sas_file"])) for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", HEURISTICS)
def test_values_equal_fast_downwards(published, name):
    assert [compiled_value(task, name) for _, task in published] == [
        float(row[f"h_{name}"]) for row, _ in published
    ]


def test_cea_is_left_to_add_only_where_the_two_are_equal(random_task):
    shortcuts = 0
    for seed in range(300):
        task = random_task(seed, costs=range(1, 10**6), largest_size=4, variables=4, operators=10)
        if prepare(task, ["cea"], Limits()).needs_add.any() and max(task.sizes) > 2:
            assert plain_cea(task) == plain_add(task), seed
            shortcuts += plain_add(task) < math.inf
    assert shortcuts > 10
