import numpy as np
import pytest
from scipy import linalg, optimize, stats

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.evaluator import FAILED
from modular_ec.module import REGISTER
from modular_ec.modules.update import vectors
from modular_ec.modules.update.strategies import covariance, search, stopping, surrogate, triangular
from modular_ec.modules.update.strategies.model_optimum import optimum

FULL = ["active_cma", "mirrored_cma", "cma", "lq_cma", "one_plus_one_cma"]
ALL = [*FULL, "sep_cma", "mmes", "lm_ma"]


def new_run(name, dimension, budget, *, boundary="clip", size="size_log", integer=None, workers=1):
    cores = {"lq_cma": f"{size} lq_cma", "one_plus_one_cma": name}
    core = cores.get(name, f"{size} {name} {boundary} replace_all")
    evaluator = Evaluator(Space([(-5, 5)] * dimension, integer), budget)
    return Run(Workflow(f"uniform {core} ipop end"), evaluator, 1, workers=workers)


def reaches_target(run, objective):
    while run.evaluator.best_value > 1e-8 and (batch := run.ask()) is not None:
        assert np.isfinite(batch.points).all()
        run.tell(batch, objective(batch.x))
    return run.evaluator.best_value <= 1e-8


def batches_of(run, objective):
    batches = []
    run.finish(lambda x: batches.append(x.copy()) or objective(x))
    return batches


def sphere(x):
    return ((x - 1.0) ** 2).sum(axis=1)


def hessian(dimension, condition):
    rotation = stats.ortho_group.rvs(dimension, random_state=0)
    return rotation * condition ** np.linspace(0, 1, dimension) @ rotation.T


def quadratic(matrix, centre=1.0):
    return lambda x: ((x - centre) @ matrix * (x - centre)).sum(axis=1)


def started(name, dimension, step=0.1, shape=None):
    """A branch that was handed the middle of the box."""
    branch = new_run(name, dimension, 10_000).branches[0]
    branch.begin(np.full((1, dimension), 0.5), np.zeros(1), step, shape)
    return branch


def test_triangular_routines_agree_with_lapack():
    matrix, lower, vector = hessian(7, 1e4), np.zeros((7, 7)), np.arange(7.0)
    assert triangular.factorise(matrix, lower, 1e-15)
    np.testing.assert_allclose(lower, linalg.cholesky(matrix, lower=True))
    solved = vector.copy()
    triangular.solve(lower, solved)
    triangular.solve_transposed(lower, solved)
    np.testing.assert_allclose(solved, linalg.solve(matrix, vector))
    inverse = np.zeros((7, 7))
    triangular.invert(lower, inverse)
    columns = np.outer(inverse @ vector, [1.0, -2.0, 3.0])
    triangular.solve_columns_transposed(lower, columns)
    np.testing.assert_allclose(columns, np.outer(solved, [1.0, -2.0, 3.0]))
    assert not triangular.factorise(-matrix, lower, 1e-15)
    assert np.isfinite(lower).all()


@pytest.mark.parametrize("count", [1, 9, 10, 1000])
def test_rows_are_sorted_by_cost(count):
    rows, cost = np.arange(count), np.random.default_rng(0).random(count)
    vectors.sort_rows(rows, cost)
    np.testing.assert_array_equal(rows, np.argsort(cost))


def test_weights_are_the_textbook_ones():
    np.testing.assert_allclose(search.log_weights(6)[:3], [0.637043, 0.284570, 0.078387], atol=1e-6)


@pytest.mark.parametrize("dimension", [1, 2, 12])
@pytest.mark.parametrize("name", ALL)
def test_solves_the_sphere(name, dimension):
    assert reaches_target(new_run(name, dimension, 400 * dimension), sphere)


@pytest.mark.parametrize("name", FULL)
def test_solves_a_rotated_ellipsoid_without_restarting(name):
    run = new_run(name, 8, 5000)
    assert reaches_target(run, quadratic(hessian(8, 1e6)))
    assert run.branches[0].ledger.restarts == 0


@pytest.mark.parametrize("name", ["active_cma", "cma", "one_plus_one_cma"])
def test_shape_approaches_the_inverse_hessian(name):
    run, matrix = new_run(name, 5, 5000), hessian(5, 1e6)
    assert reaches_target(run, quadratic(matrix))
    shape = run.branches[0].current_shape()
    spectrum = np.linalg.eigvals(shape @ matrix).real
    assert spectrum.max() / spectrum.min() < 30
    assert np.trace(shape) == pytest.approx(5)


