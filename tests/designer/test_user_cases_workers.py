"""Ask and tell in any order, workers, crashes and ways to stop."""

import heapq
import itertools
import os
import time
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import designer
from modular_ec import Run

BOX = [(-1, 1)] * 3
CMA = "IPOP-CMA-ES"


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def failing_at(calls, error):
    counter = itertools.count(1)

    def objective(x):
        if next(counter) in calls:
            raise error
        return sphere(x)

    return objective


def test_results_are_matched_by_id_in_any_order():
    optimizer = designer.Optimizer(BOX, budget=100, seed=0)
    trials = optimizer.ask(8)
    for trial in trials[2::-1]:
        optimizer.tell(trial.id, sphere(trial.x))
    trials += optimizer.ask(2)
    assert [trial.id for trial in optimizer.pending] == list(range(3, 10))
    for trial in trials[3:]:
        optimizer.tell(trial, sphere(trial.x))
    assert optimizer.result().history.y.tolist() == [sphere(trial.x) for trial in trials]


@pytest.mark.parametrize("design", [None, "CMA-ES", "lq-CMA-ES", "DE"])
@pytest.mark.parametrize("dimension", [3, 120])
def test_many_workers_never_wait(design, dimension):
    optimizer = designer.Optimizer([(-1, 1)] * dimension, budget=400, seed=0, design=design)
    running, points = optimizer.ask(64), set()
    for told in range(400):
        assert len(running) == min(64, 400 - told)
        trial = running.pop(told * 7 % len(running))
        points.add(trial.x.tobytes())
        optimizer.tell(trial, sphere(trial.x))
        running += optimizer.ask()
    assert len(points) == optimizer.result().nfev == 400


def test_asynchronous_workers_solve_an_ill_conditioned_problem():
    generator = np.random.default_rng(0)
    root = np.linalg.qr(generator.normal(size=(6, 6)))[0] * np.geomspace(1, 100, 6)
    optimizer, running, now = designer.Optimizer([(-1, 1)] * 6, budget=3000, seed=0, design=CMA), [], 0.0
    for _ in range(3000):
        for trial in optimizer.ask(32 - len(running)):
            heapq.heappush(running, (now + generator.lognormal(), trial))
        now, trial = heapq.heappop(running)
        optimizer.tell(trial, np.sum(((trial.x - 0.3) @ root) ** 2))
    assert optimizer.result().fun < 1e-8


def test_lost_results_do_not_stall_the_search_and_late_ones_count():
    optimizer = designer.Optimizer(BOX, budget=1500, seed=0, design=CMA)
    while trials := optimizer.ask(10):
        for trial in trials:
            if trial.id % 50 != 9:
                optimizer.tell(trial, sphere(trial.x))
    result = optimizer.result()
    assert result.fun < 1e-6 and result.nfev == 1470 and "not finished" in result.message
    assert result.explanation.branches[0].evaluations > 100
    late = optimizer.pending[0]
    optimizer.tell(late, -1.0)
    assert late.id == 9 and np.array_equal(optimizer.result().x, late.x)


@pytest.mark.parametrize("outcome", [(1.0,), (None,), (np.inf,), (1.0, [0.5, -1])])
def test_a_repeated_result_changes_nothing_and_another_is_refused(outcome):
    optimizer = designer.Optimizer(BOX, budget=10, seed=0)
    (trial,) = optimizer.ask()
    optimizer.tell(trial, *outcome)
    optimizer.tell(trial, *outcome)
    with pytest.raises(designer.ConflictingResultError):
        optimizer.tell(trial, 2.0)
    assert optimizer.result().nfev == 1


@pytest.mark.parametrize(
    "arguments", [(2, 1.0), (-1, 1.0), ("1", 1.0), (1, "1.0"), (1, [1, 2]), (1, 1.0, [0.0])]
)
def test_a_bad_tell_leaves_the_trial_waiting(arguments):
    optimizer = designer.Optimizer(BOX, budget=10, seed=0)
    optimizer.tell(optimizer.ask(2)[0], 1.0)
    with pytest.raises((ValueError, TypeError)):
        optimizer.tell(*arguments)
    assert [trial.id for trial in optimizer.pending] == [1]


def test_processes_threads_and_batches_give_one_result():
    centre, options = 0.3, {"bounds": BOX, "budget": 120, "seed": 0}

    def closure(x):
        return ((x - centre) ** 2).sum(axis=-1)

    expected = designer.minimize(closure, concurrency=2, vectorized=True, **options).history.x
    assert np.array_equal(designer.minimize(closure, workers=2, **options).history.x, expected)
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(designer.minimize(closure, workers=pool, **options).history.x, expected)
        assert designer.minimize(closure, workers=pool, asynchronous=True, **options).nfev == 120


