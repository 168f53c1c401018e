"""A function to minimise over a box, with a budget."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Problem:
    """`function` maps a C-ordered float array (n, d) to (n,). `bounds` is (d, 2): a low and a high per row.

    `optimum` is the lowest value in the box and `solution` a point that has it; None where unknown.
    """

    name: str
    function: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    bounds: NDArray[np.float64]
    budget: int
    optimum: float | None = None
    solution: NDArray[np.float64] | None = None

    @property
    def dimension(self) -> int:
        return len(self.bounds)

    def __call__(self, points: ArrayLike) -> NDArray[np.float64]:
        batch = np.ascontiguousarray(points, dtype=np.float64)
        if batch.ndim != 2 or batch.shape[1] != len(self.bounds):
            raise ValueError(f"{self.name} takes points of shape (n, {self.dimension}), not {batch.shape}")
        return self.function(batch)
