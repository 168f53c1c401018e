import numpy as np
import pytest
from scipy import stats

from modular_ec import Workflow

DE = "rand_1 {} clip one_to_one"
GA = "{} random_reset clip ranking"


@pytest.fixture
def taken(branch_of, vary):
    """Ones where a child has the mutant's gene."""

    def cross(name, **settings):
        branch = branch_of(DE.format(name), np.zeros((2000, 10)))
        return vary(branch, "de_crossover", np.ones((2000, 10)), **settings)[0]

    return cross


@pytest.mark.parametrize("rate", [0.0, 0.3, 1.0])
def test_binomial_takes_one_gene_and_each_other_at_its_rate(rate, taken):
    genes = taken("binomial", Cr=rate)
    assert genes.sum(axis=1).min() >= 1
    np.testing.assert_allclose(genes.mean(axis=0), 0.1 + 0.9 * rate, atol=0.04)
    assert genes.sum(axis=1).var() == pytest.approx(9 * rate * (1 - rate), rel=0.1)


def test_exponential_takes_one_run_that_is_never_empty_and_wraps_round(taken):
    genes = taken("exponential", Cr=0.3)
    assert ((genes > np.roll(genes, 1, axis=1)).sum(axis=1) == 1).all()
    assert genes.sum(axis=1).mean() == pytest.approx(1 / 0.7, abs=0.05)
    assert (genes[:, 0] * genes[:, -1]).any()


@pytest.mark.parametrize(
    ("name", "partners"), [("pbest_binomial", {0.0, 0.1, 0.2}), ("pbest_binomial_archive", {0.95, 0.0, 0.1})]
)
def test_pbest_crossover_takes_the_other_genes_from_one_good_point(name, partners, branch_of, vary):
    branch = branch_of(DE.format(name), np.arange(10)[:, None] / np.full(4, 10))
    branch.arena.archive.add(np.full((1, 4), 0.95), np.array([-1.0]))
    children = np.concatenate(
        [vary(branch, "de_crossover", -np.ones((10, 4)), Cr=0, p=0.3)[0] for _ in range(5)]
    )
    assert {tuple(np.sort(child)) for child in children} == {(-1, each, each, each) for each in partners}


def test_arithmetic_crossover_blends_a_pair_and_passes_the_odd_one_through(branch_of, vary):
    children, _ = vary(branch_of(GA.format("arithmetic"), np.eye(3)), "ga_crossover", alpha=0.75)
    assert sorted(children.diagonal()) == [0.75, 0.75, 1]
    assert np.array_equal(children, children.T)
    assert (children.sum(axis=1) == 1).all()


def test_multi_point_crossover_swaps_its_share_of_genes(branch_of, vary):
    branch = branch_of(GA.format("multi_point"), [[0] * 2000, [1] * 2000])
    children, _ = vary(branch, "ga_crossover", Cr=0.2)
    assert np.array_equal(np.sort(children, axis=0), branch.x)
    assert children[0].mean() == pytest.approx(0.2, abs=0.03)


def test_sbx_spreads_children_about_the_midpoint_as_published(branch_of, vary):
    children, _ = vary(branch_of(GA.format("sbx"), [[0] * 2000, [1] * 2000]), "ga_crossover", eta=3.0)
    np.testing.assert_allclose(children.sum(axis=0), 1)
    spread = children[1] - children[0]
    assert (
        stats.kstest(spread, lambda beta: np.where(beta <= 1, beta**4 / 2, 1 - beta**-4 / 2)).pvalue > 0.001
    )


def test_eigenbasis_crossover_moves_along_a_principal_axis(branch_of, vary):
    generator = np.random.default_rng(0)
    x = generator.normal(size=(60, 3)) @ generator.normal(size=(3, 3))
    branch, moves = branch_of(DE.format("eigen_binomial"), x), generator.normal(size=(60, 3))
    _, state = vary(branch, "de_crossover", x + moves)
    children, _ = vary(branch, "de_crossover", x + moves, state, Cr_offset=-1.0, share_offset=0.5)
    axes = np.linalg.eigh(np.cov(x[:30].T)).eigenvectors
    along = (children - x) @ axes
    moved = np.abs(along) > 1e-9
    assert (moved.sum(axis=1) == 1).all()
    np.testing.assert_allclose(along[moved], (moves @ axes)[moved])


def test_eigenbasis_crossover_solves_a_rotated_ellipsoid_that_the_plain_one_does_not(best_value):
    rotation = stats.ortho_group.rvs(15, random_state=0)

    def ellipsoid(x):
        return ((x - 1) @ rotation) ** 2 @ np.logspace(0, 6, 15)

    plain, turned = (
        best_value(Workflow(f"uniform size_3d l_shade {name} halving one_to_one end"), ellipsoid, 15, 25_000)
        for name in ("l_shade_binomial", "eigen_binomial")
    )
    assert turned < 1e-6 < 1e-2 < plain
