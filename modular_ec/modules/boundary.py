"""Boundary control: how a gene that left the unit box comes back."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.module_types import Boundary
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_CLIP, _REDRAW, _WRAP, _REFLECT, _HALVE = range(5)


class GeneRepair(Boundary):
    source = "Kadavy et al. 2023"
    method: ClassVar[int]

    def repair(self, branch: Branch, x: Floats, settings: Settings) -> None:
        _repair(branch.arena.stream, x, branch.x, self.method)


class Clip(GeneRepair):
    """Move the gene onto the bound."""

    name = "clip"
    method = _CLIP


class Redraw(GeneRepair):
    """Draw the gene again, uniformly."""

    name = "redraw"
    method = _REDRAW


class Wrap(GeneRepair):
    """Bring the gene in from the opposite bound, as if the box were periodic."""

    name = "wrap"
    method = _WRAP


class Reflect(GeneRepair):
    """Mirror the gene in the bounds until it is inside."""

    name = "reflect"
    method = _REFLECT


class Halving(GeneRepair):
    """Put the gene midway between its parent's and the bound that it crossed."""

    name = "halving"
    method = _HALVE


@kernel
def _repair(stream: Stream, x: Floats, parents: Floats, method: int) -> None:
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            gene = x[i, j]
            if 0.0 <= gene <= 1.0:
                continue
            bound = 1.0 if gene > 1.0 else 0.0
            if method == _CLIP:
                x[i, j] = bound
            elif method == _REDRAW:
                x[i, j] = uniform(stream)
            elif method == _WRAP:
                x[i, j] = gene - np.floor(gene)
            elif method == _REFLECT:
                x[i, j] = abs(gene - 2.0 * np.floor(0.5 * gene + 0.5))
            else:
                # An evolution strategy may have fewer parents than offspring.
                x[i, j] = 0.5 * (bound + parents[i % len(parents), j])
