"""The modules and parameters that a model knows, by name, so that it outlives additions to the catalogue."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Self

import numpy as np

from modular_ec import Choice, Range, catalogue
from modular_ec.compiled import Flags, Floats
from modular_ec.module import REGISTER, Module, Role
from modular_ec.module_types import Operator

UNKNOWN = 0
"""The token that opens a workflow, pads a batch, and stands for a module that the model never saw."""

RANGE_SLOTS = 12
OPTION_SLOTS = 6
_REMEMBERED_DIMENSIONS = 32


class Vocabulary:
    """`entries[name]` lists the module's role, members, `Range` names and the options of its `Choice`.

    A module's token is its place in `entries`, counted from 1. A parameter's slot is its place in its list.
    """

    def __init__(self, entries: Mapping[str, Mapping]) -> None:
        self.entries = entries
        self.names = ["", *entries]
        self._tokens = {name: token for token, name in enumerate(self.names)}
        self.mask = cache(self._mask)
        self.microseconds = lru_cache(_REMEMBERED_DIMENSIONS)(self._microseconds)

    @classmethod
    def of_catalogue(cls) -> Self:
        return cls({module.name: _entry(module) for module in catalogue.modules()})

    def __len__(self) -> int:
        return len(self.names)

    def token(self, module: Module) -> int:
        return self._tokens.get(module.name, UNKNOWN)

    def _mask(self, allowed: frozenset[Role]) -> Flags:
        return np.array([name in REGISTER and REGISTER[name].role in allowed for name in self.names])

    def _microseconds(self, dimension: int) -> Floats:
        modules = (REGISTER[name]() if name in REGISTER else None for name in self.names)
        return np.array(
            [each.microseconds(dimension) if isinstance(each, Operator) else 0 for each in modules]
        )


def _entry(module: type[Module]) -> dict:
    ranges = [each.name for each in module.parameters if isinstance(each, Range)]
    choice = next((each for each in module.parameters if isinstance(each, Choice)), None)
    # The default comes first. Where it is None, that option leaves the choice to the module.
    options = [] if choice is None else list(dict.fromkeys([choice.default, *choice.options]))
    return {
        "role": module.role.value,
        "members": [member.name for member in module.members],
        "ranges": ranges[:RANGE_SLOTS],
        "choice": None if choice is None else choice.name,
        "options": options[:OPTION_SLOTS],
    }
