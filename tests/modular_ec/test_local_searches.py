import numpy as np
import pytest
from scipy.optimize import lsq_linear, rosen

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.module import REGISTER
from modular_ec.module_types import Launch

NAMES = ["quasi_newton", "trust_region", "coordinate_search", "nelder_mead"]
MODEL_BASED = NAMES[:2]


def search(name, function, dimension, budget, *, seed=0, integer=None, start=None, once=False):
    """Run on [-5, 5]^d. `start` is a point, a step and a shape; `once` stops at the first restart."""
    evaluator = Evaluator(Space([(-5, 5)] * dimension, integer), budget)
    run = Run(Workflow(["uniform", name, "restart_anywhere", "end"]), evaluator, seed)
    branch = run.branches[0]
    if start is not None:
        x, step, shape = start
        points, cost = evaluator.admit(x[None], function(x[None]))
        branch.launch(Launch(points, cost, step))
        branch.begin(points, cost, step, shape)
    while not (once and branch.ledger.restarts) and (batch := run.ask()) is not None:
        assert len(batch.points) and ((batch.points >= 0) & (batch.points <= 1)).all()
        run.tell(batch, function(batch.x))
        assert 0 <= branch.current_step() < np.inf
    return run


def best(*arguments, **options):
    return search(*arguments, **options).evaluator.best_value


def centre(dimension):
    return np.random.default_rng(1).uniform(-4, 4, dimension)


def sphere(x):
    return ((x - centre(x.shape[1])) ** 2).sum(axis=1)


def stretch(dimension, condition):
    rotation = np.linalg.qr(np.random.default_rng(2).normal(size=(dimension, dimension)))[0]
    return rotation * condition ** np.linspace(0, 0.5, dimension)


def ellipsoid(dimension, condition):
    matrix, optimum = stretch(dimension, condition), centre(dimension)
    return lambda x: (((x - optimum) @ matrix) ** 2).sum(axis=1)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dimension", [1, 2, 6])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e3), (1e-15, 0), (1e12, 0)])
def test_solves_a_sphere_and_ends_whatever_the_units(name, dimension, scale, offset):
    run = search(name, lambda x: scale * sphere(x) + offset, dimension, 400 * dimension, once=True)
    assert (run.evaluator.best_value - offset) / scale < 1e-8
    assert run.branches[0].ledger.restarts == 1


@pytest.mark.parametrize("name", MODEL_BASED)
def test_solves_a_rotated_ellipsoid_under_an_offset(name):
    function = ellipsoid(10, 1e6)
    assert best(name, lambda x: function(x) + 1e3, 10, 600) - 1e3 < 1e-8


@pytest.mark.parametrize("name", [*MODEL_BASED, "nelder_mead"])
def test_follows_the_rosenbrock_valley(name):
    assert best(name, lambda x: rosen(x.T), 3, 900) < 1e-8


@pytest.mark.parametrize("name", MODEL_BASED)
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_bounded_least_squares(name, seed):
    matrix, target = stretch(8, 100), np.random.default_rng(seed).uniform(-9, 9, 8)
    expected = lsq_linear(matrix.T, target @ matrix, (-5, 5), method="bvls")
    assert expected.active_mask.any()
    found = best(name, lambda x: (((x - target) @ matrix) ** 2).sum(axis=1), 8, 600, seed=seed, once=True)
    assert found == pytest.approx(2 * expected.cost, abs=1e-8)


@pytest.mark.parametrize("name", NAMES[:3])
@pytest.mark.parametrize("seed", range(4))
def test_reaches_the_corner_of_a_slope_in_a_few_rounds(name, seed):
    slopes = np.array([1.0, 2, 3, 4, 5, 6, 7, -8])
    assert best(name, lambda x: x @ slopes, 8, 64, seed=seed) == pytest.approx(-180, abs=1e-9)


def test_coordinate_search_finds_the_deepest_of_many_wells():
    def rastrigin(x):
        z = (x - centre(10)) * np.linspace(1, 2, 10)
        return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)

    assert best("coordinate_search", rastrigin, 10, 800) < 1e-8


