"""Cholesky factors that never raise, and cost no library call on the small matrices of a strategy."""

import math

from modular_ec.compiled import Floats, lean_kernel


@lean_kernel
def factorise(matrix: Floats, lower: Floats, least_pivot: float) -> bool:
    """Fill the lower triangle of `lower` from that of `matrix`. Whether every pivot exceeded the least.

    A variable whose pivot does not is made independent of the later ones, so the factor stays finite.
    """
    is_definite = True
    for j in range(len(lower)):
        pivot = matrix[j, j]
        for k in range(j):
            pivot -= lower[j, k] * lower[j, k]
        if pivot > least_pivot:
            lower[j, j] = math.sqrt(pivot)
            inverse = 1.0 / lower[j, j]
        else:
            lower[j, j], inverse, is_definite = math.sqrt(least_pivot), 0.0, False
        for i in range(j + 1, len(lower)):
            total = matrix[i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = total * inverse
    return is_definite


@lean_kernel
def solve(lower: Floats, vector: Floats) -> None:
    """vector ← lower⁻¹ vector. An empty factor stands for the identity, here and below."""
    for i in range(len(lower)):
        total = vector[i]
        for k in range(i):
            total -= lower[i, k] * vector[k]
        vector[i] = total / lower[i, i]


@lean_kernel
def solve_transposed(lower: Floats, vector: Floats) -> None:
    """vector ← lower⁻ᵀ vector."""
    for i in range(len(lower) - 1, -1, -1):
        vector[i] = value = vector[i] / lower[i, i]
        for k in range(i):
            vector[k] -= lower[i, k] * value


@lean_kernel
def multiply(lower: Floats, vector: Floats) -> None:
    """vector ← lower vector."""
    for i in range(len(lower) - 1, -1, -1):
        total = 0.0
        for k in range(i + 1):
            total += lower[i, k] * vector[k]
        vector[i] = total


@lean_kernel
def invert(lower: Floats, inverse: Floats) -> None:
    """Fill the lower triangle of `inverse`."""
    for i in range(len(lower)):
        inverse[i, i] = reciprocal = 1.0 / lower[i, i]
        for j in range(i):
            inverse[i, j] = 0.0
        for k in range(i):
            entry = reciprocal * lower[i, k]
            for j in range(k + 1):
                inverse[i, j] -= entry * inverse[k, j]


@lean_kernel
def solve_columns_transposed(lower: Floats, columns: Floats) -> None:
    """`solve_transposed` for each column. Side by side they fill vector instructions; a short one cannot."""
    for i in range(len(lower) - 1, -1, -1):
        inverse = 1.0 / lower[i, i]
        for column in range(columns.shape[1]):
            columns[i, column] *= inverse
        for k in range(i):
            entry = lower[i, k]
            for column in range(columns.shape[1]):
                columns[k, column] -= entry * columns[i, column]