@pytest.mark.parametrize("name", ["active_cma", "sep_cma"])
def test_scales_of_variables_are_learned_fast(name):
    assert reaches_target(new_run(name, 30, 10_000), quadratic(np.diag(np.logspace(0, 6, 30))))


@pytest.mark.parametrize(("name", "condition"), [("mmes", 1e6), ("lm_ma", 1e2)])
def test_paths_find_the_long_axis_of_a_cigar(name, condition):
    axis = np.full(40, 40**-0.5)
    cigar = quadratic(condition * np.eye(40) - (condition - 1) * np.outer(axis, axis))
    assert reaches_target(new_run(name, 40, 15_000), cigar)


@pytest.mark.parametrize("name", ["active_cma", "lq_cma", "one_plus_one_cma", "sep_cma", "mmes"])
def test_finds_an_optimum_with_half_of_its_genes_on_bounds(name):
    assert reaches_target(new_run(name, 8, 2000), lambda x: (5 - x[:, :4]).sum(axis=1) + sphere(x[:, 4:]))


@pytest.mark.parametrize("boundary", ["clip", "redraw", "wrap", "reflect", "halving"])
def test_finds_an_optimum_just_inside_the_box_under_any_repair(boundary):
    assert reaches_target(new_run("active_cma", 5, 3000, boundary=boundary), quadratic(np.eye(5), 4.99))


@pytest.mark.parametrize("name", [*FULL, "sep_cma", "lm_ma"])
def test_integers_keep_moving_after_a_tiny_step_is_handed_over(name):
    run = new_run(name, 6, 3000, integer=[True] * 3 + [False] * 3)
    branch = run.branches[0]
    branch.started = True
    branch.begin(np.full((1, 6), 0.5), np.array([6.0]), 1e-4)
    assert reaches_target(run, sphere)
    assert branch.ledger.restarts == 0


@pytest.mark.parametrize("name", ALL)
def test_survives_failures_and_outliers(name):
    def treacherous(x):
        return np.where(x[:, 0] > 2, np.nan, np.where(x[:, 1] < 0, 1e200, sphere(x)))

    assert reaches_target(new_run(name, 4, 3000), treacherous)


@pytest.mark.parametrize("kind", ["flat", "noise", "failing", "solved"])
@pytest.mark.parametrize("name", ALL)
def test_restarts_once_progress_ends(name, kind):
    random = np.random.default_rng(0)
    objective = {
        "flat": lambda x: np.ones(len(x)),
        "noise": lambda x: random.normal(size=len(x)),
        "failing": lambda x: np.full(len(x), np.nan),
        "solved": sphere,
    }[kind]
    run = new_run(name, 3, 3000)
    assert not reaches_target(run, lambda x: objective(x) + 10)
    assert run.branches[0].ledger.restarts > 0


def test_a_plateau_widens_the_step():
    branch = started("active_cma", 5, step=1e-3)
    for _ in range(8):
        x = branch.ask()
        branch.tell(np.zeros(len(x)), 0)
    assert branch.current_step() > 3e-3


def test_a_trailing_search_ends_only_if_its_step_still_shrinks():
    def ends(shrinkage):
        progress = stopping.new_progress(10, 10)
        costs = [5.0 - 1e-6 * generation for generation in range(60)]
        steps = 1e-4 * shrinkage ** np.arange(60)
        return any(stopping.is_over(progress, c, c, s, 0.0, 1.0) for c, s in zip(costs, steps, strict=True))

    assert ends(0.9)
    assert not ends(1.0)


@pytest.mark.parametrize("name", ALL)
def test_the_unit_and_offset_of_costs_do_not_matter(name):
    def bowl(x):
        return np.sqrt(sphere(x)) + np.abs(x[:, 0])

    plain = batches_of(new_run(name, 4, 60), bowl)
    changed = batches_of(new_run(name, 4, 60), lambda x: 1e-20 * (bowl(x) - 7))
    np.testing.assert_allclose(np.vstack(plain), np.vstack(changed), atol=1e-2)


@pytest.mark.parametrize("name", ["active_cma", "mirrored_cma", "one_plus_one_cma"])
def test_samples_follow_the_step_and_shape_handed_over(name):
    shape = hessian(3, 100)
    shape *= 3 / np.trace(shape)
    branch = started(name, 3, 0.01, shape)
    operator = branch.operators[0]
    state = operator.start(branch)
    moves = (np.vstack([operator.vary(branch, state, branch.x, {}) for _ in range(4000)]) - 0.5) / 0.01
    np.testing.assert_allclose(moves.T @ moves / len(moves), shape, atol=0.12)


