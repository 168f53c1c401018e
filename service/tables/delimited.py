"""CSV and TSV. In a long file, the lines of plain numbers and labels go to numpy in bulk."""

import csv
import re
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modular_ec.compiled import Floats
from service.tables.layout import ROWS_EXAMINED, may_label_a_summary, table_from_rows
from service.tables.numbers import decimal_marks_in, is_number, is_text
from service.tables.table import Bulk, Table, check_cell_count

# The first wins a tie: "1,5;2,5" has two numbers in it under either of its marks.
DELIMITERS = ("\t", ";", ",", "|")


class PlainLine(NamedTuple):
    numbers: str  # the line with 0 in place of each text
    texts: list[str]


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
    text_columns = _text_columns(top, delimiter)
    sheet, plain = _split_records(lines, delimiter, mark if mark != delimiter else None, text_columns)

    def table_without(in_bulk: list[int]) -> Table:
        rest: dict[int, Any] = {
            place: lines[place - 1].rstrip("\r\n").split(delimiter) for place in plain.keys() - in_bulk
        }
        return table_from_rows(dict(sorted((sheet | rest).items())), "line")

    # The rules for headers, columns and totals look at both ends, so those stay in the sheet.
    middle = list(plain)[ROWS_EXAMINED:-1]
    numbers = _load_plain([plain[position].numbers for position in middle], delimiter) if middle else None
    table = table_without(middle if numbers is not None else [])
    if numbers is not None and numbers.shape[1] == len(table.names):
        texts = zip(*(plain[position].texts for position in middle), strict=True)
        table.bulk = Bulk(middle, numbers, dict(zip(text_columns, map(list, texts), strict=True)))
    elif numbers is not None:
        table = table_without([])
    table.semicolons = delimiter == ";"
    return table


def _text_columns(top: list[str], delimiter: str) -> list[int]:
    """Judged by the later of the top lines, which are below any titles."""
    rows = [line.split(delimiter) for line in top[len(top) // 2 :] if '"' not in line]
    check_cell_count(len(rows) * max(map(len, rows), default=0))
    columns = zip_longest(*rows, fillvalue="")
    return [
        index
        for index, cells in enumerate(columns)
        if any(map(is_text, cells)) and not any(map(is_number, cells))
    ]


def _evident_mark(top: list[str], delimiter: str) -> str | None:
    marks = decimal_marks_in(line.split(delimiter) for line in top)
    if not marks and delimiter == ",":
        return "."
    return marks.pop() if len(marks) == 1 else None


def _split_records(
    lines: list[str], delimiter: str, mark: str | None, text_columns: list[int]
) -> tuple[dict[int, Any], dict[int, PlainLine]]:
    """By line number: the cells of each record, except that plain lines stay whole."""
    plain_characters = re.compile(rf"[-+0-9eE naif{mark}{delimiter}]+")
    sheet, plain = {}, {}
    numbered = enumerate(lines, 1)
    for position, line in numbered:
        parted = _part_texts(line.rstrip("\r\n"), delimiter, text_columns)
        text = parted.numbers
        has_gap = text.startswith(delimiter) or text.endswith(delimiter) or 2 * delimiter in text
        if mark and not has_gap and text.strip() and plain_characters.fullmatch(text):
            plain[position] = parted
            continue
        from_here = chain([line], (following for _, following in numbered))  # A quoted cell may span lines.
        try:
            sheet[position] = next(
                csv.reader(from_here, delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error as error:
            raise ValueError(f"line {position} is not valid CSV ({error}). Check its quotes.") from error
    return sheet, plain


def _part_texts(line: str, delimiter: str, text_columns: list[int]) -> PlainLine:
    """`numbers` is empty if the line needs a closer look."""
    if not text_columns:
        return PlainLine(line, [])
    cells = line.split(delimiter)
    if '"' in line or len(cells) <= text_columns[-1] or may_label_a_summary(cells[0].strip()):
        return PlainLine("", [])
    texts = [cells[index] for index in text_columns]
    for index in text_columns:
        cells[index] = "0"
    return PlainLine(delimiter.join(cells), texts)


def _load_plain(lines: list[str], delimiter: str) -> Floats | None:
    """None if some line is not plain after all: reading cell by cell then finds out what is in it."""
    with_points = lines if delimiter == "," else [line.replace(",", ".") for line in lines]
    try:
        return np.loadtxt(with_points, delimiter=delimiter, ndmin=2)
    except ValueError:
        return None
