import numpy as np
import pytest
from scipy import stats

from modular_ec import catalogue
from modular_ec.evaluator import FAILED
from modular_ec.modules.mutation import formulas
from modular_ec.modules.success_history import PRESCRIBED_RATE, STRATEGY, cauchy_draws, gains
from modular_ec.randomness import new_stream

PARENT_COST, CHILD_COST = np.array([5.0, 5.0, 5.0]), np.array([4.0, 2.0, 6.0])
POINTS = np.random.default_rng(0).random((400, 4))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e6, -3e7)])
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("jade", 0.9 * 0.5 + 0.1 * (0.04 + 0.64) / (0.2 + 0.8)),
        ("jade_binomial", 0.9 * 0.5 + 0.1 * 0.5),
        ("shade_binomial", (0.2 + 3 * 0.8) / 4),
        ("l_shade", (0.04 + 3 * 0.64) / (0.2 + 3 * 0.8)),
        ("jso", (0.3 + 1.96 / 2.6) / 2),
        ("l_srtde_binomial", (1 + 1.96 / 2.6) / 2),
        ("nl_shade_lbc", (0.5 + (0.2**2.5 + 3 * 0.8**2.5) / 2.6) / 2),
    ],
)
def test_a_memory_learns_its_papers_mean_whatever_the_unit_of_cost(name, expected, scale, offset):
    rule = catalogue.lookup(name).rule
    memory = rule.new_memory(2)
    memory.drawn = np.array([0.2, 0.8, 0.9])
    rule.update(memory, scale * PARENT_COST + offset, scale * CHILD_COST + offset, progress=0.5)
    assert memory.means[0] == pytest.approx(expected)


def test_the_last_slot_of_jso_never_learns():
    rule = catalogue.lookup("jso").rule
    memory = rule.new_memory(2)
    memory.drawn = np.full(3, 0.1)
    for _ in range(200):
        rule.update(memory, PARENT_COST, CHILD_COST, progress=0.0)
    np.testing.assert_allclose(memory.means, [0.1, 0.1, 0.1, 0.1, 0.9])


def test_leaving_a_failed_parent_does_not_drown_the_other_gains():
    parents, children = np.array([FAILED, FAILED, 5, 5, 5]), np.array([7, FAILED, 4, 1, FAILED])
    assert gains(parents, children).tolist() == [1, 0, 0.25, 1, 0]


def test_scale_factors_are_cauchy_redrawn_below_zero_and_cut_at_the_top():
    reference = stats.cauchy(0.3, 0.1).rvs(5000, random_state=0)
    draws = cauchy_draws(new_stream(0), np.array([0.3]), 5000, 0.7)
    assert stats.ks_2samp(draws, reference[reference > 0].clip(max=0.7)).pvalue > 0.001


def test_ranked_donors_fall_off_exponentially():
    size, unit = 2000, np.ones(1)
    donors = formulas.formula(formulas.RANKED, (formulas.CURRENT, formulas.CURRENT))
    ranks = np.arange(size)
    drawn = formulas.mutate(new_stream(0), ranks[:, None] / size, size, 0, ranks, ranks, donors, unit, unit)
    assert stats.kstest(drawn.ravel(), stats.truncexpon(3, scale=1 / 3).cdf).pvalue > 0.001


@pytest.mark.parametrize("name", ["jade", "shade", "l_shade", "jso", "nl_shade_lbc", "l_srtde"])
def test_the_scale_multiplier_stretches_every_move(name, branch_of, vary):
    plain, stretched = (
        vary(branch_of(f"{name} binomial clip one_to_one", POINTS), "de_mutation", F_factor=factor)[0]
        - POINTS
        for factor in (1.0, 1.5)
    )
    np.testing.assert_allclose(stretched, 1.5 * plain, atol=1e-12)


def test_the_own_archive_holds_beaten_parents_and_shrinks_with_the_population(branch_of, vary):
    branch = branch_of("jade binomial clip one_to_one", POINTS[:10])
    mutants, state = vary(branch, "de_mutation")
    branch.operators[0].learn(branch, state, mutants, branch.cost - (np.arange(10) >= 4), {})
    assert np.array_equal(state.archive[: state.archived], POINTS[4:10])
    branch.keep(np.arange(4))
    assert vary(branch, "de_mutation", state=state)[1].archived == 4


def test_l_srtde_keeps_the_best_accepted_points_and_a_better_migrant(branch_of, vary):
    branch = branch_of("l_srtde binomial clip replace_oldest", POINTS[:4])
    mutants, top = vary(branch, "de_mutation")
    branch.operators[0].learn(branch, top, mutants, np.array([0.5, 9, 1.5, 9]), {})
    assert (top.cost.tolist(), top.success_rate) == ([0, 1, 1.5, 2], 0.25)
    branch.replace_worst(POINTS[9], -1.0)
    vary(branch, "de_mutation", state=top)
    assert np.array_equal(top.x, [POINTS[9], POINTS[0], POINTS[1], mutants[2]])


@pytest.mark.parametrize("name", ["sade", "madde"])
def test_the_only_strategy_that_succeeds_comes_to_prevail(name, branch_of):
    branch = branch_of(f"{name} sade_binomial clip one_to_one", POINTS)
    for _ in range(55):
        branch.ask()
        is_favoured = branch.traits[STRATEGY] == 1
        branch.tell(cost := branch.cost + np.where(is_favoured, -1.0, 1.0), cost.argmin())
    assert is_favoured.mean() > 0.7


def test_code_crosses_each_mutant_at_the_rate_that_goes_with_it(branch_of, vary):
    branch = branch_of("code code_binomial clip one_to_one", np.zeros((100, 1000)))
    vary(branch, "de_mutation")
    rates = branch.traits[PRESCRIBED_RATE]
    assert set(rates) == {0.1, 0.2, 0.9, 1.0}
    np.testing.assert_allclose(vary(branch, "de_crossover", branch.x + 1)[0].mean(axis=1), rates, atol=0.06)


def test_nl_shade_lbc_gives_better_members_the_smaller_rates(branch_of, vary):
    branch = branch_of("rand_1 nl_shade_lbc_binomial clip one_to_one", POINTS, cost=POINTS[:, 0])
    rates = vary(branch, "de_crossover")[1].drawn
    assert (np.diff(rates[branch.cost.argsort()]) >= 0).all()
