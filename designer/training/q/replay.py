"""The latest transitions, for off-policy learners."""

import numpy as np
import torch
from torch import Tensor

from designer.training.checkpoint import Arrays


class Replay:
    """Named columns of any shapes, with one row a transition. Floats are kept in single precision."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self._columns: Arrays = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **columns: np.ndarray) -> None:
        count = len(next(iter(columns.values())))
        rows = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for name, values in columns.items():
            if name not in self._columns:
                kind = np.float32 if values.dtype.kind == "f" else values.dtype
                self._columns[name] = np.empty((self.capacity, *values.shape[1:]), kind)
            self._columns[name][rows] = values[-self.capacity :]
        self.added += count

    def sample(self, generator: np.random.Generator, count: int) -> dict[str, Tensor]:
        rows = generator.integers(len(self), size=count)
        return {name: torch.from_numpy(values[rows]) for name, values in self._columns.items()}
