import numpy as np
import pytest
from scipy import stats

CORE = "{} clip replace_all"


def pull(branch, vary, state=None, **settings):
    """The move of each gene without inertia."""
    return vary(branch, "swarm", state=state, **settings)[0] - branch.x


def test_inertia_carries_the_velocity_up_to_the_speed_limit(branch_of, vary):
    branch = branch_of(CORE.format("pso"), np.full((4, 3), 0.5))
    _, state = vary(branch, "swarm")
    branch.traits["velocity"][:] = [0.1, 1.0, -1.0]
    np.testing.assert_allclose(pull(branch, vary, state, inertia=0.5), [[0.05, 0.2, -0.2]] * 4)


@pytest.mark.parametrize(("cognitive", "social", "reach"), [(1.0, 0.0, -0.1), (0.0, 2.0, 0.1)])
def test_each_gene_gets_its_own_pull_to_the_historical_bests(cognitive, social, reach, branch_of, vary):
    branch = branch_of(CORE.format("pso"), [[0.55] * 1000, [0.4] * 1000])
    _, state = vary(branch, "swarm")
    branch.keep(np.array([1]))  # the finder of the swarm's best leaves
    branch.x, branch.cost = np.full((1, 1000), 0.5), np.array([7.0])
    moves = pull(branch, vary, state, inertia=0.0, cognitive=cognitive, social=social)
    assert stats.kstest(moves[0] / reach, "uniform").pvalue > 0.001


def test_a_migrant_becomes_a_personal_best_and_the_swarms(branch_of, vary):
    branch = branch_of(CORE.format("pso"), np.zeros((4, 2)))
    _, state = vary(branch, "swarm")
    branch.replace_worst(np.array([0.3, 0.6]), -1.0)
    vary(branch, "swarm", state=state)
    assert branch.traits["personal_best"][3].tolist() == state.x[0].tolist() == [0.3, 0.6]


def test_fdr_picks_a_personal_best_for_each_gene_by_gain_over_distance(branch_of):
    generator = np.random.default_rng(0)
    own, x, own_cost, cost = generator.random((6, 5)), generator.random((6, 5)), *generator.random((2, 6))
    branch = branch_of(CORE.format("fdr_pso"), own, own_cost)
    swarm = branch.operators[0]
    state = swarm.start(branch)
    branch.x, branch.cost = x, cost
    ratios = (cost[:, None] - own_cost)[:, :, None] / np.abs(own - x[:, None])
    ratios[np.arange(6), np.arange(6)] = -np.inf
    *_, attractors = swarm.pulls(branch, state, swarm.default_settings())
    assert np.array_equal(attractors[-1], own[ratios.argmax(axis=1), np.arange(5)])


def test_clpso_learns_gene_by_gene_at_its_rates_from_the_fitter_of_two(branch_of, vary):
    branch = branch_of(CORE.format("clpso"), np.zeros((5, 4000)))
    vary(branch, "swarm")
    exemplars = branch.traits["exemplars"].astype(int)
    rates = 0.05 + 0.45 * np.expm1(10 * np.arange(5) / 4) / np.expm1(10)
    np.testing.assert_allclose((exemplars != np.arange(5)[:, None]).mean(axis=1), rates, atol=0.025)
    np.testing.assert_allclose(np.bincount(exemplars[4])[:4] / 4000, np.array([7, 5, 3, 1]) / 32, atol=0.025)


def test_clpso_keeps_its_exemplars_for_seven_stale_generations(branch_of, vary):
    branch = branch_of(CORE.format("clpso"), np.zeros((5, 100)))
    _, state = vary(branch, "swarm")
    first, unchanged = branch.traits["exemplars"].copy(), []
    for _ in range(7):
        vary(branch, "swarm", state=state)
        unchanged.append(np.array_equal(branch.traits["exemplars"], first))
    assert unchanged == [True] * 6 + [False]


def test_clpso_follows_its_exemplars_personal_bests_through_a_reduction(branch_of, vary):
    own = np.random.default_rng(0).random((6, 50))
    branch = branch_of(CORE.format("clpso"), own)
    _, state = vary(branch, "swarm")
    kept = np.array([5, 2, 0, 3])
    branch.keep(kept)
    branch.x = np.zeros((4, 50))
    exemplars = branch.traits["exemplars"].astype(int)
    exemplars = np.where(np.isin(exemplars, kept), exemplars, kept[:, None])
    swarm = branch.operators[0]
    *_, (genes,) = swarm.pulls(branch, state, swarm.default_settings())
    assert np.array_equal(genes, own[exemplars, np.arange(50)])