def test_a_worker_process_that_dies_fails_one_evaluation():
    def fragile(x):
        return os._exit(1) if x[0] == 0.5 else x[0]

    result = designer.minimize(fragile, BOX, x0=[0.5, 0, 0], budget=30, seed=0, workers=2)
    assert result.nfev == 30 and result.nfail == np.count_nonzero(result.history.x[:, 0] == 0.5) == 1


def test_an_executor_that_breaks_ends_the_run_with_its_results():
    class Breaking(ThreadPoolExecutor):
        submitted = itertools.count()

        def submit(self, *arguments):
            if next(self.submitted) >= 20:
                raise BrokenExecutor("gone")
            return super().submit(*arguments)

    with Breaking(1) as pool:
        result = designer.minimize(sphere, BOX, budget=100, seed=0, workers=pool)
    assert result.nfev == 20 and "gone" in result.message


def test_ctrl_c_keeps_the_run_and_it_can_go_on():
    optimizer, objective = designer.Optimizer(BOX, budget=200, seed=0), failing_at({90}, KeyboardInterrupt)
    result = optimizer.minimize(objective)
    assert result.nfev == 89 and result.fun == result.history.y.min() and "Interrupted" in result.message
    unbroken = designer.minimize(sphere, BOX, budget=200, seed=0)
    assert np.array_equal(optimizer.minimize(objective).history.x, unbroken.history.x)


@pytest.mark.parametrize("method", ["ask", "tell"])
def test_ctrl_c_in_the_middle_of_the_search_spoils_nothing(method, monkeypatch, tmp_path):
    unbroken = designer.minimize(sphere, BOX, budget=200, seed=0, design=CMA)
    original, calls = getattr(Run, method), itertools.count()

    def interrupted(*arguments):
        returned = original(*arguments)
        if next(calls) == 5:
            raise KeyboardInterrupt
        return returned

    monkeypatch.setattr(Run, method, interrupted)
    optimizer = designer.Optimizer(BOX, budget=200, seed=0, design=CMA)
    optimizer.save(tmp_path / "run", keep_updated=True)
    assert "Interrupted" in optimizer.minimize(sphere).message
    assert np.array_equal(optimizer.minimize(sphere).history.x, unbroken.history.x)
    assert designer.Optimizer.load(tmp_path / "run").result().message == unbroken.message


def test_an_exception_is_a_failed_evaluation():
    result = designer.minimize(failing_at({1, 90}, RuntimeError("diverged")), BOX, budget=200, seed=0)
    assert (result.nfev, result.nfail) == (200, 2) and "diverged" in result.message


def test_a_simulator_that_breaks_for_good_ends_the_run():
    result = designer.minimize(failing_at(range(90, 9999), OSError("no licence")), BOX, budget=5000, seed=0)
    assert result.success and result.nfev == 189 and "no licence" in result.message


@pytest.mark.parametrize(("error", "most_calls"), [(NameError, 1), (RuntimeError, 10)])
def test_a_bug_surfaces_at_once_with_its_traceback(error, most_calls):
    calls = []

    def buggy(x):
        calls.append(x)
        raise error("typo")

    with pytest.raises(error, match="typo") as caught:
        designer.minimize(buggy, BOX, budget=1000)
    assert len(calls) == most_calls and caught.traceback[-1].name == "buggy"


@pytest.mark.parametrize("returned", [None, "1", [1.0, 2.0], 1j])
def test_an_objective_that_returns_no_number_is_refused(returned):
    with pytest.raises(TypeError, match="must return one number"):
        designer.minimize(lambda x: returned, BOX, budget=100)


@pytest.mark.parametrize("stop", [lambda: True, lambda: next(iter(()))])
def test_a_callback_sees_progress_and_can_stop(stop):
    seen = []
    result = designer.minimize(
        sphere,
        BOX,
        budget=1000,
        seed=0,
        callback=lambda best: seen.append(best.fun) or (best.nfev >= 90 and stop()),
    )
    assert 90 <= result.nfev < 400 and "callback" in result.message
    assert seen == sorted(seen, reverse=True) and seen[-1] == result.fun


def test_a_target_stops_at_the_first_feasible_point_that_reaches_it():
    result = designer.minimize(
        sphere, BOX, budget=1000, seed=0, target=0.1, constraints=lambda x: x[0] - 0.05
    )
    _, y, constraints = result.history
    assert np.flatnonzero((y <= 0.1) & (constraints[:, 0] <= 0)).tolist() == [result.nfev - 1]
    assert "target" in result.message


def test_a_time_limit_stops_the_run(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "monotonic", lambda: len(calls) / 64)
    result = designer.minimize(lambda x: calls.append(x) or sphere(x), BOX, budget=1000, time_limit=1)
    assert result.nfev == 64 and "time limit" in result.message
