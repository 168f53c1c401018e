"""Awkward objective values, the budget, and what the library leaves behind."""

import math
import random
import threading
import warnings

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import designer

BOX = [(-1, 1)] * 3
CMA = "IPOP-CMA-ES"


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def is_finite(design):
    return len(design.features) > 10 and np.isfinite(list(design.features.values())).all()


@pytest.mark.parametrize("failure", [math.nan, math.inf, -math.inf])
def test_failed_values_rank_last_and_are_counted(failure):
    result = designer.minimize(lambda x: failure if x[0] < 0 else sphere(x), BOX, budget=600, seed=0)
    assert result.success and result.fun < 0.01 and is_finite(result.design)
    assert result.nfail == np.count_nonzero(result.history.x[:, 0] < 0) > 0


@pytest.mark.parametrize("options", [{}, {"noisy": True}, {"constraints": lambda x: x[0]}])
def test_no_best_is_invented_when_every_value_fails(options):
    result = designer.minimize(lambda x: math.nan, BOX, budget=100, seed=0, **options)
    assert not result.success and result.x is None and math.isnan(result.fun)
    assert result.nfev == result.nfail == 100 and "No finite value" in result.message


@pytest.mark.parametrize("worst", [math.inf, 1e300, 1.7e308])
@pytest.mark.parametrize("options", [{}, {"noisy": True}, {"constraints": lambda x: x[0] - 0.3}])
def test_huge_values_raise_no_floating_point_error(worst, options):
    def walled(x):
        return worst if math.hypot(*x) > 1 else math.dist(x, [0.3] * 3) ** 2

    with np.errstate(all="raise"), warnings.catch_warnings(action="error"):
        result = designer.minimize(walled, BOX, budget=600, seed=0, **options)
        plan = designer.design(result.history.x[:50], result.history.y[:50], BOX, budget=100)
    assert result.fun < 0.01 and is_finite(result.design) and is_finite(plan)


@pytest.mark.parametrize("vectorized", [False, True])
def test_user_code_runs_under_the_users_error_state(vectorized):
    states = set()

    def watch(x):
        states.add(np.geterr()["divide"])
        return np.sum(x, axis=-1)

    with np.errstate(divide="raise"):
        options = {"constraints": watch, "callback": lambda best: watch(best.x), "vectorized": vectorized}
        designer.minimize(watch, BOX, budget=100, seed=0, **options)
        assert np.geterr()["divide"] == "raise"
    assert states == {"raise"}


def test_the_level_and_unit_of_the_objective_do_not_matter():
    results = [
        designer.minimize(lambda x, a, b: a * sphere(x) + b, BOX, args=change, budget=1000, seed=0)
        for change in [(1, 0), (1, 1e6), (1e-15, 0), (1e12, 0)]
    ]
    assert len({each.design.workflow for each in results}) == 1
    assert all(np.abs(each.x - 0.3).max() < 1e-2 for each in results)


def test_a_flat_objective_is_reported_and_explored_to_the_end():
    result = designer.minimize(lambda x: 7, BOX, budget=500, seed=0)
    assert (result.fun, result.nfev) == (7, 500) and "budget is spent" in result.message
    assert "flat" in " ".join(result.design.notes)
    assert np.ptp(result.history.x[100:], axis=0).min() > 0.3


def test_plateaus_do_not_end_a_run():
    result = designer.minimize(lambda x: math.floor(4 * sphere(x)), BOX, budget=500, seed=0)
    assert (result.fun, result.nfev) == (0, 500)


@pytest.mark.parametrize("maximize", [False, True])
def test_under_noise_the_answer_is_clearly_better_than_the_luckiest_draw(maximize):
    sign, answers, luckiest = -1 if maximize else 1, [], []
    for seed in range(6):
        noise = iter(np.random.default_rng(seed).normal(0, 0.1, 2000))
        options = {"noisy": True, "design": CMA, "maximize": maximize, "args": (noise,)}
        result = designer.minimize(
            lambda x, noise: sign * (sphere(x) + next(noise)), BOX, budget=2000, seed=seed, **options
        )
        assert result.nfev == 2000 and sign * result.best_observed.fun == (sign * result.history.y).min()
        assert abs(sign * result.fun - sphere(result.x)) < 0.15
        answers.append(sphere(result.x))
        luckiest.append(sphere(result.best_observed.x))
    assert np.mean(answers) < min(np.mean(luckiest) / 4, 0.004)


