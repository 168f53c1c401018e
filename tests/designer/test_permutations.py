"""`designer.Permutation` as a search space."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest

import designer
from designer import Permutation


def tour(order):
    """Towns on the unit circle: the shortest tour is the regular polygon."""
    towns = np.exp(2j * np.pi * order / len(order))
    return np.abs(towns - np.roll(towns, 1)).sum()


def waits(order):
    """Of jobs on one machine, weighted in two ways."""
    ends = np.cumsum(order % 3 + 1)
    return ends @ (order + 1), ends @ ((order * 5) % 7)


def test_the_shortest_tour_is_found_and_every_point_is_a_new_order():
    seen = []

    def fun(order):
        assert order.dtype == np.int64 and sorted(order) == list(range(12))
        seen.append(tuple(order))
        length, order[:] = tour(order), 0
        return length

    result = designer.minimize(fun, Permutation(12), budget=4000, seed=0)
    assert len(set(seen)) == len(seen) == 4000 and result.history.x.tolist() == list(map(list, seen))
    assert result.x.dtype == np.int64 and result.fun == tour(result.x) == pytest.approx(
        24 * np.sin(np.pi / 12)
    )
    assert result.message == "The budget is spent."


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_a_small_space_is_exhausted_and_its_front_exact(size):
    result = designer.pareto(waits, Permutation(size), n_objectives=2, budget=1000, seed=0)
    values = {waits(np.array(order)) for order in permutations(range(size))}
    front = [a for a in values if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in values)]
    assert result.nfev == math.factorial(size) and "exhausted" in result.message
    assert list(map(tuple, result.fun)) == sorted(front) == list(map(waits, result.x))


def test_nearly_all_of_a_space_is_evaluated_once():
    result = designer.minimize(tour, Permutation(6), budget=715, seed=0)
    assert len(np.unique(result.history.x, axis=0)) == result.nfev == 715


def test_constraints_maximising_failures_and_batches():
    def fun(orders):
        assert orders.dtype == np.int64
        return np.where(orders[:, 0] == 0, np.nan, orders @ np.arange(8))

    options = {"constraints": lambda order: order[-1] - 6, "maximize": True, "vectorized": True}
    result = designer.minimize(fun, Permutation(8), budget=1500, seed=0, **options)
    assert result.x.tolist() == [1, 0, 2, 3, 4, 5, 7, 6] and result.nfail > 0


def test_x0_comes_first_and_samples_are_not_evaluated_again():
    known = [[0, 1, 2, 3], [0, 1, 1, 3], [1, 2, 3, 4], [2.0, 1.0, 0.0, 3.0]]
    samples = known, [-1, -5, -5, 9]
    result = designer.minimize(tour, Permutation(4), budget=99, seed=0, x0=[3, 1, 0, 2], samples=samples)
    assert (result.nfev, result.fun, result.history.x[0].tolist()) == (22, -1, [3, 1, 0, 2])
    assert "2 of 4 rows" in result.message and "place 2 has 1 again" in result.message


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"x0": [1, 2, 3]}, "place 2 has 3, but an order holds each whole number from 0 to 2 once"),
        ({"x0": [0, 0, 1]}, "0 again"),
        ({"x0": [0, 1.5, 2]}, "1.5"),
        ({"x0": [0, np.nan, 2]}, "nan"),
        ({"x0": [0, 1]}, "3 items"),
        ({"samples": ([[1, 2, 3]], [0])}, "no row"),
        ({"integrality": [True] * 3}, "integrality"),
        ({"design": "CMA-ES"}, "Permutation"),
        ({"model": "folder"}, "without a model"),
        ({"bounds": {"order": Permutation(3), "x": (0, 1)}}, "alone"),
        ({"bounds": Permutation(10**12)}, "limit"),
    ],
)
def test_bad_input_is_refused_before_any_evaluation(options, cause):
    with pytest.raises(ValueError, match=cause):
        designer.minimize(pytest.fail, **{"bounds": Permutation(3), "budget": 5} | options)


@pytest.mark.parametrize("size", [0, 2.5, True, [0, 1]])
def test_a_size_must_be_a_count(size):
    with pytest.raises(ValueError, match="number of items"):
        Permutation(size)


def test_there_is_no_design_for_orders():
    with pytest.raises(ValueError, match="without one"):
        designer.design([[0, 1]], [1], Permutation(2), budget=5)


def test_under_noise_the_answer_is_evaluated_again():
    noise = np.random.default_rng(0)
    result = designer.minimize(
        lambda order: tour(order) + noise.normal(0, 0.1), Permutation(7), budget=600, seed=0, noisy=True
    )
    at_answer = result.history.y[-60:][(result.history.x[-60:] == result.x).all(axis=1)]
    assert result.nfev == 600 and len(at_answer) > 1 and result.fun == pytest.approx(at_answer.mean())


def test_asynchronous_workers_never_get_an_order_twice():
    with ThreadPoolExecutor(5) as pool:
        result = designer.minimize(tour, Permutation(9), budget=500, seed=0, workers=pool, asynchronous=True)
    assert len(np.unique(result.history.x, axis=0)) == 500


def test_a_long_order_takes_two_bytes_an_item_and_resumes_exactly(tmp_path):
    options = {"budget": 300, "seed": 0, "checkpoint": tmp_path / "run"}
    designer.minimize(tour, Permutation(500), callback=lambda best: best.nfev >= 100, **options)
    result = designer.minimize(tour, Permutation(500), **options)
    assert result.history.x.nbytes == 300 * 500 * 2
    assert np.array_equal(
        result.history.x, designer.minimize(tour, Permutation(500), budget=300, seed=0).history.x
    )
