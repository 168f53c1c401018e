"""A flow shop's schedule as one SVG image."""

import colorsys
import re
from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from designer.permutation.problems import FlowShop
from designer.report.charts import Axis

_WIDTH, _RIGHT, _TOP, _BOTTOM = 1200, 30, 40, 30
_ROW, _BAR = 26, 20
_LETTER_WIDTH, _LONGEST_NAME = 7, 24
_HUE_STEP = 0.618  # The golden ratio keeps successive colours far apart.
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def gantt_svg(
    shop: FlowShop, order: ArrayLike, jobs: Sequence[str] | None = None, machines: Sequence[str] | None = None
) -> str:
    """A row for each machine and a colour for each job. Without names, both are numbered from 0."""
    ends, places = shop.end_times(order), np.asarray(order, int)
    times = shop.times[places]
    jobs = _labels(jobs, shop.size, "jobs", "")
    machines = _labels(machines, times.shape[1], "machines", "machine ")
    left = _LETTER_WIDTH * (max(map(len, machines)) + 2)
    span, bottom = _WIDTH - _RIGHT - left, _TOP + _ROW * len(machines)
    axis = Axis(0, ends[-1, -1] or 1)

    title = f"Makespan {ends[-1, -1]:.10g}, flowtime {ends[:, -1].sum():.10g}"
    marks = [f'<text x="{left}" y="22" font-size="14" font-weight="600">{title}</text>']
    for fraction, label in axis.ticks():
        x = left + span * fraction
        marks.append(
            f'<path d="M{x:.1f} {_TOP}V{bottom}" stroke="#d5d9e0"/>'
            f'<text x="{x:.1f}" y="{bottom + 16}" text-anchor="middle">{label}</text>'
        )
    for row, machine in enumerate(machines):
        top = _TOP + _ROW * row + (_ROW - _BAR) // 2
        baseline = top + _BAR - 6
        marks.append(f'<text x="{left - 8}" y="{baseline}" text-anchor="end">{escape(machine)}</text>')
        for place in np.flatnonzero(times[:, row]).tolist():
            end, name = ends[place, row], jobs[places[place]]
            start = end - times[place, row]
            x, width = left + span * start / axis.high, span * (end - start) / axis.high
            marks.append(
                f'<rect x="{x:.2f}" y="{top}" width="{width:.2f}" height="{_BAR}" fill="{_colour(place)}">'
                f"<title>{escape(name)} on {escape(machine)}: {start:.10g} to {end:.10g}</title></rect>"
            )
            if width >= _LETTER_WIDTH * len(name):
                marks.append(
                    f'<text x="{x + width / 2:.1f}" y="{baseline}" text-anchor="middle" '
                    f'pointer-events="none">{escape(name)}</text>'
                )
    height = bottom + _BOTTOM
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" '
        f'role="img" aria-label="{title}" fill="#1b2230" font-size="11" font-family="system-ui, sans-serif">'
        f'<path d="M0 0H{_WIDTH}V{height}H0z" fill="#fff"/>{"".join(marks)}</svg>\n'
    )


def _labels(names: Sequence[str] | None, count: int, what: str, prefix: str) -> list[str]:
    if names is None:
        return [f"{prefix}{index}" for index in range(count)]
    if len(names) != count:
        raise ValueError(f"there are {count} {what}, and {len(names)} names for them")
    return [_NOT_IN_XML.sub(" ", str(name))[:_LONGEST_NAME] for name in names]


def _colour(place: int) -> str:
    shares = colorsys.hls_to_rgb(place * _HUE_STEP % 1, 0.74, 0.65)
    return "#" + "".join(f"{round(255 * share):02x}" for share in shares)
