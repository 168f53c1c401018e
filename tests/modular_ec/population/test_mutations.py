from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from modular_ec import Workflow

F1, F2 = 0.3, 0.7
# x is the member, r the other members in some order, b the best point, p a pbest, z an archived point.
FORMULAS = {
    "rand_1": lambda x, r, b, p, z, m: r[0] + F1 * (r[1] - r[2]),
    "rand_2": lambda x, r, b, p, z, m: r[0] + F1 * (r[1] - r[2]) + F2 * (r[3] - r[4]),
    "rand_2_archive": lambda x, r, b, p, z, m: r[0] + F1 * (r[1] - r[2]) + F2 * (r[3] - z),
    "best_1": lambda x, r, b, p, z, m: b + F1 * (r[0] - r[1]),
    "best_2": lambda x, r, b, p, z, m: b + F1 * (r[0] - r[1]) + F2 * (r[2] - r[3]),
    "pbest_2": lambda x, r, b, p, z, m: p + F1 * (r[0] - r[1]) + F2 * (r[2] - r[3]),
    "current_to_best_1": lambda x, r, b, p, z, m: x + F1 * (b - x) + F2 * (r[0] - r[1]),
    "current_to_pbest_1": lambda x, r, b, p, z, m: x + F1 * (p - x) + F2 * (r[0] - r[1]),
    "current_to_pbest_1_archive": lambda x, r, b, p, z, m: x + F1 * (p - x) + F2 * (r[0] - z),
    "current_to_rand_1": lambda x, r, b, p, z, m: x + F1 * (r[0] - x) + F2 * (r[1] - r[2]),
    "current_to_rand_1_archive": lambda x, r, b, p, z, m: x + F1 * (r[0] - x) + F2 * (r[1] - z),
    "rand_to_best_1": lambda x, r, b, p, z, m: r[0] + F1 * (b - r[1]),
    "rand_to_pbest_1": lambda x, r, b, p, z, m: r[0] + F1 * (p - r[1]),
    "rand_to_pbest_1_archive": lambda x, r, b, p, z, m: r[0] + F1 * (p - z),
    "weighted_rand_to_pbest_1": lambda x, r, b, p, z, m: m + F1 * (r[0] - m) + F1 * F2 * (p - r[1]),
}
DE = "{} binomial clip one_to_one"


@pytest.mark.parametrize("name", FORMULAS)
def test_a_mutant_is_its_formula_of_distinct_other_members_and_the_archive(name, branch_of, vary):
    generator = np.random.default_rng(0)
    x, (archived, best) = generator.random((6, 3)), generator.random((2, 3))
    branch = branch_of(DE.format(name), x, cost=[5, 1, 4, 3, 0, 2])
    branch.arena.archive.add(archived[None], np.array([9.0]))
    branch.arena.evaluator.best_point = best
    scales = {"F": F1} if "F" in branch.operators[0].default_settings() else {"F1": F1, "F2": F2}
    for _ in range(5):
        for i, mutant in enumerate(vary(branch, "de_mutation", **scales)[0]):
            others = np.array(list(permutations(np.delete(x, i, axis=0)))).swapaxes(0, 1)
            possible = [FORMULAS[name](x[i], others, best, x[k], archived, x.mean(axis=0)) for k in (4, 1)]
            assert np.abs(np.concatenate(possible) - mutant).max(axis=1).min() < 1e-12


def test_the_population_stands_in_for_an_empty_archive(branch_of, vary):
    x = np.random.default_rng(0).random((8, 3))
    plain, archived = (branch_of(DE.format(name), x) for name in ("rand_2", "rand_2_archive"))
    assert np.array_equal(vary(plain, "de_mutation")[0], vary(archived, "de_mutation")[0])


def test_four_members_repeat_donors_but_never_the_member_or_within_a_difference(branch_of, vary):
    branch = branch_of(DE.format("rand_2"), np.eye(4))
    for _ in range(20):
        mutants, _ = vary(branch, "de_mutation", F1=0.1, F2=0.01)
        assert (mutants.diagonal() == 0).all()
        assert (np.abs(mutants - mutants.round(1)).max(axis=1) > 0.009).all()
        assert (np.abs(mutants - mutants.round()).max(axis=1) > 0.05).all()


@pytest.mark.parametrize("name", ["weighted_rand_to_pbest_1", "madde"])
def test_weighted_mutations_favour_no_place_in_the_box(name, branch_of, vary):
    x = 0.2 * np.random.default_rng(0).random((20, 3))
    here, there = (vary(branch_of(DE.format(name), x + shift), "de_mutation")[0] for shift in (0.0, 0.7))
    np.testing.assert_allclose(there, here + 0.7)


@pytest.mark.parametrize("core", ["rand_1 binomial redraw one_to_one", "sbx random_reset clip roulette"])
def test_the_seed_alone_decides_a_run(core, best_value):
    workflow = Workflow(f"uniform size_50 {core} end")
    first, again, other = (best_value(workflow, lambda x: (x * x).sum(1), 3, 500, seed) for seed in (1, 1, 2))
    assert first == again != other


def test_gaussian_mutation_has_its_deviation_as_a_share_of_the_box(branch_of, vary):
    branch = branch_of("sbx gaussian_mutation clip ranking", np.full((100, 40), 0.5))
    mutants, _ = vary(branch, "ga_mutation", sigma=0.05)
    assert stats.kstest(mutants.ravel(), stats.norm(0.5, 0.05).cdf).pvalue > 0.001


def test_polynomial_mutation_has_the_published_distribution(branch_of, vary):
    branch = branch_of("sbx polynomial_mutation clip ranking", np.full((100, 40), 0.3))
    u = np.random.default_rng(0).random(4000)
    expected = 0.3 + np.where(u <= 0.5, ((2 * u) ** 0.25 - 1) * 0.3, (1 - (2 - 2 * u) ** 0.25) * 0.7)
    assert stats.ks_2samp(vary(branch, "ga_mutation", eta=3.0)[0].ravel(), expected).pvalue > 0.001


def test_random_reset_redraws_its_share_of_genes_uniformly(branch_of, vary):
    mutants, _ = vary(branch_of("sbx random_reset clip ranking", np.zeros((100, 40))), "ga_mutation", Cr=0.3)
    assert (mutants > 0).mean() == pytest.approx(0.3, abs=0.03)
    assert stats.kstest(mutants[mutants > 0], "uniform").pvalue > 0.001
