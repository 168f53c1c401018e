"""The report's sections. Every text that comes from a user passes through `escape`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import OptimizeResult

from designer.explanation import Explanation
from designer.files import write_atomically
from designer.report import courses
from designer.report.markup import LONGEST_TEXT, by_name, entries, grid, note, small_grid
from modular_ec import Workflow
from modular_ec.module import Module

_COLOURS = 6


def write_report(
    result: OptimizeResult, path: str | os.PathLike[str], *, objective_names: Sequence[str] | None = None
) -> None:
    """Write one self-contained HTML page about a result of `minimize`, `pareto` or `Optimizer.result`."""
    if not isinstance(result, Mapping) or "explanation" not in result:
        raise ValueError("a report needs a result of designer.minimize, designer.pareto or Optimizer.result")
    if objective_names is not None and len(objective_names) != np.size(result.maximize):
        raise ValueError(
            f"objective_names must have {np.size(result.maximize)} names, one for each objective"
        )
    with np.errstate(all="ignore"):
        if np.ndim(result.fun):
            from designer.report.front_sections import front_sections  # It needs moocore.

            sections = front_sections(result, objective_names)
        else:
            sections = {"Best point": _best_point(result.x), "Convergence": _convergence(result)}
        if result.explanation is not None:
            sections |= _design_sections(result)
        if result.nfev and not courses.is_order(result.history.x):
            sections["Variables over time"] = _variables(result)
        if result.design is not None:
            sections["Landscape features"] = entries(dict(sorted(result.design.features.items())), ".4g")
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
    if np.ndim(result.fun):
        figures = {
            "Points of the front": f"{len(result.fun) * result.success:,}",
            "Objectives": str(len(result.maximize)),
        }
    else:
        title = ("Highest value" if result.maximize else "Lowest value") if result.success else "Value"
        figures = {title: "none" if result.x is None else f"{result.fun:.10g}"}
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


def _best_point(x: Any) -> str:
    if courses.is_order(x):
        return f'<p class="order">{" ".join(map(str, x))}</p>'
    return "" if x is None else entries(by_name(x), ".10g")


def _design_sections(result: OptimizeResult) -> dict[str, str]:
    design = result.design
    return {
        "Workflow": "" if design is None else _tree(design.workflow) + "".join(map(note, design.notes)),
        "Budget by branch": _budget(result.explanation, result.nfev) if result.nfev else "",
        "Parameters over time": _parameters(result.explanation, result.nfev),
    }


def _convergence(result: OptimizeResult) -> str:
    charts = courses.convergence(result)
    if not charts:
        return ""
    infeasible = " Red dots violate a constraint." * bool(result.history.constraints.size)
    return grid(charts, "large") + note(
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
    charts = small_grid((courses.parameter(*each) for each in changing), len(changing))
    return charts + (note("These never changed:") + entries(constant, ".4g") if constant else "")


def _variables(result: OptimizeResult) -> str:
    x = result.history.x
    columns = by_name(x if isinstance(x, Mapping) else x.T)
    charts = (courses.variable(name[:LONGEST_TEXT], column) for name, column in columns.items())
    return small_grid(charts, len(columns))


def _colour(branch: int) -> str:
    return f"colour{branch % _COLOURS}"
