"""Boundary control: how a gene that left the unit box comes back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from modular_ec.compiled import Floats, kernel
from modular_ec.module_types import Boundary
from modular_ec.parameters import Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch


class Clip(Boundary):
    """Move the gene onto the bound."""

    name = "clip"
    source = "Kadavy et al. 2023"

    def repair(self, branch: Branch, x: Floats, settings: Settings) -> None:
        _clip(x)


@kernel
def _clip(x: Floats) -> None:
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            x[i, j] = min(max(x[i, j], 0.0), 1.0)
