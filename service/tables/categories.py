"""Columns of categories, as the places of their choices. A row with no choice gets NaN."""

import math
import unicodedata
from collections import Counter
from typing import Any

import numpy as np

from designer.variables import Categorical
from modular_ec.compiled import Floats
from service.tables.table import Cell, Table, listed

# A spreadsheet keeps 15 digits.
NUMBER_TOLERANCE = 1e-14


def is_numeric(variable: Categorical) -> bool:
    return all(type(choice) in (int, float) for choice in variable.choices)


def coded_labels(table: Table, index: int, known: Categorical | None) -> tuple[Floats, tuple[Any, ...]]:
    """The codes and the choices, which are the column's own labels unless they are `known`."""
    labels = [_label(cell) for cell in table.whole_column(index)]
    distinct = set(labels) - {""}
    if known is None:
        usual = _usual_spellings(labels)
        choices = tuple(usual.values())
        places = {key: float(place) for place, key in enumerate(usual)}
        codes = {label: places[_loosely(label)] for label in distinct}
        table.notes.append(f"Column {table.names[index]!r} is a category with {list(choices)!r:.200}.")
        if merged := sorted(distinct - set(choices)):
            table.notes.append(f"Took {merged!r:.200} for other spellings of those choices.")
    else:
        choices = known.choices
        codes = {label: _place_of(label, choices) for label in distinct}
    column = np.array([codes.get(label, math.nan) for label in labels])
    strangers = [row for row in np.flatnonzero(np.isnan(column)).tolist() if labels[row]]
    _report_strangers(table, index, choices, {row: labels[row] for row in strangers})
    return column, choices


def coded_numbers(table: Table, index: int, known: Categorical, numbers: Floats) -> Floats:
    column = np.full(len(numbers), math.nan)
    for place, choice in enumerate(known.choices):
        column[np.isclose(numbers, float(choice), rtol=NUMBER_TOLERANCE, atol=0)] = place
    strangers = np.flatnonzero(np.isnan(column) & np.isfinite(numbers)).tolist()
    _report_strangers(table, index, known.choices, {row: _label(numbers[row]) for row in strangers})
    return column


def _label(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell.strip()
    return "" if math.isnan(cell) else f"{cell:.15g}"


def _usual_spellings(labels: list[str]) -> dict[str, str]:
    """For each loose form, in sorted order, the label that spells it most often."""
    rarest_first = reversed(Counter(filter(None, labels)).most_common())
    return dict(sorted({_loosely(label): label for label, _ in rarest_first}.items()))


def _place_of(label: str, choices: tuple[Any, ...]) -> float:
    """The choice that is spelled so, or else the only one that is, letter case and a number's form aside."""
    spellings = [str(choice).strip() for choice in choices]
    if label in spellings:
        return spellings.index(label)
    alike = [place for place, spelling in enumerate(spellings) if _loosely(spelling) == _loosely(label)]
    return alike[0] if len(alike) == 1 else math.nan


def _loosely(label: str) -> str:
    try:
        return _label(float(label.replace(",", ".")))
    except ValueError:
        # A leading apostrophe keeps a spreadsheet from taking the cell for a formula.
        return unicodedata.normalize("NFKC", label).casefold().removeprefix("'").removesuffix(".")


def _report_strangers(table: Table, index: int, choices: tuple[Any, ...], labels: dict[int, str]) -> None:
    """`labels` holds, by row, those that are none of the choices."""
    if not labels:
        return
    rows = sorted(labels, key=table.positions.__getitem__)
    finding = (
        f"{table.names[index]!r} is none of {list(choices)!r:.200} in "
        f"{listed(table.unit, [table.positions[row] for row in rows])} (the first is {labels[rows[0]]!r:.60})"
    )
    if 2 * len(rows) > len(table.positions):
        raise ValueError(f"in most rows, {finding}. Correct the table or the space.")
    table.notes.append(f"Column {finding}.")