def test_coordinate_search_gives_up_soon_on_coupled_variables():
    assert search("coordinate_search", ellipsoid(10, 1e6), 10, 2000, once=True).evaluator.spent < 300


def test_trust_region_sees_through_mild_noise():
    noise = np.random.default_rng(0)
    assert best("trust_region", lambda x: sphere(x) * noise.lognormal(0, 0.01, len(x)), 5, 400) < 1e-8


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("level", [0.0, 7.0, np.nan])
def test_leaves_a_plateau_soon(name, level):
    assert search(name, lambda x: np.full(len(x), level), 5, 1000, once=True).evaluator.spent < 60


@pytest.mark.parametrize("name", NAMES)
def test_ends_on_pure_noise(name):
    noise = np.random.default_rng(0)
    assert search(name, lambda x: noise.normal(size=len(x)), 4, 5000, once=True).evaluator.spent < 800


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("wall", [np.nan, 1e30])
@pytest.mark.parametrize("seed", range(3))
def test_backs_off_from_failures_and_cliffs(name, wall, seed):
    def function(x):
        return np.where((x - centre(4))[:, :2].max(axis=1) > 0.3, wall, sphere(x))

    assert best(name, function, 4, 1200, seed=seed) < 1e-8


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("integer", [[True] * 4, [True, False, True, False]])
def test_finds_the_nearest_integers(name, integer):
    expected = ((np.round(centre(4)) - centre(4))[integer] ** 2).sum()
    assert best(name, sphere, 4, 1500, integer=integer, once=True) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", MODEL_BASED)
def test_a_shape_handed_over_saves_learning_it(name):
    function, matrix = ellipsoid(10, 1e6), stretch(10, 1e6)
    shape = np.linalg.inv(matrix @ matrix.T)
    x = centre(10) + 1e-3
    assert best(name, function, 10, 60, start=(x, 1e-4, shape * 10 / np.trace(shape))) < 1e-8
    assert best(name, function, 10, 60, start=(x, 1e-4, None)) > 1e-8


@pytest.mark.parametrize("name", MODEL_BASED)
def test_learns_the_inverse_hessian(name):
    matrix = stretch(4, 1e4)
    shape = search(name, ellipsoid(4, 1e4), 4, 60).branches[0].current_shape()
    assert np.trace(shape) == pytest.approx(4)
    assert np.linalg.cond(matrix.T @ shape @ matrix) < 1e3


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("step", [1e-9, 0.2])
@pytest.mark.parametrize("x", [np.full(3, 5.0), np.zeros(3)])
def test_recovers_from_a_singular_shape(name, step, x):
    found = best(name, sphere, 3, 1500, start=(x, step, np.ones((3, 3))))
    assert found < 1e-8


def test_quasi_newton_fills_idle_workers_with_line_steps():
    evaluator = Evaluator(Space([(-5, 5)] * 10), 100)
    run = Run(Workflow("uniform quasi_newton restart_anywhere end"), evaluator, 0, workers=4)
    sizes = []
    run.finish(lambda x: sizes.append(len(x)) or sphere(x))
    assert sizes[1:3] == [20, 4]
    assert evaluator.best_value < 1e-8


@pytest.mark.parametrize(
    ("name", "parameter"), [(name, parameter) for name in NAMES for parameter in REGISTER[name].parameters]
)
def test_each_parameter_acts_and_is_safe_at_both_ends(name, parameter):
    def function(x):
        return (np.cosh(x - centre(3)) - 0.2 * np.cos(2 * (x - centre(3))) - 0.8) @ [1.0, 5, 25]

    traces = []
    for value in (parameter.low, parameter.high):
        traces.append(trace := [])
        pinned = REGISTER[name](**{parameter.name: value})
        assert best(pinned, lambda x, trace=trace: trace.extend(x.flat) or function(x), 3, 600) < 1e-8
    assert traces[0] != traces[1]
