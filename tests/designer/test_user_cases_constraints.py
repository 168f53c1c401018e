"""Constraints in every form, against optima known in closed form or from scipy's SLSQP."""

import numpy as np
import pytest
from scipy import optimize

import designer
from modular_ec import Evaluator, Run, Space, preset

BOX = [(-1, 1)] * 3
CMA = "IPOP-CMA-ES"


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def test_the_answer_is_the_best_feasible_point():
    result = designer.minimize(sphere, BOX, budget=600, seed=0, constraints=lambda x: x[0] + x[1] - 0.2)
    x, y, constraints = result.history
    assert result.success and result.maxcv == 0 and result.x[0] + result.x[1] <= 0.2
    assert result.fun == y[constraints[:, 0] <= 0].min() > y.min()
    assert result.x == pytest.approx([0.1, 0.1, 0.3], abs=1e-4) and len(x) == 600


def test_with_nothing_feasible_the_answer_violates_least():
    result = designer.minimize(sphere, BOX, budget=600, seed=0, constraints=lambda x: 2 - x[0])
    assert not result.success and "No feasible point" in result.message
    assert result.maxcv == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": {"type": "ineq", "fun": lambda x, most: most - (x[0] + x[1]), "args": (0.2,)}},
        {"constraints": [optimize.LinearConstraint([[1, 1, 0]], ub=0.2)]},
        {"constraints": optimize.NonlinearConstraint(lambda x: x[0] + x[1], -5, 0.2)},
        {"fun": lambda x: (sphere(x), x[0] + x[1] - 0.2)},
        {"fun": lambda x: (sphere(x), [x[0] - 5]), "constraints": lambda x: x[0] + x[1] - 0.2},
        {"fun": lambda x: (((x - 0.3) ** 2).sum(axis=1), x[:, 0] + x[:, 1] - 0.2), "vectorized": True},
        {"fun": lambda x: (-sphere(x), [x[0] + x[1] - 0.2]), "maximize": True},
        {"fun": lambda x: np.nan if x[2] < 0 else (sphere(x), x[0] + x[1] - 0.2)},
    ],
)
def test_every_form_gives_the_same_answer(options):
    result = designer.minimize(**{"fun": sphere, **options}, bounds=BOX, budget=300, seed=0, design=CMA)
    assert result.success and result.x == pytest.approx([0.1, 0.1, 0.3], abs=1e-5)


@pytest.mark.parametrize("design", [None, CMA])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_equality_constraints_are_met(design, concurrency):
    equalities = [
        {"type": "eq", "fun": lambda x: x @ x - 1},
        optimize.LinearConstraint([0, 0, 0, 1], 0.6, 0.6),
    ]
    options = {"design": design, "concurrency": concurrency, "constraints": equalities}
    result = designer.minimize(lambda x: x[:3].sum(), [(-2, 2)] * 4, budget=1000, seed=0, **options)
    assert result.success and abs(result.x @ result.x - 1) <= 1.01e-6
    assert result.fun == pytest.approx(-0.8 * 3**0.5, abs=1e-4)


@pytest.mark.parametrize("scales", [(1e-9, 1e9), (1e9, 1), (1e-12, 1e-12)])
def test_the_scale_of_a_constraint_does_not_matter(scales):
    def limits(x):
        return np.multiply(scales, [x[0] + x[1] - 0.2, x[2] ** 2 - 0.01])

    result = designer.minimize(sphere, BOX, budget=300, seed=0, design=CMA, constraints=limits)
    assert result.success and result.x == pytest.approx(0.1, abs=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_many_curved_constraints_give_the_optimum_that_slsqp_finds(seed):
    generator = np.random.default_rng(seed)
    normals, root = generator.normal(size=(12, 6)), generator.normal(size=(6, 6)) * np.geomspace(0.03, 3, 6)
    centre = 3 * generator.normal(size=6)

    def cost(x):
        return np.sum(((x - centre) @ root) ** 2)

    limits = optimize.NonlinearConstraint(lambda x: normals @ x + 0.1 * x @ x, -np.inf, 1)
    expected = optimize.minimize(
        cost, np.zeros(6), method="SLSQP", constraints=limits, bounds=[(-5, 5)] * 6, tol=1e-10
    )
    result = designer.minimize(cost, [(-5, 5)] * 6, budget=800, seed=0, design=CMA, constraints=limits)
    assert result.success and result.fun == pytest.approx(expected.fun, rel=1e-6)


def test_constraints_work_beside_integers_and_names():
    space = {"n": designer.Integer(1, 10), "a": (0, 10)}
    result = designer.minimize(
        lambda p: 3 * p["n"] + p["a"], space, budget=500, seed=0, constraints=lambda p: 26 - p["n"] * p["a"]
    )
    assert result.x == {"n": 3, "a": pytest.approx(26 / 3, abs=1e-4)}


def test_an_integer_moves_along_a_constraint():
    """No change of the integer alone is both feasible and better."""
    result = designer.minimize(
        lambda x: (x[0] - 14) ** 2 + x[1],
        [(0, 20), (0, 20)],
        integrality=[1, 0],
        constraints={"type": "eq", "fun": lambda x: x[1] - x[0] / 3},
        budget=1000,
        seed=0,
        design=CMA,
    )
    assert result.success and result.x == pytest.approx([14, 14 / 3], abs=1e-5)


def test_samples_get_their_constraint_values_computed():
    samples = np.array([[0.3] * 3, [0.1, 0.1, 0.3], [5, 5, 5]]), [0.0, 0.08, -1.0]
    result = designer.minimize(
        sphere, BOX, budget=3, seed=0, samples=samples, constraints=lambda x: x[0] + x[1] - 0.2
    )
    assert result.fun == 0.08


def test_a_penalty_that_is_too_small_rises():
    """The first costs give no hint of the steep gain just outside the feasible region."""
    evaluator = Evaluator(Space([(-1, 1)] * 2), 3000)
    x = np.random.default_rng(0).uniform(-1, 1, (10, 2))
    evaluator.admit(x, 2 + 1e-2 * x[:, 1] ** 2, np.maximum(x[:, 0], 0))
    run = Run(preset(CMA), evaluator, 0)
    while (batch := run.ask()) is not None:
        run.tell(batch, ((batch.x - [0.5, 0]) ** 2).sum(axis=1), np.maximum(batch.x[:, 0], 0))
    assert evaluator.best_violation == 0 and evaluator.best_value == pytest.approx(0.25, abs=1e-4)


def test_a_constraint_that_answers_yes_or_no_is_refused():
    with pytest.raises(TypeError, match="by how much"):
        designer.minimize(sphere, BOX, budget=50, constraints=lambda x: x[0] < 0)
