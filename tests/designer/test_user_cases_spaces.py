"""Bounds, integers, categories and names, and the input that is refused."""

import json
import math
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import Bounds

import designer
from designer import Categorical, Integer, Real

BOX = [(-1, 1)] * 3
CMA = "IPOP-CMA-ES"


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def test_a_fixed_variable_is_exact_and_changes_nothing_else():
    fixed = designer.minimize(lambda x: sphere(x[::2]), [(-1, 1), (2.5, 2.5), (-1, 1)], budget=300, seed=0)
    free = designer.minimize(sphere, BOX[:2], budget=300, seed=0)
    assert (fixed.history.x[:, 1] == 2.5).all()
    assert np.array_equal(fixed.history.x[:, ::2], free.history.x) and fixed.design == free.design


@pytest.mark.parametrize("options", [{}, {"noisy": True}, {"constraints": lambda x: -1.0}])
def test_all_variables_fixed_take_one_evaluation(options):
    result = designer.minimize(sphere, [(1, 1), (2, 2)], budget=50, **options)
    assert result.nfev == 1 and result.x.tolist() == [1, 2] and "exhausted" in result.message


@pytest.mark.parametrize("concurrency", [1, 4])
def test_one_variable_is_optimised(concurrency):
    result = designer.minimize(sphere, [(0, 0.5)], budget=200, seed=0, concurrency=concurrency)
    assert abs(result.x[0] - 0.3) < 1e-3


@pytest.mark.parametrize("design", [None, CMA, "L-SHADE", "PSO"])
def test_user_code_is_never_called_outside_the_bounds(design):
    box, seen = np.array([(0.1, 0.7), (-1e-9, 3e-9), (1e6, 1e6 + 0.3)]), []

    def slope(x):
        seen.append(x)
        return float(((x - box[:, 0]) / np.ptp(box, axis=1)).sum())

    result = designer.minimize(
        slope, Bounds(*box.T), budget=500, seed=0, design=design, constraints=lambda x: slope(x) - 2
    )
    assert (np.array(seen) >= box[:, 0]).all() and (np.array(seen) <= box[:, 1]).all()
    assert result.fun < 1e-3


def test_integers_keep_their_bounds_and_are_sampled_equally():
    space = {"n": Integer(0.5, 3.5), "a": Real(-1, 1), "b": (-1, 1)}
    trials = designer.Optimizer(space, budget=3000, seed=0).ask(900)
    counts = Counter(json.dumps(trial.x["n"]) for trial in trials)
    assert set(counts) == {"1", "2", "3"} and min(counts.values()) > 250


def test_integers_do_not_freeze_beside_continuous_variables():
    optimum = np.array([17, -23, 4, 0.25, -0.5])
    result = designer.minimize(
        lambda x: (x - optimum) ** 2 @ [1e-2, 1, 1e-3, 1e3, 1],
        [(-50, 50)] * 5,
        integrality=[1, 1, 1, 0, 0],
        budget=3000,
        seed=0,
        design=CMA,
    )
    assert result.x == pytest.approx(optimum, abs=1e-3)


def test_a_logarithmic_variable_gives_each_decade_its_share():
    trials = designer.Optimizer({"rate": Real(1e-8, 1, log=True)}, budget=1000, seed=0).ask(400)
    assert 150 < sum(trial.x["rate"] < 1e-4 for trial in trials) < 250


def test_the_best_category_is_found():
    costs = {"rk4": 2, "bdf": 0, "euler": 5}
    space = {"solver": Categorical(costs), "a": (-1, 1), "b": (-1, 1), "label": "fixed"}
    result = designer.minimize(
        lambda p: costs[p["solver"]] + sphere(np.array([p["a"], p["b"]])), space, budget=600, seed=0
    )
    assert (result.x["solver"], result.x["label"]) == ("bdf", "fixed") and result.fun < 0.01


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_categories_does_not_matter(seed):
    generator = np.random.default_rng(seed)
    space = {name: Categorical(generator.permutation(20).tolist()) for name in "uv"} | {"a": (-1, 1)}
    result = designer.minimize(
        lambda p: p["u"] + p["v"] + (p["a"] - 0.3) ** 2, space, budget=500, seed=seed, design=CMA
    )
    assert (result.x["u"], result.x["v"]) == (0, 0)


