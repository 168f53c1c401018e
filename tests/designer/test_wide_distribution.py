import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from designer.problems import synthetic
from designer.problems.classes import HELD_OUT_CLASSES, scatter
from designer.problems.formulas import curves
from designer.problems.landscape import RECIPE_HEADER, evaluate
from designer.problems.wide import Distribution
from designer.problems.wide import objective as layout
from designer.problems.wide.distribution import AWKWARD_TRAITS, FAMILIES


@pytest.fixture(scope="module")
def problems():
    return [Distribution().draw("train", index) for index in range(3000)]


def draws(count, *traits, family="single", **settings):
    """Problems in 2 to 6 variables with exactly these awkward traits."""
    chosen = {name: float(name in (*traits, family)) for name in AWKWARD_TRAITS + FAMILIES}
    defaults = {"clean": float(not traits), "published": 0.0, "dimension_bands": ((2, 6, 1.0),)}
    distribution = Distribution(**(chosen | defaults | settings))
    return [distribution.draw("train", index) for index in range(count)]


def sample(problem, count=200, shrink=1.0):
    far = scatter(np.random.default_rng(0), problem.bounds, count)
    points = np.clip(problem.solution + (far - problem.solution) * shrink, *problem.bounds.T)
    return np.where(problem.integer, np.rint(points), points)


def true_gaps(problem, points):
    """The problem without noise, distortion and bias."""
    response = np.zeros_like(problem.model.response)
    response[layout.TERRACE] = problem.model.response[layout.TERRACE]
    return replace(problem, model=problem.model._replace(response=response)).start(0)(points)[0]


def check_optimum(problem):
    solution = problem.solution
    assert np.all((problem.bounds[:, 0] <= solution) & (solution <= problem.bounds[:, 1]))
    assert np.all(solution[problem.integer] % 1 == 0)
    objective = problem.start(0)
    values, _ = objective(solution[None])
    assert np.isfinite(values[0])
    assert 0 <= objective.best_gap < 1e-11

    points = np.vstack([sample(problem, 20), sample(problem, 20, np.logspace(0, -9, 20)[:, None])])
    values, violations = objective(points)
    assert objective.best_gap >= 0
    # The objective cuts off rounding errors below 0, so look at its parts too.
    offsets = (points - solution) * problem.model.axes[layout.UNIT]
    centre = problem.model.recipe[RECIPE_HEADER:][: problem.dimension]
    assert evaluate(problem.model.recipe, centre + offsets).min() > -1e-11
    assert (offsets * problem.model.axes[layout.SLOPE]).min() >= 0
    assert (violations is not None) == problem.constrained
    assert not np.isinf(values).any()
    assert "failures" in problem.traits or not np.isnan(values).any()


def test_the_solution_is_feasible_and_unbeaten(problems):
    for problem in problems:
        check_optimum(problem)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_solution_is_feasible_and_unbeaten_under_all_traits_at_once(family):
    for problem in draws(100, *AWKWARD_TRAITS, family=family, dimension_bands=((1, 30, 1.0),)):
        check_optimum(problem)


def test_the_defaults_give_the_intended_mix(problems):
    dimensions = np.array([problem.dimension for problem in problems])
    budgets = np.array([problem.budget for problem in problems])
    assert dimensions.min() == 1
    assert 90 < dimensions.max() <= 100
    assert np.histogram(dimensions, [1, 13, 25, 101])[0] / 3000 == pytest.approx([0.8, 0.14, 0.06], abs=0.025)
    assert np.all((20 * dimensions <= budgets) & (budgets <= np.minimum(5000 * dimensions, 30_000)))
    assert 3500 < budgets.mean() < 5000

    counts = Counter(trait for problem in problems for trait in problem.traits)
    intended = {"unrotated": 0.25, "block-rotated": 0.1, "irregular": 0.15, "published": 0.08}
    intended |= dict.fromkeys(["integer", "constraints", "workers"], 0.07)
    assert {trait: counts[trait] / 3000 for trait in intended} == pytest.approx(intended, abs=0.025)
    assert np.mean([set(each.traits).isdisjoint(AWKWARD_TRAITS) for each in problems]) == pytest.approx(
        0.5, 0.06
    )
    assert sum(problem.noisy for problem in problems) / counts["noise"] == pytest.approx(0.5, abs=0.1)
    assert all((2 <= each.workers <= 64) == ("workers" in each.traits) for each in problems)
    assert {each.family for each in problems}.isdisjoint(each.name for each in HELD_OUT_CLASSES)


