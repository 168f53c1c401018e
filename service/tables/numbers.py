"""Numbers as people and spreadsheets write them."""

import contextlib
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from modular_ec.compiled import Floats
from service.tables.table import Cell, Column

DECIMAL_MARKS = (".", ",")
NO_VALUE = re.compile(
    r"|[-–—?]+|[+-]?(nan|inf|infinity|∞)|na|n/a|n\.a\.|<na>|null|none|missing"
    r"|fail(ed|ure)?|error|crash(ed)?|timeout|timed out|#[a-z/0]+[!?]?",
    re.IGNORECASE,
)
_UNSIGNED = {
    mark: re.compile(
        rf"(?=\{mark}?\d)(?P<whole>[1-9]\d{{0,2}}(?:[{other}'\u2019\s]\d{{3}})+|\d*)"
        rf"(?:\{mark}(?P<fraction>\d*))?(?:[eEdD](?P<exponent>[+-]?\d+))?(?P<percent>\s?%)?"
    )
    for mark, other in (DECIMAL_MARKS, DECIMAL_MARKS[::-1])
}
# A line in which the mark can only be the decimal one: it occurs once, last, and not as in 1,234.
_PROOF_OF_MARK = {
    mark: re.compile(
        rf"^(?![^\d\n]*[1-9]\d{{0,2}}\{mark}\d{{3}}[ %]*$)[^\{mark}\n]*\{mark}\d+(?:[eEdD][+-]?\d+)?[ %]*$",
        re.MULTILINE,
    )
    for mark in DECIMAL_MARKS
}


class CellError(ValueError):
    """A cell that cannot be read. The message says what is wrong with it, and the fix."""

    def __init__(self, row: int, complaint: str) -> None:
        super().__init__(complaint)
        self.row = row


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell.strip()


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(_readings(cell))


def is_text(cell: Cell) -> bool:
    """Neither a number nor one of the ways to write that there is none."""
    return isinstance(cell, str) and not NO_VALUE.fullmatch(cell.strip()) and not _readings(cell)


def text_in(cells: Column) -> str:
    """The cells that are strings, one a line."""
    if isinstance(cells, np.ndarray):
        return ""
    return _as_lines(cells) or "\n".join(cell for cell in cells if isinstance(cell, str))


def decimal_marks_in(columns: Iterable[Column]) -> set[str]:
    """The marks that some cell uses in a way that can only be decimal."""
    marks: set[str] = set()
    for cells in columns:
        text = text_in(cells)
        marks.update(mark for mark in DECIMAL_MARKS if mark in text and _PROOF_OF_MARK[mark].search(text))
    return marks


def parse_column(cells: Column, decimal: str | None) -> Floats:
    """NaN where a cell has no value. `decimal` settles numbers such as 1,234; without it they are refused."""
    if isinstance(cells, np.ndarray):
        return cells
    text = _as_lines(cells)
    if text and decimal and "_" not in text and ("," if decimal == "." else ".") not in text:
        plain = cells if decimal == "." else text.replace(",", ".").split("\n")
        if len(plain) == len(cells):
            return _parse_mostly_plain(plain, cells, decimal)
    values = [_parse(cell, row, decimal) if isinstance(cell, str) else cell for row, cell in enumerate(cells)]
    return np.array(values, np.float64)


def _parse_mostly_plain(plain: Sequence[Cell], cells: Sequence[Cell], decimal: str) -> Floats:
    """Convert at C speed, stopping only for the cells that `float` does not know."""
    values: list[float] = []
    remaining = iter(plain)
    while True:
        with contextlib.suppress(ValueError):
            values.extend(map(float, remaining))
        if len(values) == len(cells):
            return np.array(values)
        values.append(_parse(str(cells[len(values)]), len(values), decimal))


def _as_lines(cells: Sequence[Cell]) -> str:
    """The cells joined by newlines, or "" if any is not a string."""
    try:
        return "\n".join(cells)  # type: ignore[arg-type]
    except TypeError:
        return ""


def _parse(cell: str, row: int, decimal: str | None) -> float:
    if NO_VALUE.fullmatch(cell.strip()):
        return math.nan
    readings = _readings(cell)
    values = sorted(set(readings.values()), key=abs)
    if not values:
        raise CellError(row, "is not a number. Write a plain number, or leave the cell empty.")
    if len(values) == 1:
        return values[0]
    if decimal is None:
        raise CellError(
            row,
            f"may mean {values[0]:g} or {values[1]:g}. Say which mark is the decimal one (the option "
            "'decimal'), or save the file with decimal points and no thousands separators.",
        )
    return readings[decimal]


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    text = cell.strip().replace("−", "-")
    sign = text[0] if text.startswith(("+", "-")) else ""
    readings = {}
    for mark, pattern in _UNSIGNED.items():
        if match := pattern.fullmatch(text, len(sign)):
            whole = "".join(filter(str.isdigit, match["whole"]))
            value = float(f"{sign}{whole}.{match['fraction'] or 0}e{match['exponent'] or 0}")
            readings[mark] = value / 100 if match["percent"] else value
    return readings
