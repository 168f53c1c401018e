from dataclasses import replace

import numpy as np
import pytest

from modular_ec.permutation.archive import OrderArchive
from modular_ec.permutation.catalogue import PARTS
from modular_ec.permutation.exploration import Exploration
from modular_ec.permutation.loop import OuterLoop
from modular_ec.permutation.search import LocalSearch
from modular_ec.permutation.settings import (
    APPROACHES,
    EXPLORATIONS,
    PERTURBATIONS,
    SELECTIONS,
    STUDY,
    Settings,
)
from modular_ec.randomness import new_stream


def drive(objective, size, budget, *, objectives=1, batch=1, violation=None, seed=0, **options):
    """Every order that was proposed, and its costs."""
    search, orders, costs = LocalSearch(size, objectives, budget, seed, workers=batch, **options), [], []
    while len(orders) < budget:
        proposal = search.ask(batch, len(orders) / budget)
        points = proposal.points[: budget - len(orders)].astype(int)
        values = np.array([objective(order) for order in points], float).reshape(len(points), -1)
        search.tell(proposal, values, violation and np.array([violation(order) for order in points], float))
        orders += list(points)
        costs += list(values)
    assert (np.sort(orders) == np.arange(size)).all()
    return np.array(orders), np.array(costs)


def disorder(order):
    return abs(order - np.arange(len(order))).sum()


def ring_length(order):
    return abs(np.diff(np.exp(2j * np.pi * np.append(order, order[0]) / len(order)))).sum()


def both_ways(order):
    return disorder(order), disorder(order[::-1])


@pytest.mark.parametrize("batch", [1, 8])
def test_it_sorts_and_finds_the_shortest_ring(batch):
    assert drive(disorder, 20, 3000, batch=batch)[1].min() == 0
    assert drive(ring_length, 20, 3000, batch=batch)[1].min() == pytest.approx(ring_length(np.arange(20)))


def test_the_unit_of_the_costs_changes_nothing():
    plain, scaled = (
        drive(lambda order, unit=unit: unit * disorder(order), 15, 500)[0] for unit in (1, 2.0**-70)
    )
    assert np.array_equal(plain, scaled)


def test_two_objectives_reach_both_ends_on_any_scales():
    costs = drive(lambda order: np.multiply(both_ways(order), (1e-6, 1e9)), 8, 4000, objectives=2)[1]
    assert costs.min(axis=0).tolist() == [0, 0]


def test_ten_objectives_all_improve_on_chance():
    targets = [np.random.default_rng(seed).permutation(12) for seed in range(10)]
    costs = drive(lambda order: abs(order - targets).sum(axis=1), 12, 3000, objectives=10)[1]
    assert costs.min(axis=0).max() <= 16  # A random order has about 48.


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
def test_failures_rank_last(failure):
    orders, _ = drive(lambda order: failure if order[0] > 2 else disorder(order), 12, 1500)
    assert min(map(disorder, orders)) == 0
    assert (orders[:, 0] > 2).mean() < 0.3


def test_it_keeps_moving_while_everything_fails():
    orders, _ = drive(lambda order: (np.nan, 1.0), 12, 300, objectives=2)
    assert len(np.unique(orders, axis=0)) > 250


def test_a_violation_counts_before_the_costs():
    orders, costs = drive(disorder, 12, 2500, violation=lambda order: 11 - order[0])
    assert costs[orders[:, 0] == 11].min() == 22
    assert (orders[-500:, 0] == 11).mean() > 0.5


def test_a_budget_that_covers_every_order_sees_every_order():
    assert len(np.unique(drive(disorder, 5, 120)[0], axis=0)) == 120