@pytest.mark.parametrize("budget", [1, 9, 10, 35, 700])
def test_a_noisy_run_on_mixed_variables_spends_its_budget_exactly(budget):
    generator = np.random.default_rng(0)
    space = {"a": (-1, 1), "n": designer.Integer(0, 3), "c": designer.Categorical(["x", "y", "z"])}
    result = designer.minimize(
        lambda p: p["a"] ** 2 + p["n"] + generator.normal(0, 0.1), space, budget=budget, seed=0, noisy=True
    )
    assert result.nfev == budget and result.success


def test_the_answer_is_the_best_point_seen_even_in_the_sample():
    log = []
    result = designer.minimize(lambda x: log.append(float(x @ x)) or log[-1], BOX, budget=300, seed=0)
    assert result.fun == min(log) == result.x @ result.x == 0
    assert result.history.y.tolist() == log


@pytest.mark.parametrize("budget", [1, 7, 53, 1001])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_the_budget_is_exact(budget, concurrency):
    calls = []
    result = designer.minimize(
        lambda x: calls.append(x) or sphere(x), BOX, budget=budget, seed=0, concurrency=concurrency
    )
    assert len(calls) == result.nfev == budget
    assert (result.design is None) == ("no optimiser was designed" in result.message)
    assert budget > 1 or result.design is None


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_may_keep_and_change_its_argument(vectorized):
    kept = []

    def clean(x):
        return ((x - 0.3) ** 2).sum(axis=-1)

    def vandal(x):
        value = clean(x)
        kept.append(x)
        for each in kept[-3:]:
            each[:] = np.nan
        return value

    options = {"budget": 300, "seed": 0, "vectorized": vectorized}
    expected = designer.minimize(clean, BOX, **options)
    result = designer.minimize(vandal, BOX, callback=lambda best: best.x.fill(9), **options)
    assert np.array_equal(result.history.x, expected.history.x) and np.array_equal(result.x, expected.x)
    assert all(np.isnan(each).all() for each in kept)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_leaves_no_trace(workers, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def traces():
        legacy = np.random.get_state()  # noqa: NPY002
        return set(threading.enumerate()), random.getstate(), legacy[1].tobytes(), legacy[2:]

    before = traces()
    with warnings.catch_warnings(action="error"):
        designer.minimize(lambda x: (x @ x, [0.5 - x[0]]), BOX, budget=150, workers=workers)
    for thread in set(threading.enumerate()) - before[0]:
        if thread.name == "QueueFeederThread":  # loky tells it to end, but does not wait for that.
            thread.join(timeout=60)
    assert traces() == before and capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["workers", "concurrency"])
def test_an_absurd_number_of_workers_is_refused(option):
    with pytest.raises(ValueError, match=f"{option} is 1,000,000,000,000.* limit of 10,000"):
        designer.minimize(sum, BOX, budget=10, **{option: 10**12})
    with pytest.raises(ValueError, match="limit of 10,000"):
        designer.Optimizer(BOX, budget=10, workers=10**12)


def test_a_result_is_short_enough_to_read():
    result = designer.minimize(lambda p: p["a"] ** 2, {"a": (-1, 2), "slack": (0, 1)}, budget=1000, seed=0)
    assert len(repr(result).splitlines()) < 15 and "slack" in repr(result)
    assert len(repr(result.design)) < 120
    branches = result.explanation.branches
    assert result.explanation.opening + sum(each.evaluations for each in branches) == 1000


def test_an_array_in_args_is_one_argument():
    result = designer.minimize(
        lambda x, c: (x - c) @ (x - c), BOX, args=np.full(3, 0.2), budget=600, seed=0, design=CMA
    )
    assert result.x == pytest.approx(0.2, abs=0.01)


def test_the_objective_keeps_the_users_blas_threads():
    def thread_counts():
        return {library.num_threads for library in blas.lib_controllers}

    blas, seen = ThreadpoolController().select(user_api="blas"), set()
    with blas.limit(limits=2):
        designer.minimize(lambda x: seen.update(thread_counts()) or x @ x, [(-1, 2)] * 20, budget=200, seed=0)
        assert seen == thread_counts() == {2}
