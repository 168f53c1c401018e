"""Selection: who survives a generation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from modular_ec.compiled import Floats
from modular_ec.module_types import Replacement

if TYPE_CHECKING:
    from modular_ec.branch import Branch


class ReplaceAll(Replacement):
    """The offspring replace their parents."""

    name = "replace_all"
    source = "Kennedy and Eberhart 1995; Schwefel 1977"

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        branch.x, branch.cost = x, cost