@pytest.mark.parametrize("settings", ["default", "greedy_3"])
@pytest.mark.parametrize("size", [1, 2, 3, 12, 3000])
def test_results_may_come_late_in_part_or_never(size, settings):
    search, generator, waiting = LocalSearch(size, 2, 200, 0, settings=settings), np.random.default_rng(0), []
    for turn in range(200):
        waiting.append(search.ask(3, turn % 150 / 200))
        assert len(waiting[-1].points) > 0
        assert (np.sort(waiting[-1].points) == np.arange(size)).all()
        if generator.random() < 0.8:
            proposal = waiting.pop(generator.integers(len(waiting)))
            search.tell(proposal, generator.random((generator.integers(len(proposal.points) + 1), 2)), None)


def test_it_starts_from_an_admitted_order():
    search = LocalSearch(200, 1, 1000, 0)
    search.admit(np.arange(200.0)[None], np.zeros((1, 1)), None)
    assert np.median([(search.ask(1, 0.0).points != np.arange(200)).sum() for _ in range(20)]) < 100


def test_wrong_shapes_and_orders_are_refused():
    search = LocalSearch(4, 2, 10, 0)
    with pytest.raises(ValueError, match="expected 2 objectives"):
        search.tell(search.ask(1, 0.0), np.zeros((1, 3)), None)
    with pytest.raises(ValueError, match="each of 0 to 3 once"):
        search.admit(np.array([[0.0, 1, 1, 9]]), np.zeros((1, 2)), None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selection": "best"}, "selection must be one of"),
        ({"arms": ["imp", "imp"]}, "each once"),
        ({"moves": []}, "moves must be some of"),
        ({"exploration_size": 0}, "at least 1"),
        ({"control": "softmax"}, "one of random"),
        ({"arms": ["imp"], "removal_after": 20}, "from 0 to 1"),
        ({"arms": ["ndom"], "removal_after": 0.2, "removed_arm": "imp"}, "among arms"),
        ({"control": "ucb"}, "name the arms"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Settings(**options)


def archive_of(costs, size=6, **options):
    archive, generator = OrderArchive(size, 2, **options), np.random.default_rng(0)
    orders = np.array([generator.permutation(size) for _ in costs])
    archive.add(orders, np.column_stack([costs, np.zeros(len(costs))]), new_stream(0))
    return archive


def members(archive):
    return set(map(tuple, archive.costs.tolist()))


def test_the_archive_holds_the_non_dominated_once_each():
    first = np.random.default_rng(1).integers(60, size=400)
    costs = np.column_stack([first, 60 - first + np.random.default_rng(2).integers(9, size=400)])
    best = {tuple(row) for row in costs if not ((costs <= row).all(axis=1) & (costs < row).any(axis=1)).any()}
    assert members(archive_of(costs)) == best
    assert len(archive_of(costs)) == len(best)


def test_a_full_archive_drops_at_random_or_only_replaces():
    line = [(x, 9 - x) for x in range(10)]
    assert members(archive_of([*line, (1, 7.5)], bound="replace", limit=3)) == {(0, 9), (1, 7.5), (2, 7)}
    dropped = members(archive_of(line, bound="rand", limit=3))
    assert len(dropped) == 3
    assert dropped != set(line[:3])


def first_exploration(front, strategy, replies, **options):
    """Answer with `replies` and then with bad costs. Returns the evaluations of the first iteration."""
    settings = replace(STUDY, exploration_size=2, core_evaluations=1000, selection="oldest", **options)
    core, before = Exploration(6, 2, settings.moves, settings, front, new_stream(0)), front.births
    core.begin(strategy, front)
    for count, costs in enumerate([*replies, *[(99, 99)] * 99]):
        orders, tickets = core.propose(1, count)
        if front.births > before:
            return count
        core.take(orders, np.array([[*costs, 0.0]]), tickets)
    raise AssertionError("the iteration did not end")


@pytest.mark.parametrize(
    ("strategy", "evaluations", "kept"),
    [
        ("ndom", 4, {(1, 9), (4, 5)}),
        ("imp", 6, {(4, 5), (5, 4)}),
        ("imp-ndom", 6, {(1, 9), (4, 5), (9, 1), (5, 4)}),
        ("all-imp", 35, {(3, 3)}),
        ("all", 35, {(1, 9), (3, 3), (9, 1)}),
    ],
)
def test_each_exploration_stops_and_keeps_as_defined(strategy, evaluations, kept):
    front, replies = archive_of([(5, 5)]), [(5, 5), (1, 9), (6, 6), (4, 5), (9, 1), (5, 4), (3, 3)]
    assert first_exploration(front, strategy, replies) == evaluations
    assert members(front) == kept


@pytest.mark.parametrize(("reference", "kept"), [("arch", {(5, 5), (8, 0)}), ("sol", {(4, 4), (9, 1)})])
def test_improving_is_judged_against_the_reference(reference, kept):
    front, replies = archive_of([(5, 5), (9, 1)]), [(8, 1), (8, 0), (5, 4), (4, 4)]
    first_exploration(front, "imp", replies, reference=reference)
    assert members(front) == kept


@pytest.mark.parametrize(
    ("selection", "expected"), [("oldest", {0, 1}), ("newest", {2, 3}), ("all", {0, 1, 2, 3})]
)
def test_an_iteration_explores_the_selected_members(selection, expected):
    front = archive_of([(x, 9 - x) for x in range(4)], size=12)
    settings = replace(STUDY, selection=selection, selection_size=2, core_patience=1, core_evaluations=9999)
    core, explored = Exploration(12, 2, ["exchange"], settings, front, new_stream(0)), set()
    core.begin("ndom", front)
    while len(orders := core.propose(1, 0)[0]):
        explored.add(int((front.orders != orders).sum(axis=1).argmin()))
    assert explored == expected


def test_a_core_run_ends_after_n_squared_evaluations_or_when_all_is_scanned():
    for settings, expected in ((STUDY, 36), (replace(STUDY, core_evaluations=999), 2 * 35)):
        front = archive_of([(1, 2), (2, 1)])
        core = Exploration(6, 2, settings.moves, settings, front, new_stream(0))
        core.begin("ndom", front)
        assert sum(len(core.propose(1, 0)[0]) for _ in range(200)) == expected


@pytest.mark.parametrize(
    ("perturbation", "count", "moved"), [("kick", 2, 2), ("kick-all", 4, 2), ("restart", 2, 25)]
)
def test_perturbations_start_from_members_or_afresh(perturbation, count, moved):
    settings = replace(STUDY, perturbation=perturbation, perturbation_size=2, perturbation_strength=1)
    loop, front = OuterLoop(30, 2, 100, 0, settings), archive_of([(x, 9 - x) for x in range(4)], size=30)
    loop.admit(front.orders, front.members.scores[:4])
    distances = (loop.perturbed()[:, None] != front.orders).sum(axis=2).min(axis=1)
    assert np.minimum(distances, 25).tolist() == [moved] * count


@pytest.mark.parametrize(("removed_arm", "remaining"), [("imp", {1, 2}), (None, {0, 2})])
def test_an_arm_is_removed_after_its_share_of_the_budget(removed_arm, remaining):
    loop = OuterLoop(9, 2, 100, 0, replace(APPROACHES["rand_ltl_20"], removed_arm=removed_arm))
    for arm, reward in enumerate((2, 1, 3)):
        loop.bandit.reward(arm, reward)
    assert {loop.choose(19) for _ in range(50)} == {0, 1, 2}
    assert {loop.choose(20) for _ in range(50)} == remaining


def test_the_catalogue_names_every_strategy_once():
    names = [part.name for part in PARTS]
    assert len(set(names)) == len(names)
    for kind, strategies in (
        ("selection", SELECTIONS),
        ("exploration", EXPLORATIONS),
        ("perturbation", PERTURBATIONS),
    ):
        assert {f"order_{kind}_{name}".replace("-", "_") for name in strategies} <= set(names)
