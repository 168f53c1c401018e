"""The report's sections. Every text that comes from a user passes through `escape`."""

import os
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from designer.explanation import Explanation
from designer.files import write_atomically
from designer.report import courses
from designer.report.charts import Chart
from modular_ec import Workflow
from modular_ec.module import Module

_MOST_SMALL_CHARTS = 24
_MOST_TABLE_ROWS = 300
_LONGEST_TEXT = 200
_COLOURS = 6


def write_report(result: OptimizeResult, path: str | os.PathLike[str]) -> None:
    """Write one self-contained HTML page about a result of `minimize` or `Optimizer.result`."""
    if not isinstance(result, Mapping) or "explanation" not in result:
        raise ValueError("a report needs a result of designer.minimize or of Optimizer.result")
    design = result.design
    with np.errstate(all="ignore"):
        sections = {
            "Best point": "" if result.x is None else _table(_by_name(result.x), ".10g"),
            "Convergence": _convergence(result),
            "Workflow": "" if design is None else _tree(design.workflow) + "".join(map(_note, design.notes)),
            "Budget by branch": _budget(result.explanation, result.nfev) if result.nfev else "",
            "Parameters over time": _parameters(result.explanation, result.nfev),
            "Variables over time": _variables(result) if result.nfev else "",
            "Landscape features": _table(dict(sorted(design.features.items())), ".4g") if design else "",
        }
    body = "".join(f"<section><h2>{title}</h2>{html}</section>\n" for title, html in sections.items() if html)
    style = files("designer.report").joinpath("style.css").read_text(encoding="utf-8")
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"/>'
        '<meta name="viewport" content="width=device-width, initial-scale=1"/>'
        f"<title>Optimisation report</title><style>{style}</style></head>\n"
        f"<body><main>{_headline(result)}\n{body}</main></body></html>\n"
    )
    write_atomically(Path(path), page.encode(errors="replace"))


def _headline(result: OptimizeResult) -> str:
    goal = "Highest" if result.maximize else "Lowest"
    figures = {
        f"{goal} value" if result.success else "Value": "none" if result.x is None else f"{result.fun:.10g}"
    }
    if "best_observed" in result:
        figures["Best single draw"] = f"{result.best_observed.fun:.6g}"
    if result.maxcv > 0:
        figures["Constraint violation"] = f"{result.maxcv:.4g}"
    figures |= {"Evaluations": f"{result.nfev:,}", "Failed": f"{result.nfail:,}", "Seed": str(result.seed)}
    cards = "".join(f"<div><dt>{name}</dt><dd>{text}</dd></div>" for name, text in figures.items())
    verdict = "" if result.success else '<span class="warning">No solution</span>'
    return (
        f"<header><h1>Optimisation report{verdict}</h1><p>{escape(result.message)}</p>"
        f'<dl class="cards">{cards}</dl></header>'
    )


def _convergence(result: OptimizeResult) -> str:
    charts = courses.convergence(result)
    if not charts:
        return ""
    infeasible = " Red dots violate a constraint." * bool(result.history.constraints.size)
    return _grid(charts, "large") + _note(
        f"By number of evaluations. Values far off the scale are not drawn.{infeasible}"
    )


def _tree(workflow: Workflow) -> str:
    branches = "".join(
        f'<li class="{_colour(index)}"><b>Branch {index + 1}</b>{_chain(modules)}</li>'
        for index, modules in enumerate(workflow.branches)
    )
    trunk = [module for module in (workflow.initialisation, workflow.niching) if module is not None]
    return f'<div class="tree">{_chain(trunk)}<ul>{branches}</ul></div>'


def _chain(modules: Iterable[Module]) -> str:
    boxes = (
        f"<span><small>{escape(each.type_name.replace('_', ' '))}</small>{escape(repr(each))}</span>"
        for each in modules
    )
    return f'<div class="chain">{"<i>→</i>".join(boxes)}</div>'


def _budget(explanation: Explanation, evaluations: int) -> str:
    rows = [("Outside the branches", explanation.opening, "", "")]
    for index, branch in enumerate(explanation.branches):
        remark = f"restarts: {branch.restarts}" + " · found the best point" * branch.found_best
        rows.append((f"Branch {index + 1}", branch.evaluations, _colour(index), remark))
    lines = "".join(
        f'<tr class="{colour}"><th>{name}</th>'
        f'<td class="bar"><div style="width:{spent / evaluations:.1%}"></div></td>'
        f"<td>{spent:,}</td><td>{spent / evaluations:.0%}</td><td>{remark}</td></tr>"
        for name, spent, colour, remark in rows
    )
    return f'<table class="budget">{lines}</table>'


def _parameters(explanation: Explanation, evaluations: int) -> str:
    changing, constant = [], {}
    for index in range(len(explanation.branches)):
        for name, series in explanation.parameters(index).items():
            title, values = f"Branch {index + 1}: {name}", {value for _, value in series}
            if len(values) > 1:
                changing.append((title, series, evaluations, _colour(index)))
            else:
                constant[title] = "random" if None in values else values.pop()
    charts = _small_grid((courses.parameter(*each) for each in changing), len(changing))
    return charts + (_note("These never changed:") + _table(constant, ".4g") if constant else "")


def _variables(result: OptimizeResult) -> str:
    x = result.history.x
    columns = _by_name(x if isinstance(x, Mapping) else x.T)
    charts = (courses.variable(name[:_LONGEST_TEXT], column) for name, column in columns.items())
    return _small_grid(charts, len(columns))


def _by_name(values: Any) -> Mapping[str, Any]:
    return (
        values if isinstance(values, Mapping) else {f"x[{index}]": each for index, each in enumerate(values)}
    )


def _table(entries: Mapping[str, Any], float_format: str) -> str:
    def text(value: Any) -> str:
        return escape(format(value, float_format) if isinstance(value, float) else str(value)[:_LONGEST_TEXT])

    shown = islice(entries.items(), _MOST_TABLE_ROWS)
    rows = "".join(f"<div><dt>{text(name)}</dt><dd>{text(value)}</dd></div>" for name, value in shown)
    return f'<dl class="table">{rows}</dl>{_left_out(len(entries), _MOST_TABLE_ROWS)}' if rows else ""


def _small_grid(charts: Iterable[Chart], count: int) -> str:
    return (
        _grid(islice(charts, _MOST_SMALL_CHARTS), "small") + _left_out(count, _MOST_SMALL_CHARTS)
        if count
        else ""
    )


def _grid(charts: Iterable[Chart], size: str) -> str:
    return f'<div class="charts {size}">{"".join(chart.html() for chart in charts)}</div>'


def _left_out(count: int, most: int) -> str:
    return _note(f"The first {most} of {count} are shown.") if count > most else ""


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _colour(branch: int) -> str:
    return f"colour{branch % _COLOURS}"
