from dataclasses import replace
from fractions import Fraction
from itertools import permutations
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from designer.permutation import (
    APPROACHES,
    FlowShop,
    QuadraticAssignment,
    Settings,
    TravellingSalesman,
    gantt_svg,
    solve,
    taillard_times,
)
from designer.permutation.environment import LocalSearchEnvironment
from designer.permutation.solving import start_run
from modular_ec.permutation.moves import MOVES
from modular_ec.permutation.search import LocalSearch
from modular_ec.permutation.settings import STUDY

TA001 = taillard_times(20, 5, 873654221)
TABLES = np.random.default_rng(0).integers(1, 50, (3, 11, 11))


def shop_costs(times, order):
    ends, flowtime = [0] * len(times[0]), 0
    for job in order:
        done = 0
        for machine, time in enumerate(times[job]):
            done = ends[machine] = max(done, ends[machine]) + time
        flowtime += done
    return ends[-1], flowtime


def front_by_enumeration(times):
    front = []
    for costs in sorted({shop_costs(times, order) for order in permutations(range(len(times)))}):
        if not front or costs[1] < front[-1][1]:
            front.append(costs)
    return np.array(front, float).tolist()


PROBLEMS = {
    "shop": (FlowShop(TABLES[0]), lambda order: shop_costs(TABLES[0], order)),
    "makespan": (FlowShop(TABLES[0], "makespan"), lambda order: shop_costs(TABLES[0], order)[:1]),
    "flowtime": (FlowShop(TABLES[0], "flowtime"), lambda order: shop_costs(TABLES[0], order)[1:]),
    "tour": (TravellingSalesman(TABLES), lambda order: TABLES[:, order, np.roll(order, -1)].sum(axis=1)),
    "assignment": (
        QuadraticAssignment(TABLES[:2], TABLES[2]),
        lambda order: (TABLES[:2] * TABLES[2][np.ix_(order, order)]).sum(axis=(1, 2)),
    ),
}


def test_the_generator_gives_taillards_first_instance():
    assert TA001[:5, 0].tolist() == [54, 83, 15, 71, 77]
    assert FlowShop(TA001).costs(range(20)).tolist() == [1448, 18286]


