"""From a table's cells to points and values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from designer.variables import Categorical, Variable
from modular_ec.compiled import Flags, Floats, Integers
from service.tables.categories import coded_labels, coded_numbers, is_numeric
from service.tables.formats import read_table
from service.tables.numbers import DECIMAL_MARKS, CellError, decimal_marks_in, parse_column, text_in
from service.tables.roles import Roles, choose_columns, has_column
from service.tables.table import Table, listed

# In fewer rows, counting up or adding up may well be chance.
FEWEST_ROWS_FOR_A_PATTERN = 4
# A spreadsheet shows a total rounded.
TOTAL_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Samples:
    names: tuple[str, ...]  # of the variables
    x: Floats  # (n, d), finite; for a category, the place of its choice, from 0
    y: Floats  # (n,), NaN where the evaluation failed or has no result
    objective: str
    notes: tuple[str, ...]  # what was chosen, skipped or dropped
    choices: dict[str, tuple[Any, ...]]  # of the variables that are categories
    positions: Integers  # (n,), of each sample in the file, from 1
    unit: str  # what a position counts: "line" or "row"


def read_samples(
    path: str | PathLike[str],
    objective: str | None = None,
    variables: Sequence[str] | None = None,
    *,
    decimal: str | None = None,
    space: Mapping[str, Variable] | None = None,
) -> Samples:
    """Read one sample a row, or raise ValueError with the place, the value and the fix.

    `objective` and `variables` name columns, in any letter case. `decimal` ("." or ",") is needed only when
    nothing in the file says whether a number such as 1,234 is above or below a thousand. `space` names
    the variables in place of `variables` and gives the categories' choices; a fixed one needs no column.
    """
    if space is not None and variables is not None:
        raise ValueError("a space already names the variables: give one or the other.")
    if decimal is not None and decimal not in DECIMAL_MARKS:
        raise ValueError(f"decimal must be '.' or ',', but is {decimal!r}.")
    try:
        return _samples_in(read_table(Path(path), decimal), objective, variables, decimal, space or {})
    except ValueError as error:
        raise ValueError(f"{Path(path).name}: {error}") from error


def _samples_in(
    table: Table,
    objective: str | None,
    variables: Sequence[str] | None,
    decimal: str | None,
    space: Mapping[str, Variable],
) -> Samples:
    if space:
        variables = [name for name, each in space.items() if not _is_fixed(each) or has_column(table, name)]
    roles = choose_columns(table, objective, variables)
    target, chosen = roles.objective, roles.variables
    names = dict(
        zip(chosen, variables if space and variables else [table.names[i] for i in chosen], strict=True)
    )
    declared = {index: space[name] for index, name in names.items() if name in space}
    numbers, choices = _read_columns(table, roles, declared, decimal)
    x, y = numbers[:, :-1], numbers[:, -1]

    keep = _complete_rows(table, chosen, x)
    if keep[-1] and not choices and _ends_with_total(numbers):
        keep[-1] = False
        table.notes.append(f"Skipped {table.place(-1)}: it is the sum of the rows above.")
    if roles.guessed and _first_is_row_number(table, chosen, x[keep]):
        chosen, x = chosen[1:], x[:, 1:]

    failed = ~np.isfinite(y)
    if (failed & keep).any():
        places = _places(table, failed & keep)
        table.notes.append(
            f"{(failed & keep).sum()} of {keep.sum()} samples have no finite result: {places}."
        )
    return Samples(
        names=tuple(names[index] for index in chosen),
        x=np.ascontiguousarray(x[keep]),
        y=np.where(failed, np.nan, y)[keep],
        objective=table.names[target],
        notes=tuple(table.notes),
        choices={names[index]: options for index, options in choices.items()},
        positions=np.array(table.positions)[keep],
        unit=table.unit,
    )


def _is_fixed(variable: Variable) -> bool:
    return len(variable.choices) == 1 if isinstance(variable, Categorical) else variable.low == variable.high


def _read_columns(
    table: Table, roles: Roles, declared: Mapping[int, Variable], decimal: str | None
) -> tuple[Floats, dict[int, tuple[Any, ...]]]:
    """The variables and then the objective, and the choices of the categories by column.

    The rows are in the order of the file. From here on the table's positions include those of its bulk.
    """
    known = {index: each for index, each in declared.items() if isinstance(each, Categorical)}
    labelled = (
        [index for index, each in known.items() if not is_numeric(each)] if declared else roles.labelled
    )
    used = [*roles.variables, roles.objective]
    numeric = [index for index in used if index not in labelled]
    parsed = _parse_columns(table, numeric, decimal)
    if table.bulk is not None:
        for index in table.bulk.texts.keys() & numeric:
            raise ValueError(f"column {table.names[index]!r} holds text. Write plain numbers in it.")
        parsed = np.concatenate([parsed, table.bulk.numbers[:, numeric]])
        table.positions = [*table.positions, *table.bulk.positions]
    columns, choices = dict(zip(numeric, parsed.T, strict=True)), {}
    for index in roles.variables:
        if index in labelled:
            columns[index], choices[index] = coded_labels(table, index, known.get(index))
        elif index in known:
            columns[index] = coded_numbers(table, index, known[index], columns[index])
            choices[index] = known[index].choices
    order = np.argsort(table.positions)
    table.positions = sorted(table.positions)
    return np.column_stack([columns[index] for index in used])[order], choices


def _places(table: Table, rows: Flags) -> str:
    return listed(table.unit, [table.positions[row] for row in np.flatnonzero(rows).tolist()])


def _parse_columns(table: Table, indices: list[int], decimal: str | None) -> Floats:
    """A column's own decimal mark counts first, then the one that the other columns agree on."""
    own_marks = [decimal_marks_in([table.columns[index]]) for index in indices]
    common_marks = set().union(*own_marks)
    if not (common_marks or table.semicolons or any("," in text_in(table.columns[i]) for i in indices)):
        common_marks = {"."}
    columns = []
    for index, own in zip(indices, own_marks, strict=True):
        marks = {decimal} if decimal else own or common_marks
        try:
            columns.append(parse_column(table.columns[index], min(marks) if len(marks) == 1 else None))
        except CellError as error:
            cell = table.columns[index][error.row]
            place = f"{table.place(error.row)}, column {table.names[index]!r}"
            raise ValueError(f"{place}: {cell!r:.60} {error}") from error
    return np.array(columns).T


