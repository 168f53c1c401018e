"""Small charts as inline SVG."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Floats

LARGE, SMALL = (520, 270), (340, 150)
_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 22, 8, 22
_MOST_TICKS = 5
_LOG_FROM_RATIO = 100
_NARROWEST_SPAN = 1e-13
_LONGEST_LABEL = 10


@dataclass(frozen=True)
class Axis:
    """With `log`, the ends are exponents of ten. With `labels`, the values are indices into them."""

    low: float
    high: float
    log: bool = False
    labels: Sequence[str] = ()

    @classmethod
    def around(cls, values: Floats, *, log: bool | None = None) -> Self:
        """By default on a log scale if the values are positive and span decades."""
        low, high = float(values.min()), float(values.max())
        if log or (log is None and 0 < _LOG_FROM_RATIO * low < high):
            return cls(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1, log=True)
        size, margin = max(abs(low), abs(high)), high / 25 - low / 25
        if margin <= max(_NARROWEST_SPAN * size, sys.float_info.min):
            margin = size / 100 if size / 100 > sys.float_info.min else 1.0
        return cls(max(low - margin, -sys.float_info.max), min(high + margin, sys.float_info.max))

    @classmethod
    def of_choices(cls, labels: Sequence[str]) -> Self:
        return cls(-0.5, len(labels) - 0.5, labels=labels)

    def fractions(self, values: ArrayLike) -> Floats:
        return self._fractions(np.log10(values) if self.log else np.asarray(values, float))

    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's place along the axis, and its label."""
        if self.labels:
            stride = math.ceil(len(self.labels) / (2 * _MOST_TICKS))
            places = np.arange(0.0, len(self.labels), stride)
            labels = [label[:_LONGEST_LABEL] for label in self.labels[::stride]]
        elif self.log:
            places = np.arange(self.high, self.low - 1, -math.ceil((self.high - self.low) / _MOST_TICKS))
            labels = [f"{10.0**place:g}" if abs(place) < 4 else f"1e{place:.0f}" for place in places]
        else:
            least = self.high / _MOST_TICKS - self.low / _MOST_TICKS
            decade = 10.0 ** math.floor(math.log10(least))
            step = next(factor * decade for factor in (1, 2, 5, 10, 20) if factor * decade >= least)
            places = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
            digits = math.ceil(math.log10(max(abs(self.low), abs(self.high)) / step)) + 1
            labels = [f"{place:.{max(digits, 5)}g}" for place in places]
        return list(zip(self._fractions(places).tolist(), labels, strict=True))

    def _fractions(self, places: np.ndarray) -> Floats:
        # Halves keep the differences finite for values near the largest float.
        return (places / 2 - self.low / 2) / (self.high / 2 - self.low / 2)


class Chart:
    """`across` is an axis, or the number of evaluations along the bottom. Marks off the axes are left out."""

    def __init__(self, title: str, across: Axis | int, axis: Axis, size: tuple[int, int] = LARGE) -> None:
        self._title, self._axis = title, axis
        self._across = across if isinstance(across, Axis) else Axis(0, max(across, _MOST_TICKS))
        self.width, self.height = size
        self._marks: list[str] = []

    def dots(self, x: ArrayLike, y: ArrayLike, style: str = "dots") -> Self:
        path = "".join(f"M{left:.1f} {top:.1f}h0" for left, top in self.pixels(x, y))
        self._marks.append(f'<path class="{style}" d="{path}"/>')
        return self

    def steps(self, x: ArrayLike, y: ArrayLike, end: int, style: str = "steps") -> Self:
        """Each value holds until the next, and the last until `end`."""
        if pixels := self.pixels(x, y):
            path = "M{:.1f} {:.1f}".format(*pixels[0]) + "".join(
                f"H{left:.1f}V{top:.1f}" for left, top in pixels[1:]
            )
            self._marks.append(
                f'<path class="{style}" d="{path}H{self._left(self._across.fractions(end).item()):.1f}"/>'
            )
        return self

    def html(self) -> str:
        title = escape(self._title)
        return (
            f'<figure><figcaption>{title}</figcaption><svg viewBox="0 0 {self.width} {self.height}" '
            f'role="img" aria-label="{title}">{self.drawing()}</svg></figure>'
        )

    def drawing(self) -> str:
        grid = []
        for fraction, label in self._axis.ticks():
            top = self._top(fraction)
            squeeze = f' textLength="{_LEFT - 8}" lengthAdjust="spacingAndGlyphs"' * (
                len(label) > _LONGEST_LABEL
            )
            grid.append(
                f'<path class="grid" stroke="#8884" d="M{_LEFT} {top:.1f}H{self.width - _RIGHT}"/>'
                f'<text x="{_LEFT - 6}" y="{top + 4:.1f}" text-anchor="end"{squeeze}>{escape(label)}</text>'
            )
        for fraction, label in self._across.ticks():
            grid.append(
                f'<text x="{self._left(fraction):.1f}" y="{self.height - 5}" '
                f'text-anchor="middle">{label}</text>'
            )
        return "".join(grid + self._marks)

    def pixels(self, x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
        pairs = zip(self._across.fractions(x).tolist(), self._axis.fractions(y).tolist(), strict=True)
        return [
            (self._left(across), self._top(up)) for across, up in pairs if 0 <= up <= 1 and 0 <= across <= 1
        ]

    def _left(self, fraction: float) -> float:
        return _LEFT + fraction * (self.width - _LEFT - _RIGHT)

    def _top(self, fraction: float) -> float:
        return self.height - _BOTTOM - fraction * (self.height - _TOP - _BOTTOM)


def thinned(items: np.ndarray, most: int) -> np.ndarray:
    """Evenly spread, with the first and the last."""
    return items if len(items) <= most else items[np.linspace(0, len(items) - 1, most).round().astype(int)]
