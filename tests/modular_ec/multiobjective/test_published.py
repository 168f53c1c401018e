"""The parts of the published MOEA/D, against their formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ks_2samp

from modular_ec.multiobjective import published, variation
from modular_ec.multiobjective.scalarisers import chebyshev
from modular_ec.multiobjective.weights import lattice, neighbourhoods
from modular_ec.randomness import new_stream


def population(seed=0):
    generator, weights = np.random.default_rng(seed), lattice(3, 8)
    points, costs = generator.random((2, len(weights), 3))
    return published.Population(points, costs + 1, weights, neighbourhoods(weights, 10), np.zeros(3))


def test_the_four_operators_follow_their_formulas():
    x, r1, r2, r3, r4, r5 = points = np.random.default_rng(0).random((6, 30))
    steps = [r1 - r2, r1 - r2 + r3 - r4, x - r1 + r2 - r3 + r4 - r5, x - r1 + r2 - r3]
    for operator, step in enumerate(steps):
        child = np.empty(30)
        variation.differential(points, np.arange(6), operator, 0.7, child)
        np.testing.assert_allclose(child, (x + 0.7 * step).clip(0, 1))


def test_mutation_and_crossover_are_distributed_as_pymoo_s():
    pytest.importorskip("pymoo")
    from pymoo.operators.crossover.sbx import cross_sbx
    from pymoo.operators.mutation.pm import mut_pm

    count, stream, low, high = 4000, new_stream(0), np.zeros(1), np.ones(1)
    seeded, ones = {"random_state": np.random.default_rng(0)}, np.ones((count, 1))
    theirs = mut_pm(0.03 * ones, low, high, 20 * ones[:, 0], ones[:, 0], False, **seeded)
    assert ks_2samp(theirs[:, 0], [variation.mutated(stream, 0.03) for _ in ones]).pvalue > 0.01
    theirs = cross_sbx(np.stack([0.01 * ones, 0.6 * ones]), low, high, 20 * ones, ones, 0.5 * ones, **seeded)
    assert ks_2samp(theirs[0, :, 0], [variation.crossed(stream, 0.01, 0.6)[0] for _ in ones]).pvalue > 0.01


def test_a_pool_is_mostly_the_neighbours_without_the_member_itself():
    own, stream, pool = population(), new_stream(0), np.empty(45, np.int64)
    pools = [set(pool[: published.fill_pool(stream, own.nearest, 7, 5, False, pool)]) for _ in range(500)]
    local, everyone = pools.count(set(own.nearest[7, 1:5])), pools.count(set(range(45)) - {7})
    assert local + everyone == 500
    assert local / 500 == pytest.approx(0.8, abs=0.05)


def test_a_child_replaces_two_members_of_its_pool_that_it_beats():
    own, child = population(), np.array([-0.1, 1.4, 1.4])
    before = own.costs.copy()
    improvement = published.replace(new_stream(0), own, np.arange(20), np.zeros(3), child)
    changed = np.flatnonzero((own.costs != before).any(axis=1))
    assert own.ideal.tolist() == [-0.1, 0, 0]
    assert len(changed) == 2
    assert changed.max() < 20
    ratios = (chebyshev(child - own.ideal, own.weights) / chebyshev(before - own.ideal, own.weights))[changed]
    assert ratios.max() < 1
    assert improvement == pytest.approx((1 - ratios).sum())


def test_adaptation_swaps_the_ten_most_crowded_for_the_ten_sparsest():
    own, (points, costs) = population(), population(1)[:2]
    before = own.costs.copy()
    order = np.sort(cdist(before, before))[:, 1:4].prod(axis=1).argsort()
    added = np.sort(cdist(costs, before[order[10:]]))[:, :3].prod(axis=1).argsort()[-10:]
    published.adapt_weights(own, points, costs)
    np.testing.assert_array_equal(own.costs[order[10:]], before[order[10:]])
    assert set(map(tuple, own.points[order[:10]])) == set(map(tuple, points[added]))
    aims = (own.weights * own.costs)[order[:10]]
    np.testing.assert_allclose(aims.max(axis=1), aims.min(axis=1))
    np.testing.assert_allclose(own.weights.sum(axis=1), 1)


def test_the_elite_drops_dominated_points_and_then_crowded_ones():
    first = np.r_[np.linspace(0, 1, 315), np.linspace(2, 2.001, 40)]
    assert sorted(published.elite_rows(np.vstack([np.c_[first, -first], [[9, 9]]]))) == list(range(315))
