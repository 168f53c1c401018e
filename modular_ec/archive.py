"""Parents that selection displaced, which some DE operators draw on."""

import numpy as np

from modular_ec.compiled import Floats, kernel


class Archive:
    """First in, first out. The rows in use are `x[:count]` and `cost[:count]`."""

    def __init__(self, capacity: int, dimension: int) -> None:
        self.x = np.empty((capacity, dimension))
        self.cost = np.empty(capacity)
        self.added = 0

    @property
    def count(self) -> int:
        return min(self.added, len(self.cost))

    def add(self, x: Floats, cost: Floats) -> None:
        if len(self.cost):
            _write_ring(self.x, self.cost, self.added, x, cost)
            self.added += len(cost)


@kernel
def _write_ring(ring_x: Floats, ring_cost: Floats, position: int, x: Floats, cost: Floats) -> None:
    for i in range(len(cost)):
        row = (position + i) % len(ring_cost)
        ring_cost[row] = cost[i]
        for j in range(x.shape[1]):
            ring_x[row, j] = x[i, j]