def test_a_draw_depends_on_seed_split_and_index_alone():
    def solution(seed, split, index):
        return tuple(Distribution(seed=seed).draw(split, index).solution)

    keys = [
        (seed, split, index)
        for seed in (0, 1)
        for split in ("train", "validation", "test")
        for index in (0, 1)
    ]
    solutions = [solution(*key) for key in keys]
    assert len(set(solutions)) == len(keys)
    assert [solution(*key) for key in reversed(keys)] == solutions[::-1]


def test_published_draws_are_the_instances_of_their_own_split():
    distribution = Distribution(clean=1.0, published=1.0, calibration=0.0, chained=0.0, low_effective=0.0)
    used = {}
    for split, source in [("train", "train"), ("validation", "train"), ("test", "test")]:
        instances = {instance.name: instance for instance in synthetic.split(source)}
        for index in range(300):
            problem = distribution.draw(split, index)
            name = problem.name.partition("=")[2]
            assert used.setdefault(name, split) == split
            points = sample(problem, 3)
            np.testing.assert_allclose(problem.start(0)(points)[0], instances[name].build()(points))


def test_published_draws_keep_to_the_dimension_bands():
    assert {each.dimension for each in draws(20, published=1.0, dimension_bands=((2, 2, 1.0),))} == {2}


def test_best_gap_is_the_lowest_true_gap_of_the_usable_points():
    for problem in draws(40, "noise", "distortion", "constraints", "failures"):
        objective, points = problem.start(0), sample(problem, 30)
        assert objective.best_gap == math.inf
        violations = np.concatenate([objective(batch)[1] for batch in np.split(points, 3)])
        gaps = true_gaps(problem, points)
        assert objective.best_gap == gaps[(violations == 0) & ~np.isnan(gaps)].min(initial=math.inf)


def test_noise_follows_the_seed_and_has_the_drawn_size():
    for problem in draws(20, "noise"):
        points = np.repeat(sample(problem, 1), 2000, axis=0)
        first, again, other = (problem.start(seed)(points)[0] for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)
        relative, absolute = problem.model.response[[layout.RELATIVE_NOISE, layout.ABSOLUTE_NOISE]]
        assert first.std() == pytest.approx(relative * true_gaps(problem, points)[0] + absolute, rel=0.1)


def test_a_distortion_changes_the_values_and_keeps_their_order():
    for problem in draws(30, "distortion", "constraints"):
        points = sample(problem)
        values, gaps = problem.start(0)(points)[0], true_gaps(problem, points)
        assert not np.allclose(values, gaps)
        assert spearmanr(values, gaps).statistic > 0.999


def test_plateaus_hide_small_steps():
    def share_of_ties(problem):
        points = sample(problem, 20)
        before, after = true_gaps(problem, points), true_gaps(problem, points + 1e-9 * np.eye(2)[0])
        return np.mean(before == after)

    flat, smooth = (draws(40, *traits, dimension_bands=((2, 2, 1.0),)) for traits in (["plateaus"], []))
    assert np.mean([share_of_ties(each) for each in flat]) > 0.6
    assert np.mean([share_of_ties(each) for each in smooth]) < 0.15


def test_failures_and_cliffs_cover_part_of_the_box():
    failing = [np.isnan(true_gaps(each, sample(each))).mean() for each in draws(60, "failures")]
    assert 0.2 < np.mean(failing) < 0.45
    assert max(failing) < 0.9
    high = [
        (true_gaps(each, sample(each)) >= each.model.regions[0, layout.STRENGTH]).mean()
        for each in draws(60, "cliffs")
    ]
    assert 0.2 < np.mean(high) < 0.45


def test_a_table_is_flat_within_its_cells_and_rough_between_them():
    for problem in draws(20, "table"):
        points, objective = sample(problem), problem.start(0)
        assert np.array_equal(objective(points)[0], objective(points + 1e-12)[0])
        roughness = objective(points)[0] - problem.model.response[layout.BIAS] - true_gaps(problem, points)
        assert 0.1 < np.std(roughness) / problem.model.response[layout.ROUGHNESS] < 0.45


