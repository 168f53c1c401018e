"""CSV and TSV. In a long file, the lines that hold nothing but plain numbers go to numpy in bulk."""

import csv
import re
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from modular_ec.compiled import Floats
from service.tables.layout import ROWS_EXAMINED, table_from_rows
from service.tables.numbers import decimal_marks_in, is_number
from service.tables.table import Bulk, Table, check_cell_count

# The first wins a tie: "1,5;2,5" has two numbers in it under either of its marks.
DELIMITERS = ("\t", ";", ",", "|")


def read_delimited(path: Path, decimal: str | None) -> Table:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = file.readlines()
    top = [line.rstrip("\r\n") for line in islice(filter(str.strip, lines), ROWS_EXAMINED)]
    delimiter = max(
        DELIMITERS,
        key=lambda mark: sum(is_number(cell.strip('" ')) for line in top for cell in line.split(mark)),
    )
    check_cell_count(sum(line.count(delimiter) + 1 for line in lines))

    mark = decimal or _evident_mark(top, delimiter)
    sheet, plain = _split_records(lines, delimiter, mark if mark != delimiter else None)
    # The rules for headers, columns and totals look at both ends, so those stay in the sheet.
    middle = list(plain)[ROWS_EXAMINED:-1]
    numbers = _load_plain([plain[position] for position in middle], delimiter) if middle else None
    table = _table_without(middle if numbers is not None else [], sheet, plain, delimiter)
    if numbers is not None and numbers.shape[1] == len(table.names):
        table.bulk = Bulk(middle, numbers)
    elif numbers is not None:
        table = _table_without([], sheet, plain, delimiter)
    table.semicolons = delimiter == ";"
    return table


def _table_without(in_bulk: list[int], sheet: dict[int, Any], plain: dict[int, str], delimiter: str) -> Table:
    rows = dict(sheet)
    rows.update((position, plain[position].split(delimiter)) for position in plain.keys() - in_bulk)
    return table_from_rows(dict(sorted(rows.items())), "line")


def _evident_mark(top: list[str], delimiter: str) -> str | None:
    marks = decimal_marks_in(line.split(delimiter) for line in top)
    if not marks and delimiter == ",":
        return "."
    return marks.pop() if len(marks) == 1 else None


def _split_records(
    lines: list[str], delimiter: str, mark: str | None
) -> tuple[dict[int, Any], dict[int, str]]:
    """By line number: the cells of each record, except that lines of plain numbers stay whole."""
    plain_characters = re.compile(rf"[-+0-9eE naif{mark}{delimiter}]+")
    sheet, plain = {}, {}
    numbered = enumerate(lines, 1)
    for position, line in numbered:
        text = line.rstrip("\r\n")
        has_gap = text.startswith(delimiter) or text.endswith(delimiter) or 2 * delimiter in text
        if mark and not has_gap and text.strip() and plain_characters.fullmatch(text):
            plain[position] = text
            continue
        from_here = chain([line], (following for _, following in numbered))  # A quoted cell may span lines.
        try:
            sheet[position] = next(
                csv.reader(from_here, delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            raise ValueError(f"line {position} is not valid CSV ({error}). Check its quotes.") from error
    return sheet, plain


def _load_plain(lines: list[str], delimiter: str) -> Floats | None:
    """None if some line is not plain after all: reading cell by cell then finds out what is in it."""
    with_points = lines if delimiter == "," else [line.replace(",", ".") for line in lines]
    try:
        return np.loadtxt(with_points, delimiter=delimiter, ndmin=2)
    except ValueError:
        return None
