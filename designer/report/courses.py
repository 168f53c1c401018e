"""The charts of a run: how its best value, its variables and its modules' parameters moved."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from designer.history import worst_violations
from designer.report.charts import LARGE, SMALL, Axis, Chart, thinned
from designer.results import Evaluations
from modular_ec.compiled import Flags, Floats, Integers

_MOST_DOTS = 1500
_MOST_SMALL_DOTS = 300
_MOST_STEPS = 500
_FAILURE_BINS = 40


def convergence(result: OptimizeResult) -> list[Chart]:
    y, sign = result.history.y, -1.0 if result.maximize else 1.0
    count, usable, feasible = len(y), ~np.isnan(_violations(result.history)), are_feasible(result.history)
    charts = []
    if feasible.any():
        records = record_rows(np.where(feasible, sign * y, np.inf))
        shown = thinned(np.flatnonzero(usable), _MOST_DOTS)
        # The axis ends near the typical value, so that a penalty such as 1e30 does not flatten the rest.
        worst = sign * np.quantile(sign * y[feasible], 0.9, method="lower")
        in_view = y[records][sign * y[records] <= max(sign * worst, _typical_start(sign * y[feasible]))]
        chart = Chart("Values, and the best so far", count, Axis.around(np.append(in_view, worst)))
        for rows, style in ((shown[~feasible[shown]], "dots infeasible"), (shown[feasible[shown]], "dots")):
            chart.dots(rows + 1, y[rows], style)
        charts.append(chart.steps(records + 1, y[records], count))
        gaps = np.abs(y[records[:-1]] - y[records[-1]]).clip(max=np.finfo(float).max)
        if len(gaps):
            chart = Chart("Distance from the final best value", count, Axis.around(gaps, log=True))
            charts.append(chart.steps(records[:-1] + 1, gaps, records[-1] + 1))
    return charts + troubles(result.history, LARGE)


def troubles(history: Evaluations, size: tuple[int, int]) -> list[Chart]:
    violations, charts = _violations(history), []
    count, usable = len(violations), ~np.isnan(violations)
    if len(infeasible := thinned(np.flatnonzero(violations > 0), _MOST_DOTS)):
        chart = Chart("Largest violation of a constraint", count, Axis.around(violations[infeasible]), size)
        charts.append(chart.dots(infeasible + 1, violations[infeasible], "dots infeasible"))
    if not usable.all():
        parts = np.array_split(np.arange(count), min(_FAILURE_BINS, -(-count // 10)))
        shares = [100 * (1 - usable[part].mean()) for part in parts]
        chart = Chart("Failed evaluations, in percent", count, Axis(0, 100), size)
        charts.append(chart.steps([part[0] for part in parts], shares, count, "steps infeasible"))
    return charts


def variable(name: str, column: np.ndarray) -> Chart:
    rows = thinned(np.arange(len(column)), _MOST_SMALL_DOTS)
    values, axis = _placed(column[rows].tolist(), are_choices=column.dtype == object)
    return Chart(name, len(column), axis, SMALL).dots(rows + 1, values)


def parameter(name: str, series: Sequence[tuple[int, Any]], evaluations: int, style: str) -> Chart:
    kept = [series[index] for index in thinned(np.arange(len(series)), _MOST_SMALL_DOTS)]
    spent = [moment for moment, _ in kept]
    settings = ["random" if value is None else value for _, value in kept]
    values, axis = _placed(settings, are_choices=not all(isinstance(each, Real) for each in settings))
    chart = Chart(name, max(evaluations, *spent), axis, SMALL)
    return chart.steps(spent, values, spent[-1], f"steps thin {style}").dots(
        spent, values, f"dots solid {style}"
    )


def record_rows(costs: Floats) -> Integers:
    """The rows that improved on all before them. If many, the dense start keeps half of the places."""
    rows = np.flatnonzero(costs < np.minimum.accumulate(np.append(np.inf, costs[:-1])))
    return np.union1d(rows[: _MOST_STEPS // 2], thinned(rows, _MOST_STEPS // 2))


def are_feasible(history: Evaluations) -> Flags:
    return _violations(history) == 0


def is_order(x: Any) -> bool:
    """Only the points of a `Permutation` are arrays of integers."""
    return isinstance(x, np.ndarray) and x.dtype.kind == "i"


def _violations(history: Evaluations) -> Floats:
    return worst_violations(history.y, history.constraints)


def _typical_start(costs: Floats) -> float:
    return float(np.quantile(costs[:10], 0.5, method="lower"))


def _placed(values: list[Any], *, are_choices: bool) -> tuple[Floats, Axis]:
    if not are_choices:
        numbers = np.array(values, float)
        return numbers, Axis.around(numbers)
    labels, indices = np.unique([str(each) for each in values], return_inverse=True)
    return indices.astype(float), Axis.of_choices(labels.tolist())
