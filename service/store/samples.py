"""Samples as they are stored: three arrays in numpy's .npy format, one after another."""

import io
from typing import NamedTuple, Self

import numpy as np

from designer.objective import has_values
from modular_ec.compiled import Floats


class StoredSamples(NamedTuple):
    """Rows (n, d) inside their space, a category as its place; their values; constraint values (n, m)."""

    x: Floats
    y: Floats
    constraints: Floats

    @property
    def constraint_count(self) -> int | None:
        """None if the samples leave it open, as failed evaluations without constraint values do."""
        return self.constraints.shape[1] if self.constraints.size or has_values(self.y).any() else None

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        for array in self:
            np.save(file, array, allow_pickle=False)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        file = io.BytesIO(content)
        return cls(*(np.load(file, allow_pickle=False) for _ in cls._fields))
