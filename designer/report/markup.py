"""The pieces that a report is made of. Every text that comes from a user passes through `escape`."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import islice
from typing import Any

from designer.report.charts import Chart

_MOST_SMALL_CHARTS = 24
_MOST_TABLE_ROWS = 300
_CELL_FORMAT = ".7g"
LONGEST_TEXT = 200


def by_name(values: Any) -> Mapping[str, Any]:
    return (
        values if isinstance(values, Mapping) else {f"x[{index}]": each for index, each in enumerate(values)}
    )


def entries(values: Mapping[str, Any], float_format: str) -> str:
    rows = "".join(
        f"<div><dt>{_text(name, float_format)}</dt><dd>{_text(value, float_format)}</dd></div>"
        for name, value in islice(values.items(), _MOST_TABLE_ROWS)
    )
    return f'<dl class="table">{rows}</dl>{_left_out(len(values), _MOST_TABLE_ROWS)}' if rows else ""


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], count: int) -> str:
    head = "".join(f"<th>{_text(name, '')}</th>" for name in header)
    body = "".join(
        f"<tr>{''.join(f'<td>{_text(cell, _CELL_FORMAT)}</td>' for cell in row)}</tr>"
        for row in islice(rows, _MOST_TABLE_ROWS)
    )
    whole = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="points" tabindex="0">{whole}</div>{_left_out(count, _MOST_TABLE_ROWS)}'


def small_grid(charts: Iterable[Chart], count: int) -> str:
    return grid(islice(charts, _MOST_SMALL_CHARTS), "small") + _left_out(count, _MOST_SMALL_CHARTS)


def grid(charts: Iterable[Chart], size: str) -> str:
    figures = "".join(chart.html() for chart in charts)
    return f'<div class="charts {size}">{figures}</div>' if figures else ""


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _left_out(count: int, most: int) -> str:
    return note(f"The first {most} of {count} are shown.") if count > most else ""


def _text(value: Any, float_format: str) -> str:
    if isinstance(value, float):
        return format(value, float_format)
    text = str(value)
    return escape(text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…")
