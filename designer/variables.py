"""The kinds of variable in a named search space, and the space of orders."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any


@dataclass(frozen=True)
class Real:
    """A number from `low` to `high`. With `log`, each factor of ten gets the same attention."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included."""

    low: float
    high: float


@dataclass(frozen=True, init=False)
class Categorical:
    """One of several choices, which have no order."""

    choices: tuple[Any, ...]

    def __init__(self, choices: Iterable[Any]) -> None:
        if isinstance(choices, str):
            raise ValueError(f"Categorical takes a list of choices, not the string {choices!r}")
        # A set's order changes from process to process, and a seed would then not repeat a run.
        ordered = sorted(choices, key=repr) if isinstance(choices, set | frozenset) else choices
        object.__setattr__(self, "choices", tuple(ordered))
        if not self.choices:
            raise ValueError("Categorical needs at least one choice")
        if len({repr(choice) for choice in self.choices}) < len(self.choices):
            raise ValueError(f"Categorical has a choice twice: {self.choices!r:.200}")

    def index(self, value: Any) -> int | None:
        """The place of the choice that equals `value`; of several (1 and True), the one of the same type."""
        equal = [index for index, choice in enumerate(self.choices) if choice is value or choice == value]
        return min(equal, key=lambda index: type(self.choices[index]) is not type(value), default=None)


Variable = Real | Integer | Categorical


@dataclass(frozen=True)
class Permutation:
    """A whole search space: the orders of `size` items. A point is an integer array of 0 … size − 1."""

    size: int

    def __post_init__(self) -> None:
        if isinstance(self.size, bool) or not isinstance(self.size, Integral) or self.size < 1:
            raise ValueError(f"Permutation takes the number of items, at least 1, not {self.size!r:.100}")
