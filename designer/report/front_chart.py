"""A front as one SVG image, which carries its own colours: it can be a file, or part of any page."""

import math
from collections.abc import Sequence
from html import escape
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from designer.report.charts import Axis, Chart, thinned
from modular_ec.compiled import Floats

_MOST_POINTS, _MOST_OTHERS = 500, 1500
_MOST_OBJECTIVES_IN_PAIRS, _MOST_TITLES_IN_A_ROW = 4, 6
_WIDTH = 1020
_PANELS_IN_A_ROW = 3
_LONE_PANEL, _PANEL = (740, 420), (306, 270)
_TITLE_ROOM, _GAP = 14, 22
_AXIS_TOP, _AXIS_BOTTOM, _AXIS_MARGIN, _AXIS_SPACING = 34, 390, 70, 80
_LONGEST_NAME = 28
_PALETTE = np.array([[37, 99, 235], [13, 165, 150], [234, 150, 16]])


def front_svg(
    values: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    maximize: bool | Sequence[bool] = False,
    others: ArrayLike | None = None,
) -> str:
    """`values` is (points, objectives). Rows that are not finite are left out.

    Two to four objectives get a scatter plot of each pair, with `others`, such as all evaluations, in grey.
    More get parallel coordinates. A point keeps its colour throughout, and shows its values under the mouse.
    """
    table = np.asarray(values, float)
    if table.ndim != 2 or table.shape[1] < 2 or (names is not None and len(names) != table.shape[1]):
        raise ValueError(f"a front needs two or more columns, and a name for each, not shape {table.shape}")
    objectives, front = table.shape[1], _finite_rows(table)
    front = thinned(front[front[:, 0].argsort(kind="stable")], _MOST_POINTS)
    names = names or default_names(objectives)
    labels = [
        escape(name[:_LONGEST_NAME]) + (" (max)" if is_maximised else " (min)")
        for name, is_maximised in zip(names, np.broadcast_to(maximize, objectives), strict=True)
    ]
    with np.errstate(all="ignore"):
        axes = [Axis.around(column, log=False) if len(column) else Axis(0, 1) for column in front.T]
        if objectives > _MOST_OBJECTIVES_IN_PAIRS:
            width, height, drawing = _parallel_coordinates(front, labels, axes)
        else:
            rest = _finite_rows(np.empty((0, objectives)) if others is None else np.asarray(others, float))
            width, height, drawing = _pairs(front, labels, axes, thinned(rest, _MOST_OTHERS))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="front" viewBox="0 0 {width} {height}" '
        f'width="{width}" role="img" aria-label="The non-dominated points" fill="#737d8f" font-size="11" '
        f'font-family="system-ui, sans-serif">{drawing}</svg>'
    )


def default_names(objectives: int) -> list[str]:
    return [f"objective {number}" for number in range(1, objectives + 1)]


def _pairs(front: Floats, labels: list[str], axes: list[Axis], others: Floats) -> tuple[int, int, str]:
    pairs = list(combinations(range(len(axes)), 2))
    width, height = size = _LONE_PANEL if len(pairs) == 1 else _PANEL
    cell_width, cell_height = width + _TITLE_ROOM + _GAP, height + _GAP
    panels = []
    for place, (across, up) in enumerate(pairs):
        chart = Chart("", axes[across], axes[up], size)
        faint = "".join(f"M{x:.0f} {y:.0f}h0" for x, y in chart.pixels(others[:, across], others[:, up]))
        points = "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}">{_tooltip(point)}</circle>'
            for (x, y), colour, point in zip(
                chart.pixels(front[:, across], front[:, up]), _colours(len(front)), front, strict=True
            )
        )
        row, column = divmod(place, _PANELS_IN_A_ROW)
        panels.append(
            f'<g transform="translate({column * cell_width + _TITLE_ROOM} {row * cell_height})">'
            f'{chart.drawing()}<path class="others" stroke="#8885" stroke-width="3" stroke-linecap="round" '
            f'd="{faint}"/>{points}{_title(labels[across], width / 2 + 23, height + 14)}'
            f'<g transform="rotate(-90)">{_title(labels[up], 7 - height / 2, 2)}</g></g>'
        )
    rows = math.ceil(len(pairs) / _PANELS_IN_A_ROW)
    return min(len(pairs), _PANELS_IN_A_ROW) * cell_width, rows * cell_height, "".join(panels)


def _parallel_coordinates(front: Floats, labels: list[str], axes: list[Axis]) -> tuple[int, int, str]:
    width = max(_WIDTH, _AXIS_SPACING * len(axes))
    lefts, length = np.linspace(_AXIS_MARGIN, width - _AXIS_MARGIN, len(axes)), _AXIS_BOTTOM - _AXIS_TOP
    tops = _AXIS_BOTTOM - length * np.array(
        [axis.fractions(c) for axis, c in zip(axes, front.T, strict=True)]
    )
    marks = []
    for heights, colour, point in zip(tops.T, _colours(len(front)), front, strict=True):
        corners = " ".join(f"{left:.0f},{top:.1f}" for left, top in zip(lefts, heights, strict=True))
        marks.append(
            f'<polyline points="{corners}" fill="none" stroke="{colour}" opacity="0.45">'
            f"{_tooltip(point)}</polyline>"
        )
    for place, (left, label, axis) in enumerate(zip(lefts, labels, axes, strict=True)):
        marks.append(
            f'<line x1="{left:.0f}" x2="{left:.0f}" y1="{_AXIS_TOP}" y2="{_AXIS_BOTTOM}" stroke="#888"/>'
        )
        # Titles take turns above and below, which gives each the room of two.
        is_below = place % 2 and len(axes) > _MOST_TITLES_IN_A_ROW
        marks.append(_title(label, left, _AXIS_BOTTOM + 22 if is_below else _AXIS_TOP - 14))
        marks += (
            f'<text class="halo" x="{left - 5:.0f}" y="{_AXIS_BOTTOM - length * fraction + 4:.0f}" '
            f'text-anchor="end">{tick}</text>'
            for fraction, tick in axis.ticks()
        )
    return width, _AXIS_BOTTOM + _AXIS_TOP, "".join(marks)


def _finite_rows(table: Floats) -> Floats:
    return table[np.isfinite(table).all(axis=1)]


def _colours(count: int) -> list[str]:
    places, stops = np.linspace(0, 1, count), np.linspace(0, 1, len(_PALETTE))
    channels = np.array([np.interp(places, stops, channel) for channel in _PALETTE.T]).astype(int)
    return [f"#{red:02x}{green:02x}{blue:02x}" for red, green, blue in channels.T]


def _tooltip(point: Floats) -> str:
    return f"<title>{', '.join(f'{value:.6g}' for value in point)}</title>"


def _title(label: str, x: float, y: float) -> str:
    return (
        f'<text class="title" x="{x:.0f}" y="{y:.0f}" text-anchor="middle" font-weight="600">{label}</text>'
    )
