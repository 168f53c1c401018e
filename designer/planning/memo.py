"""Heuristic values kept from one search to the next, for training and benchmarks that repeat their tasks."""

from typing import NamedTuple

import numpy as np

from designer.planning.arrays import INFINITE, Indices
from designer.planning.heuristics import ADD, LISTS, Heuristics, evaluate
from designer.planning.states import digest_of
from modular_ec.compiled import Integers, inlined_kernel


class Memo(NamedTuple):
    """A slot has a 64-bit digest of a task and a state, and the four values. New states displace old."""

    digests: Integers
    values: Indices


def empty_memo(slots: int) -> Memo:
    """`slots` is a power of two, or 0. A slot takes 24 bytes."""
    return Memo(np.zeros(slots, np.int64), np.empty((slots, LISTS), np.uint32))


@inlined_kernel
def recall_or_evaluate(
    memo: Memo, task: int, words: Integers, heuristics: Heuristics, state: Indices
) -> bool:
    """Like `evaluate`. `task` is the task's hash, and `words` the packed state."""
    digest = digest_of(words, task) | 1
    slot, has_slots = (digest >> 1) & (len(memo.digests) - 1), len(memo.digests) > 0
    if has_slots and memo.digests[slot] == digest:
        for k in range(LISTS):
            heuristics.values[k] = memo.values[slot, k] if heuristics.in_use[k] else INFINITE
        return True
    if not evaluate(heuristics, state):
        return False
    # A search with one heuristic lacks the other values, and cg or cea alone would not see add's dead ends.
    is_complete = heuristics.values[ADD] != INFINITE
    for is_used in heuristics.in_use:
        is_complete &= is_used
    if has_slots and is_complete:
        memo.digests[slot] = digest
        for k in range(LISTS):
            memo.values[slot, k] = heuristics.values[k]
    return True
