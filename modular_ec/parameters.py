"""The parameters that a controllable module declares."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

Settings = Mapping[str, Any]
"""Values by parameter name: a float for a `Range`, an option or None for a `Choice`."""


@dataclass(frozen=True)
class Range:
    name: str
    low: float
    high: float
    default: float

    def check(self, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, Real) or not self.low <= value <= self.high:  # type: ignore[operator]
            raise ValueError(f"{self.name} must be a number from {self.low} to {self.high}, not {value!r}")
        return float(value)


@dataclass(frozen=True)
class Choice:
    """Unordered options. A default of None leaves the module to draw one each generation."""

    name: str
    options: tuple[str, ...]
    default: str | None = None

    def check(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.options:
            raise ValueError(f"{self.name} must be one of {', '.join(self.options)}, not {value!r}")
        return value


Parameter = Range | Choice
