"""The searcher behind `designer.pareto`, on what users bring."""

import numpy as np
import pytest

from designer.multiobjective.problems import benchmark
from designer.multiobjective.search import MoeadSearch
from modular_ec import Space
from modular_ec.multiobjective.indicators import hypervolume, normalised_igd
from modular_ec.multiobjective.pareto import well_spread

pytestmark = pytest.mark.filterwarnings("error")
LINE = np.c_[np.linspace(0, 1, 200), np.linspace(1, 0, 200)]


def line(points):
    return np.c_[points[:, 0], 1 - points[:, 0]] + 4 * ((points[:, 1:] - 0.3) ** 2).sum(axis=1, keepdims=True)


def searcher(dimension, objectives, budget, seed=0, grid=None, workers=1):
    grid = np.zeros(dimension) if grid is None else grid
    return MoeadSearch(dimension, objectives, budget, seed, grid=grid, workers=workers)


def run(function, dimension, budget, violation=None, search=None):
    """All points, and their costs with NaN where they are infeasible."""
    search = search or searcher(dimension, function(np.full((1, dimension), 0.5)).shape[1], budget)
    points, costs, spent = [], [], 0
    while spent < budget:
        proposal = search.ask(1, spent / budget)
        points.append(proposal.points[: budget - spent])
        values, excess = function(points[-1]), violation and violation(points[-1]).clip(0, None)
        search.tell(proposal, values, excess)
        costs.append(values if violation is None else np.where(excess[:, None] > 0, np.nan, values))
        spent += len(values)
    assert 0 <= np.vstack(points).min() <= np.vstack(points).max() <= 1
    return np.vstack(points), np.vstack(costs)


def distance(costs, front):
    return normalised_igd(costs[well_spread(costs)], front)


@pytest.mark.parametrize(
    ("dimension", "budget", "most"), [(1, 200, 0.01), (6, 200, 0.08), (100, 80_000, 0.05)]
)
def test_it_finds_the_front_with_few_evaluations_or_many_variables(dimension, budget, most):
    assert distance(run(line, dimension, budget)[1], LINE) < most


def test_it_covers_a_front_of_ten_objectives():
    problem = benchmark("DTLZ2", 10)
    assert distance(run(problem.evaluate, problem.dimension, 10_000)[1], problem.front) < 0.5


@pytest.mark.parametrize("units", [(2.0**-600, 2.0**600), (2.0**40, 2.0**-3)])
def test_units_change_nothing(units):
    np.testing.assert_array_equal(run(lambda x: line(x) * units, 4, 600)[0], run(line, 4, 600)[0])


def test_a_seed_decides_the_run():
    first, again, other = (run(line, 3, 300, search=searcher(3, 2, 300, seed))[0] for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_objective_that_starts_a_million_times_its_final_range_is_not_neglected():
    def steep(points):
        away = ((points[:, 1:] - 0.3) ** 2).sum(axis=1)
        return np.c_[points[:, 0] + away, 1 - points[:, 0] + 1e7 * away**2]

    assert distance(run(steep, 6, 5000)[1], LINE) < 0.02


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf, 1.7e308])
@pytest.mark.parametrize("budget", [500, 4000])
def test_it_works_where_most_points_fail(failure, budget):
    costs = run(
        lambda x: np.where((x[:, 1:3] > 0.35).any(axis=1, keepdims=True), failure, line(x)), 4, budget
    )[1]
    assert distance(costs, LINE) < 0.02 + 25 / budget


def test_it_keeps_sampling_until_something_succeeds():
    points, _ = run(lambda x: np.full((len(x), 2), np.nan), 2, 300)
    assert len(np.unique(points, axis=0)) == 300


@pytest.mark.parametrize("budget", [600, 5000])
def test_it_finds_a_small_feasible_region_and_the_front_on_its_edge(budget):
    def violation(points):
        return np.linalg.norm(points[:, 1:] - 0.7, axis=1) - 0.1

    # The feasible point nearest the free optimum is 0.8 − 0.1 away from it.
    assert distance(run(line, 5, budget, violation)[1], LINE + 4 * 0.7**2) < 60 / budget


def test_integer_variables_stay_on_their_grid_and_reach_every_trade_off():
    space = Space([(0, 1)] * 12, integer=[True] * 12)

    def leading_ones_and_trailing_zeros(points):
        bits = space.decode(points)
        return -np.c_[bits.cumprod(axis=1).sum(axis=1), (1 - bits[:, ::-1]).cumprod(axis=1).sum(axis=1)]

    points, costs = run(
        leading_ones_and_trailing_zeros, 12, 3000, search=searcher(12, 2, 3000, grid=space.grid)
    )
    assert set(points.ravel()) == {0.25, 0.75}
    assert costs[well_spread(costs)].sum(axis=1).tolist() == [-12] * 13


def test_objectives_that_are_constant_or_agree_do_no_harm():
    assert distance(run(lambda x: np.c_[line(x), np.zeros(len(x))], 4, 2000)[1][:, :2], LINE) < 0.02
    assert run(lambda x: (x[:, :1] - 0.3) ** 2 + (x[:, 1:2] - 0.6) ** 2 + [0, 0], 2, 2000)[1].min() < 1e-7
    assert len(np.unique(run(lambda x: np.ones((len(x), 2)), 3, 500)[0], axis=0)) > 450


def test_results_may_come_late_in_any_order_or_never():
    search, generator = searcher(5, 2, 4000, workers=8), np.random.default_rng(0)
    pending, costs = [search.ask(8, 0) for _ in range(4)], []
    while (spent := sum(map(len, costs))) < 4000:
        pending.append(search.ask(8, spent / 4000))
        proposal = pending.pop(generator.integers(len(pending)))
        if generator.random() < 0.9:
            costs.append(line(proposal.points[: generator.integers(1, 80)]))
            search.tell(proposal, costs[-1], None)
    assert distance(np.vstack(costs), LINE) < 0.02


def test_a_user_s_samples_are_bred_from():
    samples = np.random.default_rng(0).random((5000, 30))
    samples[:20, 1:] = 0.3
    warm = searcher(30, 2, 200)
    warm.admit(samples, line(samples), None)
    assert hypervolume(run(line, 30, 200, search=warm)[1], 1) > 0.47
    assert hypervolume(run(line, 30, 200)[1], 1) < 0.3
