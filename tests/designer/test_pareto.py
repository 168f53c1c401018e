"""Several objectives through `pareto` and `Optimizer`."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import designer
from designer.configuration import Configuration

BOX = [(0, 1)] * 4
FIXTURES = Path(__file__).parent / "fixtures"


def zdt1(x):
    distance = 1 + 9 * x[1:].mean()
    return x[0], distance * (1 - np.sqrt(x[0] / distance))


def pareto(fun=zdt1, bounds=BOX, **options):
    return designer.pareto(fun, bounds, **{"n_objectives": 2, "budget": 300, "seed": 0} | options)


def true_front(costs):
    """By the definition: distinct rows, in the order of the first objective."""
    costs = np.unique(np.asarray(costs)[np.isfinite(costs).all(axis=1)], axis=0)
    return costs[[(costs <= row).all(axis=1).sum() == 1 for row in costs]]


def counted(fun):
    def call(x):
        call.points.append(x)
        return fun(x)

    call.points = []
    return call


def test_the_front_is_found_and_spread_and_x_belongs_to_fun():
    result = pareto(fun := counted(zdt1), budget=6000)
    assert len(fun.points) == result.nfev == 6000 and result.success
    assert result.x.shape == (210, 4) and np.array_equal([zdt1(x) for x in result.x], result.fun)
    assert np.abs(result.fun[:, 1] - (1 - np.sqrt(result.fun[:, 0]))).max() < 0.05
    assert np.linalg.norm(np.diff(result.fun, axis=0), axis=1).max() < 0.06
    assert result.fun[0, 0] < 0.01 and result.fun[-1, 0] > 0.97


def test_all_of_the_front_or_a_part_of_it():
    whole, part = pareto(budget=900, front_size=None), pareto(budget=900, front_size=7)
    assert np.array_equal(whole.fun, true_front(whole.history.y))
    assert len(part.fun) == 7 and set(map(tuple, part.fun)) < set(map(tuple, whole.fun))


@pytest.mark.parametrize("budget", [1, 2, 7, 53])
def test_a_small_budget_is_spent_exactly(budget):
    assert pareto(fun := counted(zdt1), budget=budget).nfev == len(fun.points) == budget


@pytest.mark.parametrize(
    "options",
    [
        {"fun": lambda x: list(zdt1(x))},
        {"fun": lambda x: np.array(zdt1(x))},
        {"fun": lambda x: tuple(np.array([value]) for value in zdt1(x))},
        {"fun": lambda x, own: own.__setitem__(slice(None), zdt1(x)) or own, "args": (np.empty(2),)},
        {"fun": lambda table: np.array([zdt1(x) for x in table]), "vectorized": True},
        {"fun": lambda table: tuple(np.array([zdt1(x) for x in table]).T), "vectorized": True},
        {"time_limit": 1e9, "callback": lambda best: None},
    ],
)
def test_every_way_to_return_the_values_gives_the_same_run(options):
    result, plain = pareto(**options), pareto()
    assert np.array_equal(result.history.y, plain.history.y) and np.array_equal(result.x, plain.x)
    assert result.history.constraints.size == 0


@pytest.mark.parametrize("maximize", [True, [False, True], np.array([True, False])])
def test_maximising_mirrors_the_run(maximize):
    signs = np.where(maximize, -1, 1)
    assert np.array_equal(
        signs * pareto(lambda x: signs * np.array(zdt1(x)), maximize=maximize).fun, pareto().fun
    )


@pytest.mark.parametrize(
    "options",
    [
        {"constraints": lambda x: 0.5 - x[0]},
        {"fun": lambda x: (zdt1(x), 0.5 - x[0])},
        {"fun": lambda x: (zdt1(x), (0.5 - x[0], -1.0))},
        {"fun": lambda table: (np.array([zdt1(x) for x in table]), 0.5 - table[:, 0]), "vectorized": True},
    ],
)
def test_the_front_is_that_of_the_feasible_points(options):
    result = pareto(front_size=None, **options)
    x, y, _ = result.history
    assert (x[:, 0] < 0.5).any() and np.array_equal(result.fun, true_front(y[x[:, 0] >= 0.5]))


def test_without_a_feasible_point_the_least_violation_is_returned():
    result = pareto(constraints=lambda x: 2 - x[0])
    assert not result.success and result.x.shape == (1, 4)
    assert result.maxcv == 2 - result.history.x[:, 0].max() == 2 - result.x[0, 0]


@pytest.mark.parametrize("failure", [(np.nan, -9), (-9, -np.inf), np.nan, ZeroDivisionError()])
def test_a_failure_ranks_last(failure):
    def fun(x):
        if 0.2 < x[0] < 0.5 and isinstance(failure, Exception):
            raise failure
        return failure if 0.2 < x[0] < 0.5 else zdt1(x)

    with np.errstate(all="raise"):
        result = pareto(fun, front_size=None)
    x, y, _ = result.history
    assert result.nfail == ((x[:, 0] > 0.2) & (x[:, 0] < 0.5)).sum() > 0
    assert np.array_equal(result.fun, true_front(y))


def test_without_a_finite_value_the_front_is_empty():
    result = pareto(lambda x: (1.0, np.nan))
    assert (result.x.shape, result.fun.shape, result.success, result.nfail) == ((0, 4), (0, 2), False, 300)
    assert "No finite value" in result.message and "fun" in repr(result)


@pytest.mark.parametrize("returned", [1.0, [1.0], (1, 2, 3), ([1, 2, 3], [0]), (1.0, [0.0]), [[1], [2, 3]]])
def test_the_wrong_number_of_objectives_is_an_error_at_the_first_call(returned):
    with pytest.raises(ValueError, match="must return 2 numbers"):
        pareto(fun := counted(lambda x: returned))
    assert len(fun.points) == 1


def test_a_batch_on_its_side_is_refused():
    with pytest.raises(ValueError, match=r"shape \(\d+, 2\) or a tuple"):
        pareto(lambda table: np.array([zdt1(x) for x in table]).T, vectorized=True)


def test_the_wrong_number_costs_a_checkpoint_nothing(tmp_path):
    path = tmp_path / "run"
    with pytest.raises(ValueError, match="n_objectives is 3"):
        pareto(n_objectives=3, checkpoint=path)
    assert pareto(budget=100, checkpoint=path).nfev == 100
    with pytest.raises(ValueError, match="n_objectives is 2"):
        pareto(lambda x: x, checkpoint=path)
    with pytest.raises(ValueError, match="another value of n_objectives"):
        pareto(n_objectives=3, checkpoint=path)
    result = pareto(fun := counted(zdt1), checkpoint=path)
    assert (len(fun.points), result.nfail) == (200, 0)


def test_a_wrong_number_later_on_is_one_failed_evaluation():
    result = pareto(fun := counted(lambda x: [] if len(fun.points) == 90 else zdt1(x)))
    assert (result.nfev, result.nfail) == (300, 1) and "2 numbers, not 0" in result.message


def test_a_refused_result_leaves_its_trial_pending():
    optimizer = designer.Optimizer(BOX, n_objectives=2, budget=5, seed=0)
    first, second = optimizer.ask(2)
    for wrong in [(1.0,), ([1, 2, 3],), (1.0, 2.0)]:
        with pytest.raises(ValueError, match="2 numbers"):
            optimizer.tell(first, *wrong)
    assert len(optimizer.pending) == 2
    for _ in range(2):
        optimizer.tell(first, (1, 2))
        optimizer.tell(second, None)
    with pytest.raises(designer.ConflictingResultError):
        optimizer.tell(first, (1, 3))
    assert optimizer.result().fun.tolist() == [[1, 2]]


def test_minimize_points_to_pareto():
    with pytest.raises(TypeError, match=r"designer\.pareto"):
        designer.minimize(lambda x: list(zdt1(x)), BOX, budget=9)
    with pytest.raises(ValueError, match=r"designer\.pareto"):
        designer.minimize(sum, BOX, budget=9, samples=pareto().history)
    assert "designer.pareto" in designer.minimize(lambda x: (x[0], 1 + x[1]), BOX, budget=9).message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_objectives": 1}, "designer.minimize"),
        ({"n_objectives": 2.5}, "n_objectives"),
        ({"n_objectives": 10**9}, "limit"),
        ({"maximize": [True]}, "each of the 2"),
        ({"maximize": ["min", "max"]}, "True or False"),
        ({"front_size": 0}, "front_size"),
        ({"samples": (np.zeros((3, 4)), np.zeros(3))}, "2 values for each"),
        ({"samples": (np.zeros((2, 4)), [[1, 2], [1]])}, "regular array"),
        ({"x0": [2, 0, 0, 0]}, "outside"),
        ({"model": Path(designer.__file__).parent / "policies" / "default"}, "model"),
    ],
)
def test_bad_input_is_refused_before_any_evaluation(options, cause):
    with pytest.raises(ValueError, match=cause):
        pareto(fun := counted(zdt1), **options)
    assert not fun.points


def test_what_is_for_one_objective_is_refused():
    for options in ({"noisy": True}, {"design": "CMA-ES"}):
        with pytest.raises(ValueError, match="one objective"):
            designer.Optimizer(BOX, n_objectives=2, budget=9, **options)
    with pytest.raises(ValueError, match="one objective"):
        designer.Optimizer(BOX, n_objectives=2, budget=9).minimize(zdt1, target=0)


def test_samples_are_free_count_in_the_front_and_give_a_head_start():
    earlier, x0 = pareto(budget=2000), [0.1, 0.7, 0.3, 0.9]
    result = pareto(fun := counted(zdt1), budget=60, samples=earlier.history, x0=x0, front_size=None)
    assert len(fun.points) == 60 and fun.points[0].tolist() == x0
    assert np.array_equal(result.fun, true_front(np.vstack([earlier.history.y, result.history.y])))
    assert np.median(result.history.x[:, 1:]) < 0.1


def test_a_small_mixed_space_gives_its_exact_front():
    def fun(p):
        return p["n"] * len(p["kind"]), (p["n"] - 5) ** 2 - len(p["kind"]), p["fixed"]

    kinds = ["a", "bbb", "cc"]
    space = {"n": designer.Integer(0, 6), "kind": designer.Categorical(kinds), "fixed": 2}
    result = pareto(fun, space, n_objectives=3)
    everything = [fun({"n": n, "kind": kind, "fixed": 2}) for n, kind in product(range(7), kinds)]
    assert result.nfev == 21 and "exhausted" in result.message and "dicts" in repr(result)
    assert np.array_equal(result.fun, true_front(everything))
    assert np.array_equal([fun(x) for x in result.x], result.fun)


def test_fixed_variables_need_one_evaluation():
    assert pareto(bounds=[(0.25, 0.25), (0, 0)]).fun.tolist() == [[0.25, 0.5]]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_workers_spend_the_budget_exactly(asynchronous):
    with ThreadPoolExecutor(4) as pool:
        result = pareto(fun := counted(zdt1), workers=pool, asynchronous=asynchronous, front_size=None)
    assert len(fun.points) == 300 and np.array_equal(result.fun, true_front(list(map(zdt1, fun.points))))


@pytest.mark.parametrize("size", [5, None])
def test_progress_is_never_dominated_and_does_not_change_the_result(size):
    watched, unwatched = (designer.Optimizer(BOX, n_objectives=3, budget=1500, seed=0) for _ in range(2))
    told = []
    while trials := watched.ask(50):
        unwatched.ask(50)
        for trial in reversed(trials):
            told.append(np.round([*zdt1(trial.x), 1 - trial.x[1]], 2))  # Rounding makes ties.
            watched.tell(trial, told[-1])
            unwatched.tell(trial, told[-1])
            shown = watched.progress(front_size=size).fun
        front = set(map(tuple, true_front(told)))
        assert set(map(tuple, shown)) <= front and len(shown) == min(size or len(front), len(front))
    assert np.array_equal(watched.result(front_size=size).x, unwatched.result(front_size=size).x)


def test_a_checkpoint_resumes_exactly(tmp_path):
    def fun(x):
        if len(interrupted.points) == 130:
            raise KeyboardInterrupt
        return (np.inf, 0) if x[1] > 0.9 else zdt1(x)

    options = {"budget": 400, "maximize": [False, True], "constraints": lambda x: x[2] - 0.8}
    interrupted = counted(fun)
    assert pareto(interrupted, checkpoint=tmp_path / "run", **options).nfev == 129
    result = pareto(interrupted, checkpoint=tmp_path / "run", **options)
    assert len(interrupted.points) == 401 and "afresh" not in result.message
    assert np.array_equal(result.history.x, pareto(fun, **options).history.x)


@pytest.mark.parametrize("seed", [0, 1])
def test_events_are_strict_json_and_only_ever_appended(seed):
    """With another seed the replay asks for other points, as another release would."""
    first = designer.Optimizer(BOX, n_objectives=2, budget=200, seed=0, samples=([[0] * 4], [[0, np.nan]]))
    for trial in first.ask(60)[5:]:
        first.tell(trial, (-np.inf, 0) if trial.id == 9 else zdt1(trial.x))
    document, store = json.loads(
        json.dumps([first.configuration.to_dict(), [*first.events()]], allow_nan=False)
    )
    second, third = (
        designer.Optimizer.from_configuration(Configuration.from_dict(document | {"seed": seed}))
        for _ in range(2)
    )
    second.replay(store)
    assert [*second.events()][: len(store)] == store and second.is_warm_restart == (seed == 1)
    assert [trial.id for trial in second.pending] == [0, 1, 2, 3, 4]
    assert np.array_equal(second.result().history.y, first.result().history.y)
    for _ in range(2):
        second.minimize(zdt1)
        second.extend(30)
        store += second.events(len(store))
        third.replay(store[third.event_count :])
    assert third.event_count == len(store)
    assert np.array_equal(third.minimize(zdt1).history.x, second.minimize(zdt1).history.x)


def test_a_front_of_format_version_1_still_opens():
    optimizer = designer.Optimizer.load(FIXTURES / "run-v1-orders.jsonl")
    result = optimizer.result()
    assert (result.nfev, result.nfail, [trial.id for trial in optimizer.pending]) == (4, 1, [4])
    assert (result.x.tolist(), result.fun.tolist()) == ([[0, 1, 2, 3], [3, 2, 1, 0]], [[1, 5], [2, 9]])
    assert optimizer.minimize(lambda x: (0.0, 0.0)).nfev == 12


def test_minimize_imports_nothing_of_the_other_searchers():
    script = (
        "import sys, designer; designer.minimize(sum, [(0, 1)], budget=2);"
        "print([name for name in sys.modules if 'multiobjective' in name or '_ec.permutation' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
