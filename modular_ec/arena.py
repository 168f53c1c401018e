"""What the branches of one run have in common."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.archive import Archive
from modular_ec.compiled import Floats
from modular_ec.evaluator import Evaluator
from modular_ec.randomness import Stream, uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_REMEMBERED_OPTIMA = 64


class Sample(NamedTuple):
    """Unit points that were evaluated before the run, and their costs."""

    x: Floats
    cost: Floats


class Arena:
    """`leader` is the branch that found the best point (None if it came from elsewhere)."""

    def __init__(self, evaluator: Evaluator, stream: Stream, sample: Sample | None, workers: int) -> None:
        self.evaluator = evaluator
        self.stream = stream
        self.workers = workers
        self.dimension = evaluator.space.dimension
        self.grid = evaluator.space.grid
        self.sample = sample or Sample(np.empty((0, self.dimension)), np.empty(0))
        self.archive = Archive(0, self.dimension)
        self.branches: list[Branch] = []
        self.leader: Branch | None = None
        self.optima: deque[Floats] = deque(maxlen=_REMEMBERED_OPTIMA)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.evaluator.spent / self.evaluator.budget

    def uniform_points(self, count: int) -> Floats:
        return uniforms(self.stream, count, self.dimension)