def test_a_wall_raises_a_band_and_nothing_beyond_it():
    wall = np.array([[layout.WALL, 0.0, 2.0, 100.0, 1.0]])
    gaps = [layout.gap_and_violation(1.0, wall, np.array([u]))[0] for u in (1.9, 2.1, 2.7, 2.9)]
    assert gaps == [1.0, 101.0, 101.0, 1.0]


def test_constraints_leave_room_and_often_hold_the_optimum_back():
    held_back = []
    for problem in draws(60, "constraints"):
        points = sample(problem, 5000, shrink=1e-4)
        feasible = problem.start(0)(points)[1] == 0
        gaps = true_gaps(problem, points)
        assert feasible.any()
        assert gaps[feasible].min() >= 0
        held_back.append(gaps.min() < 0)
    assert np.mean(held_back) > 0.4


def test_the_bounds_trait_puts_the_solution_on_or_near_a_bound():
    margins = np.array([5 - abs(problem.solution).max() for problem in draws(60, "bounds")])
    assert margins.max() <= 0.3
    assert 0.5 < np.mean(margins == 0) < 0.9


def test_an_unrotated_rastrigin_is_separable_and_a_rotated_one_is_not():
    for unrotated in (0.0, 1.0):
        problems = draws(200, unrotated=unrotated, block_rotated=0.0)
        problem = next(each for each in problems if each.family == "irregular-rastrigin")
        a, b = sample(problem, 2)
        first = np.arange(problem.dimension) == 0
        gaps = true_gaps(problem, np.array([a, b, np.where(first, a, b), np.where(first, b, a)]))
        assert math.isclose(gaps[:2].sum(), gaps[2:].sum()) == bool(unrotated)


def test_a_low_effective_problem_ignores_most_variables():
    settings = {"unrotated": 1.0, "block_rotated": 0.0, "dimension_bands": ((12, 12, 1.0),)}
    for problem in draws(20, family="low_effective", **settings):
        assert 1 <= np.sum(true_gaps(problem, problem.solution + 0.37 * np.eye(12)) > 1e-11) <= 4


@pytest.mark.parametrize(
    ("shape", "parameters", "curve"),
    [
        (curves.EXPONENTIALS, [1, 0, 2], lambda t: 7 * np.exp(-3 * t) + 2),
        (curves.SIGMOIDS, [1, 0, -1, 2, 3], lambda t: 7 / (1 + np.exp(-9 * (t - 0.4))) + 2 * t + 3),
        (curves.SINUSOIDS, [1, -3, 2], lambda t: 7 * np.sin(2 * np.pi * (1.2 * t + 0.2))),
    ],
)
def test_calibration_curves_match_their_closed_forms(shape, parameters, curve):
    prediction = np.empty(curves.data_count(len(parameters)))
    curves.predict(shape, np.array(parameters, dtype=float), prediction)
    np.testing.assert_allclose(prediction, curve(np.linspace(0, 1, len(prediction))), atol=1e-12)


def test_settings_survive_json():
    distribution = Distribution(
        seed=3, dimension_bands=((2, 4, 1.0),), budget_per_dimension=(30, 40), noise=0.9
    )
    assert Distribution.from_json(distribution.to_json()) == distribution


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Distribution(noise=1.5), "noise must be between 0 and 1"),
        (lambda: Distribution(dimension_bands=((0, 4, 1.0),)), "dimension_bands"),
        (lambda: Distribution(budget_per_dimension=(50, 20)), "budget_per_dimension"),
        (lambda: Distribution(budget_cap=0), "budget_cap"),
        (lambda: Distribution(unrotated=0.9, block_rotated=0.2), "more than 1"),
        (lambda: Distribution(**dict.fromkeys(FAMILIES, 0.0)), "one of single"),
        (lambda: Distribution(**dict.fromkeys(AWKWARD_TRAITS, 0.0)), "unless clean is 1"),
        (lambda: Distribution.from_json('{"version": 2}'), "version 1, not 2"),
        (lambda: Distribution.from_json('{"version": 1, "nois": 0}'), "no setting nois"),
        (lambda: Distribution().draw("held-out", 0), "not 'held-out'"),
        (lambda: Distribution().draw("train", -1), "at least 0"),
        (lambda: draws(1)[0].start(0)(np.zeros((1, 7))), r"not \(1, 7\)"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