def _complete_rows(table: Table, chosen: list[int], x: Floats) -> Flags:
    missing = ~np.isfinite(x)
    incomplete = missing.sum(axis=1) > 0
    if 2 * incomplete.sum() > len(x):
        worst = missing.sum(axis=0).argmax()
        raise ValueError(
            f"most rows lack a variable: {table.names[chosen[worst]]!r} has no finite number in "
            f"{_places(table, missing[:, worst])}. Fill it in, or name the variables without it."
        )
    if incomplete.any():
        table.notes.append(f"Dropped for lack of a variable's value: {_places(table, incomplete)}.")
    return ~incomplete


def _ends_with_total(numbers: Floats) -> bool:
    """A row of sums with no label. A symmetric design sums to zero, so its centre point is no such row."""
    if len(numbers) <= FEWEST_ROWS_FOR_A_PATTERN or not numbers[-1, :-1].any():
        return False
    with np.errstate(all="ignore"):
        return np.allclose(numbers[-1], np.nansum(numbers[:-1], axis=0), rtol=TOTAL_TOLERANCE, atol=0)


def _first_is_row_number(table: Table, chosen: list[int], x: Floats) -> bool:
    """Whether the first variable only numbers the rows. Any other that might is kept, with a note."""
    if len(x) < FEWEST_ROWS_FOR_A_PATTERN:
        return False
    counters = [_numbers_rows(column) for column in x.T]
    drop_first = counters[0] and x[:, 0].min() in (0, 1) and not all(counters)
    for position in np.flatnonzero(counters):
        name = table.names[chosen[position]]
        if position == 0 and drop_first:
            table.notes.append(
                f"Ignored column {name!r}: it numbers the rows. Name the variables to keep it."
            )
        else:
            table.notes.append(f"Kept column {name!r} as a variable, although it could be a row number.")
    return drop_first


def _numbers_rows(column: Floats) -> bool:
    """Distinct whole numbers that nearly fill their range: an index, perhaps sorted anew or filtered."""
    if not (column == column.round()).all():
        return False
    return len(np.unique(column)) == len(column) and column.max() < column.min() + 2 * len(column)