@pytest.mark.parametrize("arm", ["anneal", "ndom"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_costs_of_whole_orders_and_of_neighbours_follow_the_definition(name, arm):
    problem, definition = PROBLEMS[name]
    run = start_run(problem, 5000, 0, Settings(moves=MOVES, arms=[arm]))
    run.finish()
    expected = [list(definition(order)) for order in run.loop.front.orders]
    assert run.loop.front.costs.tolist() == expected
    assert problem.costs(run.loop.front.orders).tolist() == expected


@pytest.mark.parametrize("approach", ["default", "greedy_3"])
def test_ask_and_tell_takes_the_same_path_as_compiled_code(approach):
    problem, settings = TravellingSalesman(TABLES[:2]), replace(APPROACHES[approach], moves=MOVES)
    search, seen = LocalSearch(11, 2, 1024, 3, settings=settings), set()
    for spent in range(1024):
        proposal = search.ask(1, spent / 1024)
        search.tell(proposal, problem.costs(proposal.points), None)
        seen.add(tuple(proposal.points[0]))
    assert set(map(tuple, solve(problem, budget=1024, seed=3, settings=settings).orders)) <= seen


def test_the_front_of_eight_jobs_is_exact_by_listing_and_by_search():
    times = taillard_times(8, 5, 2018)
    listed, searched = (solve(FlowShop(times), budget=budget, seed=0) for budget in (40_320, 20_000))
    assert listed.costs.tolist() == searched.costs.tolist() == front_by_enumeration(times.tolist())
    assert (listed.is_exact, searched.is_exact) == (True, False)


def test_decimal_times_add_up_without_rounding():
    tenths = np.random.default_rng(4).integers(1, 9, (6, 3))
    exact = front_by_enumeration([[Fraction(int(time), 10) for time in job] for job in tenths])
    assert solve(FlowShop(tenths / 10), budget=1000, seed=0).costs.tolist() == exact


def test_costs_are_true_where_the_data_fit_no_decimal_unit():
    flows, distances = np.random.default_rng(0).random((2, 9, 9)) * 1e-7
    front = solve(QuadraticAssignment(flows, distances), budget=2000, seed=0)
    order = front.orders[0]
    assert front.costs[0, 0] == pytest.approx(
        (flows * distances[np.ix_(order, order)]).sum(), rel=1e-13, abs=0
    )


def test_both_ends_come_within_one_per_cent_of_the_best_known():
    assert (solve(FlowShop(TA001), budget=2_000_000, seed=0).costs.min(axis=0) <= [1290, 14173]).all()


def test_neh_gives_its_published_makespan_for_its_known_number_of_evaluations():
    assert solve(FlowShop(TA001, "makespan"), budget=20 * 21 // 2, seed=0).costs[0, 0] == 1286


@pytest.mark.parametrize("approach", ["default", "imp", "matching_ltl_50"])
def test_the_budget_is_exact_however_small(approach):
    for budget in (1, 2, 3, 50, 77, 78, 200, 419, 420, 421, 5001):
        front = solve(FlowShop(TA001), budget=budget, seed=0, settings=approach)
        assert front.evaluations == budget
        assert front.costs.tolist() == [list(shop_costs(TA001, order)) for order in front.orders]


@pytest.mark.parametrize("times", [[[3]], [[3, 1]], [[3], [1]], [[0, 0]] * 3, [[2, 2]] * 4])
@pytest.mark.parametrize("approach", ["default", "greedy_3"])
def test_tiny_and_flat_shops_are_solved(times, approach):
    assert solve(
        FlowShop(times), budget=300, seed=0, settings=approach
    ).costs.tolist() == front_by_enumeration(times)


def test_a_reported_seed_repeats_the_run():
    first = solve(FlowShop(TA001), budget=3000)
    assert np.array_equal(first.orders, solve(FlowShop(TA001), budget=3000, seed=first.seed).orders)


def test_every_setting_changes_the_search():
    changes = {
        "selection": ["all", "newest", "oldest"],
        "selection_size": [3],
        "reference": ["sol"],
        "exploration_size": [1],
        "bound": ["rand", "replace"],
        "core_evaluations": [50],
        "perturbation": ["kick-all", "restart", "kick-if-stuck"],
        "perturbation_size": [2],
        "perturbation_strength": [1],
        "control": ["random", "ucb", "probability-matching"],
        "control_exploration": [0.7],
        "control_rate": [0.05],
        "removal_after": [0.1],
        "arms": [["all"], ["all-imp"], ["anneal"]],
    }
    usual = replace(STUDY, bound_size=4, core_evaluations=2000)
    settings = [usual] + [replace(usual, **{name: value}) for name in changes for value in changes[name]]
    problem = TravellingSalesman(np.random.default_rng(0).integers(1, 999, (2, 30, 30)))
    fronts = {solve(problem, budget=60_000, seed=0, settings=each).costs.tobytes() for each in settings}
    assert len(fronts) == len(settings)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FlowShop([[1, 2], [3]]), "rows of equal length"),
        (lambda: FlowShop([[1, np.nan]]), r"times\[0, 1\] is nan"),
        (lambda: FlowShop([[1, -2]]), "no time is negative"),
        (lambda: FlowShop([]), "empty"),
        (lambda: FlowShop([1, 2]), "a row for each job"),
        (lambda: FlowShop([[1e308, 1e308]]), "another unit"),
        (lambda: FlowShop(TA001).costs([0] * 20), "each of 0 to 19 once"),
        (lambda: TravellingSalesman(np.ones((3, 2))), r"shape \(n, n\)"),
        (lambda: QuadraticAssignment(np.ones((3, 3)), np.ones((4, 4))), "like the flows"),
        (lambda: solve(FlowShop(TA001), budget=0), "budget"),
        (lambda: solve(FlowShop(TA001), budget=9, settings="best"), "one of default"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_chart_has_a_bar_for_each_operation_and_keeps_names_as_text():
    chart = gantt_svg(FlowShop([[3, 2], [1, 4], [2, 0]]), [1, 0, 2], ["<b>", "x&y", "z\0"], ["saw", "drill"])
    titles = {title.text for title in ElementTree.fromstring(chart).findall(".//{*}rect/{*}title")}
    assert titles == {
        "x&y on saw: 0 to 1",
        "<b> on saw: 1 to 4",
        "z  on saw: 4 to 6",
        "x&y on drill: 1 to 5",
        "<b> on drill: 5 to 7",
    }


def test_the_environment_keeps_gymnasiums_contract():
    environment = gymnasium.make("evodesigner/LocalSearch-v0", budget=3000).unwrapped
    check_env(environment, skip_render_check=True)
    assert environment.arms == ("imp", "imp-ndom", "ndom")


def test_an_episodes_rewards_add_up_to_the_fronts_gain_in_area():
    def area(costs, corner):
        points = (costs / corner - 1) * 4
        return float(np.diff([*points[:, 0], 1]) @ (1 - points[:, 1]))

    environment = LocalSearchEnvironment(FlowShop(TA001), budget=10_000)
    environment.reset(seed=0)
    start, total, is_over = environment.front().costs, 0.0, False
    while not is_over:
        _, reward, is_over, _, info = environment.step(2)
        total += reward
    corner = start.min(axis=0)
    assert total == pytest.approx(area(environment.front().costs, corner) - area(start, corner))
    assert total > 0
    assert info["evaluations"] == 10_000
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step(0)
