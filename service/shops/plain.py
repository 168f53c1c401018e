"""A table of times, with or without names for its rows and columns."""

import re
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from service.shops.shop import ASK_FOR_ROWS, JOBS, MACHINES, Shop, times_in
from service.tables.layout import TOTAL
from service.tables.numbers import is_blank, is_text
from service.tables.samples import FEWEST_ROWS_FOR_A_PATTERN
from service.tables.table import Cell, Table

_WORDS = {
    JOBS: r"j|job|order|part|product|item|batch|lot",
    MACHINES: r"m|machine|maschine|(work)?station|stage|step|op|operation|process",
}
_OTHER = {JOBS: MACHINES, MACHINES: JOBS}
_NUMBERED = {
    kind: re.compile(rf"({words})[ _#-]*\d+(\W.*)?", re.IGNORECASE) for kind, words in _WORDS.items()
}
_HEADING = {
    kind: re.compile(rf"({words})s?([ _-]*(id|no\.?|nr\.?|number|name|#)|\s*[/\\].*)?", re.IGNORECASE)
    for kind, words in _WORDS.items()
}
_NEUTRAL_HEADING = re.compile(r"|id|name|label|index|no\.?|nr\.?|number|#|task|unnamed: 0", re.IGNORECASE)
_SURE_HEADINGS = ("job", "machine", "id")
_NO_TIME = re.compile(r"(due|deadline|release|priority|weight|quantity|qty)([\W_].*|date)?", re.IGNORECASE)
_LAYOUT = "Give a row for each job and a column for each machine."
_BY_POSITION = re.compile(r"column \d+")


def shop_in_table(table: Table, rows: str | None, decimal: str | None) -> Shop:
    """Names decide whether a row is a job or a machine. Without any, the rows of a tall table are jobs."""
    _merge_bulk(table)
    _take_numbered_header(table)
    has_header = not all(map(_BY_POSITION.fullmatch, table.names))
    labelled, columns = _split_columns(table, has_header)
    headed = {_kind(_HEADING, [table.names[index]]) for index in labelled}
    if headed >= {JOBS, MACHINES}:
        raise ValueError(f"the table lists one operation a row. {_LAYOUT}")
    if not columns:
        raise ValueError(f"no column holds times. {_LAYOUT}")
    times = times_in(table, columns, decimal)
    row_names = [_text(cell) for cell in table.columns[labelled[0]]] if labelled else None
    column_names = [table.names[index] for index in columns] if has_header else None
    if across := _kind(_NUMBERED, column_names or []):
        for name in filterfalse(_NUMBERED[across].fullmatch, column_names or []):
            raise ValueError(f"the column {name!r} is not named like the {across}. Name it so, or remove it.")

    if rows is None:
        clues = {_kind(_NUMBERED, row_names or []), across and _OTHER[across], *headed}
        rows = _orientation(clues - {None}, times.shape, table.notes)
    if rows == JOBS:
        return Shop(times, row_names, column_names, table.notes)
    return Shop(times.T, column_names, row_names, table.notes)


def _orientation(clues: set[str | None], shape: tuple[int, ...], notes: list[str]) -> str:
    if len(clues) == 1:
        return str(clues.pop())
    rows, columns = shape
    if clues or (rows <= columns and columns > 1):
        raise ValueError(
            f"the times may be those of {rows} jobs on {columns} machines, or of {columns} jobs on {rows} "
            f"machines. {ASK_FOR_ROWS}"
        )
    notes.append(
        "No name says what a row is, so took each for a job. If it is a machine, add --rows machines."
    )
    return JOBS


def _merge_bulk(table: Table) -> None:
    """Put the rows that were converted in bulk back among the others."""
    if table.bulk is not None:
        positions = [*table.positions, *table.bulk.positions]
        order = np.argsort(positions).tolist()
        columns = map(table.whole_column, range(len(table.names)))
        table.columns = [[cells[row] for row in order] for cells in columns]
        table.positions, table.bulk = sorted(positions), None


def _take_numbered_header(table: Table) -> None:
    """A header of 1, 2, 3, … looks like a row of times."""
    if not all(map(_BY_POSITION.fullmatch, table.names)) or len(table.positions) < 2:
        return
    first = [_text(column[0]) for column in table.columns]
    if _is_heading(first[0]) and _counts(first[1:]):
        table.names, table.positions = first, table.positions[1:]
        table.columns = [column[1:] for column in table.columns]
        table.notes = [note for note in table.notes if "no header" not in note]
    elif _counts(first) and len(first) >= FEWEST_ROWS_FOR_A_PATTERN:
        raise ValueError(
            f"{table.place(0)} counts up, so it may be a header or a row of times. Give the columns names, "
            "such as M1, M2, ... for machines."
        )


def _split_columns(table: Table, has_header: bool) -> tuple[list[int], list[int]]:
    """The columns that label the rows, and those of times."""
    labelled: list[int] = []
    times: list[int] = []
    for index, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        filled = [cell for cell in cells if not is_blank(cell)]
        # "5 min" is a time that cannot be read, not a label.
        is_wordy = any(map(is_text, filled)) and not any(_text(cell)[0].isdigit() for cell in filled)
        is_first = not (labelled or times)
        is_counting = len(filled) >= FEWEST_ROWS_FOR_A_PATTERN and _counts(filled)
        if not filled and not (has_header and name):
            continue
        if (is_wordy and not times) or _heads_labels(name, filled, is_first):
            labelled.append(index)
            if not is_wordy:
                table.notes.append(f"Took the column {name!r} for names, not times.")
        elif is_wordy or TOTAL.fullmatch(name) or _NO_TIME.fullmatch(name):
            table.notes.append(f"Ignored the column {name!r}.")
        elif is_first and is_counting and not _kind(_NUMBERED, [name]):
            raise ValueError(
                f"the column {name!r} counts up, so it may hold times or number the rows. Head it 'job' or "
                "'machine' if it numbers them, and else 'M1' or 'J1'."
            )
        else:
            times.append(index)
    return labelled, times


def _heads_labels(name: str, cells: Sequence[Cell], is_first: bool) -> bool:
    """A column called "Process" or "Batch" may be a machine, and a nameless one too."""
    if name.lower() in _SURE_HEADINGS:
        return True
    return _is_heading(name) and (_counts(cells) or (is_first and bool(name)) or all(map(is_text, cells)))


def _is_heading(name: str) -> bool:
    return bool(_NEUTRAL_HEADING.fullmatch(name) or _kind(_HEADING, [name]))


def _kind(patterns: dict[str, re.Pattern[str]], names: Sequence[str]) -> str | None:
    """Jobs or machines, if most of the names say so."""
    for kind, pattern in patterns.items():
        if 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names):
            return kind
    return None


def _counts(cells: Sequence[Cell]) -> bool:
    texts = [_text(cell) for cell in cells]
    return bool(texts) and any(texts == [str(start + step) for step in range(len(texts))] for start in (0, 1))


def _text(cell: Cell) -> str:
    return cell.strip() if isinstance(cell, str) else f"{cell:.15g}"