@pytest.mark.parametrize("name", ALL)
def test_a_singular_shape_gives_finite_points(name):
    branch = started(name, 4, shape=np.pad(np.full((2, 2), 2.0), (0, 2)))
    for _ in range(200):
        x = branch.ask()
        assert np.isfinite(x).all()
        branch.tell(cost := sphere(x), int(cost.argmin()))


@pytest.mark.parametrize("name", ALL)
def test_every_parameter_is_safe_at_both_ends(name):
    for parameter in REGISTER[name].parameters:
        for value in (parameter.low, parameter.high):
            run = new_run(name, 6, 4000)
            branch = run.branches[0]
            branch.settings[branch.operators[0]][parameter.name] = value
            assert reaches_target(run, lambda x: sphere(x) ** 1.1), (parameter.name, value)


@pytest.mark.parametrize("name", ["active_cma", "lq_cma", "sep_cma", "mmes", "lm_ma"])
def test_large_populations_converge(name):
    assert reaches_target(new_run(name, 3, 40_000, size="size_200"), lambda x: np.sqrt(sphere(x)))


def test_the_model_solves_a_quadratic_soon_after_it_has_enough_points():
    terms = 11 * 12 // 2
    assert reaches_target(new_run("lq_cma", 10, 2 * terms), quadratic(hessian(10, 1e4)))


def test_a_model_without_cross_terms_does_not_stall_the_strategy():
    dimension = surrogate.LARGEST_FULL_MODEL + 2
    spent = {}
    for name in ("lq_cma", "mirrored_cma"):
        run = new_run(name, dimension, 40_000, size="size_2log")
        assert reaches_target(run, quadratic(hessian(dimension, 100)))
        spent[name] = run.evaluator.spent
    assert spent["lq_cma"] < 1.5 * spent["mirrored_cma"]


def test_model_batches_keep_all_workers_busy():
    batches = batches_of(new_run("lq_cma", 6, 400, workers=4), lambda x: np.abs(x).sum(axis=1))
    assert {len(batch) % 4 for batch in batches} == {0}


def test_a_model_that_cannot_rank_gives_way_to_whole_generations():
    random = np.random.default_rng(0)
    sizes = [len(x) for x in batches_of(new_run("lq_cma", 6, 900), lambda x: random.random(len(x)))]
    assert np.median(sizes[-30:]) == max(sizes)


def fitted_model(x, cost):
    gaussian = covariance.new_gaussian(
        started("active_cma", x.shape[1]), is_full=True, is_active=True, is_mirrored=False
    )
    model = surrogate.new_surrogate(x.shape[1], 10)
    surrogate.remember(model, x, cost)
    surrogate.refresh(model, gaussian.search.deviation, gaussian.factor)
    return model, gaussian


def predicted(model, x):
    values = np.empty(len(x))
    surrogate.predict(model, x, values)
    return values


def test_the_models_optimum_is_that_of_the_box_constrained_problem():
    matrix, centre = hessian(4, 10), np.array([1.3, 0.5, 0.4, 0.6])
    x = np.random.default_rng(0).random((30, 4))
    cost = quadratic(matrix, centre)(x)
    cost[:2] = FAILED, 1e50
    root = linalg.cholesky(matrix)
    expected = optimize.lsq_linear(root, root @ centre, (0, 1), method="bvls").x
    found = np.empty(4)
    optimum(fitted_model(x, cost)[0], 100.0, found)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_corrections_between_fits_take_in_new_points():
    x = np.random.default_rng(0).random((123, 10))
    cost = sphere(x)
    cost[120:] = cost.min() - 1.0
    model, gaussian = fitted_model(x[:120], cost[:120])
    surrogate.remember(model, x[120:], cost[120:])
    surrogate.refresh(model, gaussian.search.deviation, gaussian.factor)
    status = model.status[0]
    errors = predicted(model, x[120:]) + status["offset"] - cost[120:]
    assert status["fitted"] == 120
    assert (np.abs(errors) < 0.3 * (sphere(x) - cost)[120:]).all()


def test_agreement_is_kendalls_tau():
    x = np.random.default_rng(0).random((20, 3))
    cost = np.sin(9 * x).sum(axis=1)
    model, _ = fitted_model(x, cost)
    expected = stats.kendalltau(predicted(model, x[5:]), cost[5:]).statistic
    assert surrogate.agreement(model, 15) == pytest.approx(expected)
