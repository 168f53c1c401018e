"""The sections of a report on several objectives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from designer.report import courses, markup
from designer.report.charts import SMALL, Axis, Chart
from designer.report.front_chart import default_names, front_svg
from modular_ec.compiled import Flags, Floats
from modular_ec.multiobjective.indicators import hypervolume
from modular_ec.multiobjective.pareto import Archive

_MOST_VARIABLES_SHOWN = 12
_MOST_OBJECTIVES_FOR_VOLUME = 3
_VOLUME_STEPS = 60
_REFERENCE = 1.1


def front_sections(result: OptimizeResult, names: Sequence[str] | None) -> dict[str, str]:
    y, signs = result.history.y, np.where(result.maximize, -1.0, 1.0)
    names = names or default_names(len(signs))
    feasible = courses.are_feasible(result.history)
    volume = _volume(signs * y, feasible, signs * result.fun)
    bests = (
        _best_so_far(name, column, feasible, sign)
        for name, column, sign in zip(names, y.T, signs, strict=True)
    )
    # In a projection the others would lie among the front, and only hide it.
    others = y[feasible] if len(signs) == 2 else None
    legend = "Colours follow the first objective, and a point shows its values under the mouse."
    legend += " Grey dots are other feasible evaluations." * (others is not None)
    chart = front_svg(result.fun, names, maximize=result.maximize, others=others)
    charts = [*volume, *(bests if feasible.any() else []), *courses.troubles(result.history, SMALL)]
    return {
        "Front": chart + markup.note(legend) if result.success else "",
        "Points": _points(result, names) if len(result.fun) else "",
        "Convergence": markup.small_grid(charts, len(charts)),
    }


def _points(result: OptimizeResult, names: Sequence[str]) -> str:
    points = [_cells(x) for x in result.x]
    header = list(points[0])[:_MOST_VARIABLES_SHOWN]
    rows = (
        [index, *values, *(point[name] for name in header)]
        for index, (values, point) in enumerate(zip(result.fun.tolist(), points, strict=True))
    )
    hidden = markup.note(f"The first {len(header)} of {len(points[0])} variables are shown.")
    return markup.table(["row", *names, *header], rows, len(points)) + hidden * (len(header) < len(points[0]))


def _cells(x: Any) -> dict[str, Any]:
    return {"order": " ".join(map(str, x))} if courses.is_order(x) else dict(markup.by_name(x))


def _best_so_far(name: str, values: Floats, feasible: Flags, sign: float) -> Chart:
    records = courses.record_rows(np.where(feasible, sign * values, np.inf))
    chart = Chart(
        f"Best {name[: markup.LONGEST_TEXT]} so far", len(values), Axis.around(values[records]), SMALL
    )
    return chart.steps(records + 1, values[records], len(values))


def _volume(costs: Floats, feasible: Flags, front: Floats) -> list[Chart]:
    """A curve that still rises at the end says that more budget would pay."""
    if costs.shape[1] > _MOST_OBJECTIVES_FOR_VOLUME or len(front) < 2 or not feasible.any():
        return []
    best, span = front.min(axis=0), np.ptp(front, axis=0)
    scaled = np.where(feasible[:, None], (costs - best) / np.where(span > 0, span, 1.0), np.nan)
    archive, ends, volumes = Archive(costs.shape[1]), [], []
    for rows in np.array_split(np.arange(len(costs)), min(_VOLUME_STEPS, len(costs))):
        archive.add(scaled[rows], rows)
        ends.append(rows[-1] + 1)
        volumes.append(hypervolume(archive.costs, _REFERENCE))
    if not 0 < volumes[-1] < np.inf:
        return []
    chart = Chart("Hypervolume, in percent of the last", len(costs), Axis(0, 104), SMALL)
    return [chart.steps(ends, 100 * np.array(volumes) / volumes[-1], len(costs))]