@pytest.mark.parametrize("design", [None, CMA, "DE"])
@pytest.mark.parametrize("concurrency", [1, 5])
def test_no_point_is_paid_for_twice(design, concurrency):
    calls = []
    options = {"integrality": [1, 1], "budget": 100, "seed": 0, "design": design, "concurrency": concurrency}
    result = designer.minimize(lambda x: calls.append(tuple(x)) or sphere(x), [(0, 3)] * 2, **options)
    assert len(calls) == len(set(calls)) == result.nfev == 16 and "exhausted" in result.message
    assert designer.minimize(sphere, [(0, 3)] * 2, noisy=True, **options).nfev == 100


def test_a_collapsed_population_starts_again_instead_of_repeating_itself():
    result = designer.minimize(sphere, [(-1, 1)], budget=20_000, seed=0, design="DE")
    assert result.nfev == 20_000 and result.nit < 2000 and result.explanation.branches[0].restarts > 0


def test_very_many_variables_get_cheap_searchers():
    result = designer.minimize(sphere, [(-1, 1)] * 300, budget=3000, seed=0)
    assert result.fun < 1e-6 and not {"lq_cma", "trust_region"} & set(result.design.workflow.names)


def test_x0_is_evaluated_first_and_exactly():
    x0 = {"rate": 0.0123456789, "n": 7, "kind": None}
    space = {"rate": Real(1e-5, 1, log=True), "n": Integer(1, 9), "kind": Categorical(["a", None, (1, 2)])}
    assert designer.Optimizer(space, budget=50, x0=x0).ask()[0].x == x0


def test_a_vectorised_objective_gets_named_columns():
    space = {"a": (-1, 1), "n": Integer(0, 5), "kind": Categorical(["x", "y"])}
    result = designer.minimize(
        lambda p: -(p["a"] ** 2) - (p["n"] - 2) ** 2 + (p["kind"] == "y"),
        space,
        budget=500,
        seed=0,
        design=CMA,
        vectorized=True,
        maximize=True,
    )
    assert (result.x["n"], result.x["kind"]) == (2, "y") and result.fun == pytest.approx(1, abs=1e-3)
    again = designer.minimize(lambda p: -9.0, space, budget=5, samples=result.history, maximize=True)
    assert again.x == result.x


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bounds": [(0, 1), (0, math.inf)]}, "variable 1 must be finite"),
        ({"bounds": [(3, 1)]}, "variable 0 are inverted"),
        ({"bounds": [(math.nan, 1)]}, "variable 0 must be finite"),
        ({"bounds": [(0, None)]}, "variable 0 must be finite"),
        ({"bounds": []}, "empty"),
        ({"bounds": {}}, "empty"),
        ({"bounds": None}, "pair"),
        ({"bounds": [[0, 0, 0], [1, 1, 1]]}, "pair"),
        ({"bounds": {"rate": Real(0, 1, log=True)}}, "'rate' must be above 0"),
        ({"bounds": {"n": Integer(0.2, 0.8)}}, "'n' hold no integer"),
        ({"bounds": {"kind": ["a", "b"]}}, "'kind' must be"),
        ({"integrality": [True]}, "flag"),
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"budget": math.inf}, "budget"),
        ({"seed": -1}, "seed"),
        ({"x0": [0, 0]}, "x0 has shape"),
        ({"x0": [0, 0, 2]}, "x0 is outside"),
        ({"samples": (np.zeros((4, 2)), np.zeros(4))}, "3 variables"),
        ({"samples": (np.zeros((4, 3)), np.zeros(5))}, "y has shape"),
        ({"samples": (np.full((4, 3), 9), np.zeros(4))}, "no row"),
        ({"design": "no such"}, "unknown preset"),
        ({"design": 3}, "design must be"),
        ({"constraints": {"type": "less", "fun": sum}}, "ineq"),
        ({"constraints": 3}, "a constraint must be"),
        ({"workers": 0}, "workers"),
        ({"workers": map}, "workers"),
        ({"workers": 2, "vectorized": True}, "workers must be 1"),
        ({"target": math.nan}, "target"),
        ({"time_limit": "1h"}, "time_limit"),
        ({"model": "no-such-folder"}, "not a model folder"),
    ],
)
def test_bad_input_is_refused_before_any_evaluation(changes, cause):
    calls = []
    with pytest.raises(ValueError, match=cause):
        designer.minimize(calls.append, **({"bounds": BOX, "budget": 10} | changes))
    assert not calls


@pytest.mark.parametrize("choices", [[], "abc", [1, 1]])
def test_bad_choices_are_refused(choices):
    with pytest.raises(ValueError, match="Categorical"):
        Categorical(choices)
