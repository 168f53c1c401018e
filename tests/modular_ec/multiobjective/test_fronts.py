"""Weights, scalarisers, non-dominated sets and indicators."""

import itertools

import moocore
import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from modular_ec.multiobjective.indicators import hypervolume, igd, normalised_igd
from modular_ec.multiobjective.pareto import Archive, dominates, non_dominated, well_spread
from modular_ec.multiobjective.scalarisers import chebyshev, linear, pbi
from modular_ec.multiobjective.weights import lattice, neighbourhoods, spread_weights


def sphere(count, objectives, seed=0):
    points = np.abs(np.random.default_rng(seed).normal(size=(count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def as_set(rows):
    return set(map(tuple, np.round(rows, 9)))


@pytest.mark.parametrize(("objectives", "divisions"), [(2, 9), (3, 19), (5, 6), (7, 4)])
def test_lattices_agree_with_pymoo(objectives, divisions):
    peer = pytest.importorskip("pymoo.util.reference_direction").das_dennis(divisions, objectives)
    assert as_set(lattice(objectives, divisions)) == as_set(peer)
    assert as_set(spread_weights(objectives, len(peer))) == as_set(peer)


@pytest.mark.parametrize(("objectives", "count"), list(itertools.product([2, 3, 6, 12], [2, 13, 50])))
def test_any_count_of_weights_is_spread_over_the_simplex(objectives, count):
    weights = spread_weights(objectives, count)
    assert weights.shape == (count, objectives)
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert (weights.max(axis=1) == 1).sum() == min(count, objectives)
    random = np.random.default_rng(0).dirichlet(np.ones(objectives), count)
    assert pdist(weights).min() > 1.5 * pdist(random).min()


def test_a_neighbourhood_begins_with_its_own_weight():
    assert neighbourhoods(lattice(2, 4), 3).tolist() == [
        [0, 1, 2],
        [1, 0, 2],
        [2, 1, 3],
        [3, 2, 4],
        [4, 3, 2],
    ]


def test_scalarisers_by_hand():
    gaps, weights = np.array([3.0, 4.0]), np.array([[1.0, 0.0], [0.5, 0.5]])
    np.testing.assert_allclose(linear(gaps, weights), [3, 3.5])
    np.testing.assert_allclose(chebyshev(gaps, weights), [3, 2])
    np.testing.assert_allclose(pbi(gaps, weights), [3 + 5 * 4, (7 + 5) / 2**0.5])


@pytest.mark.parametrize("objectives", [1, 2, 3, 4, 7])
def test_non_dominated_rows_are_those_of_the_definition(objectives):
    costs = np.random.default_rng(objectives).integers(6, size=(150, objectives)).astype(float)
    costs[:3, 0] = np.nan, np.inf, -np.inf
    finite = range(3, len(costs))
    expected = [
        i
        for i in finite
        if not any((costs[k] <= costs[i]).all() and (k < i or (costs[k] < costs[i]).any()) for k in finite)
    ]
    assert non_dominated(costs).tolist() == expected


def test_equal_or_unknown_costs_do_not_dominate():
    one = np.ones(2)
    assert dominates(np.array([1.0, 0.0]), one)
    assert not dominates(one, one)
    assert not dominates(np.array([np.nan, 0.0]), one)


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_a_well_spread_subset_covers_a_crowded_front_in_any_units(objectives):
    front = np.vstack([sphere(3000, objectives), sphere(3000, objectives, 1) ** 0.05])
    front /= np.linalg.norm(front, axis=1, keepdims=True)
    rows = well_spread(front, 60)
    assert len(set(rows)) == 60
    assert set(front.argmin(axis=0)) <= set(rows)
    widest_gaps = [cdist(front, chosen).min(axis=1).max() for chosen in (front[rows], front[:60])]
    assert widest_gaps[0] < 0.9 * widest_gaps[1]
    assert well_spread(front * 2.0 ** (100 * np.arange(objectives) - 200), 60).tolist() == rows.tolist()


def test_outliers_that_nothing_dominates_do_not_stretch_the_scale():
    front = sphere(3000, 3)
    costs = np.vstack([front, [[0, 0, 1e6], [1e3, 0, 0], [0, 8, 0]]])
    assert well_spread(costs, 50).tolist() == well_spread(front, 50).tolist()


def test_a_far_part_of_the_front_with_a_real_gain_is_no_outlier():
    near = np.linspace(0, 1, 500)
    costs = np.vstack([np.c_[near, 1 - near], [[30, -1]]])
    assert 500 in well_spread(costs, 20)


def test_with_many_objectives_the_better_converged_points_are_chosen():
    lags = np.random.default_rng(1).uniform(0, 0.3, 8000)
    costs = sphere(8000, 6) * (1 + lags[:, None])
    assert lags[well_spread(costs, 50)].mean() < 0.9 * lags[non_dominated(costs)].mean()


def test_small_or_flat_fronts_come_back_whole_or_at_the_size_asked():
    assert well_spread(np.array([[2.0, 0], [0, 1e9], [1e-9, 1], [3, 3]])).tolist() == [1, 2, 0]
    assert len(well_spread(np.empty((0, 3)))) == 0
    line = np.linspace(-1, 1, 30) * 1.7e308
    costs = np.c_[line, -line, np.ones(30)]
    assert [len(set(well_spread(costs, count))) for count in (1, 2, 7, 29)] == [1, 2, 7, 29]


def test_an_archive_keeps_items_with_their_costs():
    costs, archive, bounded = np.random.default_rng(0).random((300, 3)), Archive(3), Archive(3, 5)
    for rows in np.split(np.arange(300), 6):
        archive.add(costs[rows], rows)
        bounded.add(costs[rows], rows)
    assert archive.items.tolist() == non_dominated(costs).tolist()
    assert len(bounded) == 5
    np.testing.assert_array_equal(bounded.costs, costs[bounded.items])
    assert archive.add(costs, np.arange(300)) == 0
    assert archive.add(-np.ones((1, 3)), np.array([7])) == len(archive) == 1


def test_indicators_by_hand_and_against_their_definitions():
    costs = np.array([[1.0, 3], [2, 1], [5, 0], [np.nan, 0]])
    assert hypervolume(costs, [4, 4]) == 7
    assert hypervolume(costs, 0) == 0
    points, front = sphere(12, 7), sphere(40, 7, 1)
    assert hypervolume(points, 1.1) == pytest.approx(moocore.hypervolume(points, ref=1.1), rel=0.01)
    assert igd(points, front) == pytest.approx(cdist(front, points).min(axis=1).mean())
    units = np.arange(1, 8)
    assert normalised_igd(points * units, front * units) == pytest.approx(normalised_igd(points, front))
