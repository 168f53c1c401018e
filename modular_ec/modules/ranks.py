"""Ranking a population, for the operators that favour its best members."""

from modular_ec.compiled import Floats, Integers


def best_first(cost: Floats) -> Integers:
    # A stable sort breaks ties in the same way on every processor.
    return cost.argsort(kind="stable")


def elite_count(share: float, size: int) -> int:
    """How many members the best `share` of a population are: at least two."""
    return min(max(2, round(share * size)), size)


def elite_rows(cost: Floats, share: float) -> Integers:
    return best_first(cost)[: elite_count(share, len(cost))]
