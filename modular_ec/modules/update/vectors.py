"""Arithmetic for kernels that makes no array, and calls BLAS only where that is worth the call."""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel, lean_kernel


@lean_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@kernel
def multiply_matrices(first: Floats, second: Floats, product: Floats) -> None:
    """For lean kernels, which cannot call `np.dot`: it returns an array."""
    np.dot(first, second, product)


@lean_kernel
def sort_rows(rows: Integers, cost: Floats) -> None:
    """Put the rows in the order of their costs, in place (Shell 1959); quickest if they nearly are."""
    gap = 1
    while 9 * gap < len(rows):
        gap = 3 * gap + 1
    while gap:
        for end in range(gap, len(rows)):
            row, place = rows[end], end
            while place >= gap and cost[rows[place - gap]] > cost[row]:
                rows[place] = rows[place - gap]
                place -= gap
            rows[place] = row
        gap //= 3
