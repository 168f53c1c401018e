"""The evaluations as a CSV table. It is only ever written: the run's journal is the record."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from designer.files import write_atomically
from service.running.attempt import Value
from service.tables import history_columns

# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


class Row(NamedTuple):
    trial: int
    point: Iterable[Any]
    value: Value
    status: str
    seconds: float | None
    constraints: Sequence[float]


class HistoryFile:
    def __init__(self, path: Path, names: Sequence[str], objectives: int) -> None:
        self.path, self.constraint_count = path, 0
        self._names, self._objectives = names, objectives

    def rewrite(self, rows: Iterable[Row], constraint_count: int) -> None:
        self.constraint_count = constraint_count
        header = history_columns.header(self._names, self._objectives, constraint_count)
        write_atomically(self.path, _encoded([header, *map(self._cells, rows)]))

    def append(self, row: Row) -> None:
        with self.path.open("ab") as file:
            file.write(_encoded([self._cells(row)]))

    def _cells(self, row: Row) -> list[Any]:
        constraints = row.constraints or [math.nan] * self.constraint_count
        values = row.value if isinstance(row.value, list) else [row.value] * self._objectives
        return [row.trial, *row.point, *values, row.status, row.seconds, *constraints]


def _encoded(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_safe, row) for row in rows)
    return text.getvalue().encode()


def _safe(cell: Any) -> Any:
    if isinstance(cell, list):
        return " ".join(map(str, cell))
    if isinstance(cell, str) and cell.startswith(_FORMULA_MARKS):
        return f"'{cell}"
    return None if isinstance(cell, float) and math.isnan(cell) else cell
