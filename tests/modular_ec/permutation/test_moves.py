from itertools import combinations, permutations

import numpy as np
import pytest

from modular_ec.permutation.moves import COUNT, list_orders, make_move, move_groups, shuffled
from modular_ec.randomness import new_stream


def neighbours(size, moves, banded):
    base, order, stream, found = np.arange(size), np.empty(size, int), new_stream(0), []
    for group in move_groups(size, moves, banded=banded):
        for index in range(group[COUNT]):
            first, last = make_move(group, index, base, order, stream)
            assert np.flatnonzero(order != base)[[0, -1]].tolist() == [first, last]
            found.append(tuple(order))
    return found


def by_list_operations(size, moves):
    items, found = list(range(size)), set()
    for i, j in permutations(items, 2):
        rest, swapped = items[:i] + items[i + 1 :], items.copy()
        swapped[i], swapped[j] = j, i
        made = {"insertion": [*rest[:j], i, *rest[j:]], "exchange": swapped}
        if i < j:
            made["reversal"] = items[:i] + items[i : j + 1][::-1] + items[j + 1 :]
        found |= {tuple(made[name]) for name in moves if name in made}
    return found


@pytest.mark.parametrize("banded", [False, True])
@pytest.mark.parametrize("size", [2, 3, 4, 7, 20])
@pytest.mark.parametrize("moves", [["insertion"], ["insertion", "exchange"], ["exchange", "reversal"]])
def test_each_neighbour_is_made_once(size, moves, banded):
    assert sorted(neighbours(size, moves, banded)) == sorted(by_list_operations(size, moves))


def test_the_published_neighbourhood_has_its_published_size():
    assert [move_groups(n, ["insertion", "exchange"])[:, COUNT].sum() for n in (20, 500)] == [532, 373_252]


def test_a_block_move_trades_two_adjacent_stretches_of_at_least_two_items():
    items = list(range(9))
    traded = {
        tuple(items[:i] + items[j:k] + items[i:j] + items[k:])
        for i, j, k in combinations(range(10), 3)
        if min(j - i, k - j) >= 2
    }
    blocks = set(neighbours(9, ["block", "exchange"], True)) - by_list_operations(9, ["exchange"])
    assert len(blocks) == 21
    assert blocks <= traded


@pytest.mark.parametrize("count", [1, 2, 5, 64, 532])
def test_a_shuffle_visits_everything_once(count):
    assert sorted(shuffled(index, count, 123456789) for index in range(count)) == list(range(count))


def test_shuffles_begin_anywhere_and_keep_no_neighbours_together():
    keys = np.random.default_rng(0).integers(2**50, size=4000).tolist()
    first, second = np.array([[shuffled(index, 532, key) for key in keys] for index in (0, 1)])
    assert np.bincount(first * 4 // 532) == pytest.approx([1000] * 4, rel=0.1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1


def test_the_list_of_orders_holds_all():
    orders = np.zeros((120, 5), int)
    list_orders(0, orders[:50])
    list_orders(50, orders[50:])
    assert set(map(tuple, orders)) == set(permutations(range(5)))
