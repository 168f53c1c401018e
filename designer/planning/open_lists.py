"""One open list for each heuristic, with running statistics of the values that it stores."""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import INFINITE, Records, record
from designer.planning.heuristics import LISTS
from designer.planning.queues import entry_of, heap_pop, heap_push, key_and_item
from modular_ec.compiled import Floats, Integers, inlined_kernel, ordered_lean_kernel

STATISTICS = ("mean", "maximum", "minimum", "count", "variance")


class OpenLists(NamedTuple):
    """Entries sort by value and then by state, and so first in, first out. `best` is the lowest value yet."""

    heaps: Integers
    totals: Records


def empty_lists(capacity: int) -> OpenLists:
    totals = np.zeros(LISTS, record(integers="size sum maximum best", floats="squares"))
    totals["best"] = INFINITE
    return OpenLists(np.empty((LISTS, capacity), np.int64), totals)


def doubled_lists(lists: OpenLists) -> OpenLists:
    capacity = lists.heaps.shape[1]
    heaps = np.empty((LISTS, 2 * capacity), np.int64)
    heaps[:, :capacity] = lists.heaps
    return OpenLists(heaps, lists.totals)


@ordered_lean_kernel
def insert(lists: OpenLists, k: int, value: int, state: int) -> None:
    totals = lists.totals[k]
    heap_push(lists.heaps[k], totals["size"], entry_of(value, state))
    totals["size"] += 1
    totals["sum"] += value
    totals["squares"] += float(value) ** 2
    totals["maximum"] = max(totals["maximum"], value)
    totals["best"] = min(totals["best"], value)


@inlined_kernel
def remove_first(lists: OpenLists, k: int) -> int:
    totals = lists.totals[k]
    value, state = key_and_item(heap_pop(lists.heaps[k], totals["size"]))
    totals["size"] -= 1
    totals["sum"] -= value
    totals["squares"] -= float(value) ** 2
    # Only a least value ever leaves, so the maximum stands until the list is empty.
    if totals["size"] == 0:
        totals["maximum"] = totals["squares"] = 0
    return state


@ordered_lean_kernel
def write_statistics(lists: OpenLists, statistics: Floats) -> None:
    """(LISTS, STATISTICS), all 0 for an empty list."""
    for k in range(LISTS):
        totals = lists.totals[k]
        size = max(totals["size"], 1)
        mean = totals["sum"] / size
        minimum = key_and_item(lists.heaps[k, 0])[0] if totals["size"] else 0
        variance = max(totals["squares"] / size - mean**2, 0.0)
        row = mean, float(totals["maximum"]), float(minimum), float(totals["size"]), variance
        for column in range(len(row)):
            statistics[k, column] = row[column]
