"""One reader per file format."""

import json
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from service.json_text import without_repeated_keys
from service.tables.delimited import read_delimited
from service.tables.layout import Sheet, table_from_rows
from service.tables.numbers import is_number
from service.tables.table import Cell, Column, Table, check_byte_count, check_cell_count

DELIMITED_TYPES = (".csv", ".tsv", ".txt")
DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError)


def read_table(path: Path, decimal: str | None) -> Table:
    suffix, known = path.suffix.lower(), [*DELIMITED_TYPES, *READERS]
    if suffix not in known:
        raise ValueError(f"the type {path.suffix!r} is not read. Save it as one of {', '.join(known)}.")
    try:
        check_byte_count(path.stat().st_size)
        return read_delimited(path, decimal) if suffix in DELIMITED_TYPES else READERS[suffix](path)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"the text is not UTF-8 (it has the byte {error.object[error.start]:#x}). Save it as UTF-8; "
            "in a spreadsheet, choose 'CSV UTF-8'."
        ) from error
    except OSError as error:
        raise ValueError(f"the file cannot be read: {error.strerror or error}.") from error


def _read_workbook(path: Path) -> Table:
    try:
        _check_unpacked_size(path)
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles, which do not matter here.
            sheets = _load_sheets(path, formula_results=False)
            if any(_formula_cells(sheet) for sheet in sheets.values()):
                formulas, sheets = sheets, _load_sheets(path, formula_results=True)
                _check_formulas_have_results(formulas, sheets)
    except (*DAMAGED_ARCHIVE, SyntaxError, TypeError) as error:  # XML parsers raise SyntaxError.
        raise ValueError(
            f"this is not a readable xlsx workbook ({error}). Save it again, or as CSV."
        ) from error

    number_counts = {
        title: sum(is_number(cell) for row in sheet.values() for cell in row)
        for title, sheet in sheets.items()
    }
    if not sheets:
        raise ValueError("the workbook has no visible sheet. Unhide the one with the samples.")
    title = max(sheets, key=number_counts.__getitem__)
    table = table_from_rows(sheets[title], "row")
    if len(sheets) > 1:
        table.notes.insert(0, f"Read the sheet {title!r}, which has the most numbers of {len(sheets)}.")
    return table


def _load_sheets(path: Path, *, formula_results: bool) -> dict[str, Sheet]:
    import openpyxl  # Slow to import, and only workbooks need it.

    sheets = {}
    cell_count = 0
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=formula_results)) as workbook:
        for worksheet in workbook.worksheets:
            if worksheet.sheet_state != "visible":
                continue
            worksheet.reset_dimensions()  # Some programs store a wrong size, which would cut the table short.
            rows = []
            for row in worksheet.iter_rows(values_only=True):
                cell_count += len(row) + 1
                check_cell_count(cell_count)
                rows.append([_cell(value) for value in row])
            width = max(map(len, rows), default=0)
            check_cell_count(width * len(rows))
            sheets[worksheet.title] = {n: row + [""] * (width - len(row)) for n, row in enumerate(rows, 1)}
    return sheets


def _formula_cells(sheet: Sheet) -> list[tuple[int, int]]:
    return [
        (position, index)
        for position, row in sheet.items()
        for index, cell in enumerate(row)
        if isinstance(cell, str) and cell.startswith("=")
    ]


def _check_formulas_have_results(formulas: Mapping[str, Sheet], results: Mapping[str, Sheet]) -> None:
    for title, sheet in formulas.items():
        cells = _formula_cells(sheet)
        if cells and all(results[title][position][index] == "" for position, index in cells):
            position, index = cells[0]
            raise ValueError(
                f"row {position}: the formula {sheet[position][index]!r} has no stored result. Open the "
                "workbook in a spreadsheet and save it again."
            )


def _read_json(path: Path) -> Table:
    try:
        text = path.read_text(encoding="utf-8-sig")
        check_cell_count(text.count(","))
        document = json.loads(text, parse_int=float, object_pairs_hook=without_repeated_keys)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {error.lineno}, column {error.colno} is not valid JSON: {error.msg}, at "
            f"{error.doc[error.pos : error.pos + 20]!r}. JSON allows no comments and no trailing commas."
        ) from error
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply to be a table.") from error

    if isinstance(document, dict) and _all_are(document.get("data"), list) and "columns" in document:
        document = [document["columns"], *document["data"]]
    if _all_are(document, list):
        rows = {position: [_cell(value) for value in row] for position, row in enumerate(document, 1)}
        return table_from_rows(rows, "row")
    if isinstance(document, dict) and _all_are(list(document.values()), dict):  # pandas: column, then index
        indices = dict.fromkeys(index for column in document.values() for index in column)
        check_cell_count(len(indices) * len(document))
        document = {name: [column.get(index) for index in indices] for name, column in document.items()}
    if _all_are(document, dict):
        names = dict.fromkeys(name for record in document for name in record)
        check_cell_count(len(names) * len(document))
        document = {name: [record.get(name) for record in document] for name in names}
    if not isinstance(document, dict):
        raise ValueError(
            'the JSON is not a table. Give a list of records, or {"x": [[...], ...], "y": [...]}.'
        )
    return _table_from_arrays(document)


def _all_are(items: object, kind: type) -> bool:
    return isinstance(items, list) and len(items) > 0 and all(isinstance(item, kind) for item in items)


def _read_npz(path: Path) -> Table:
    try:
        _check_unpacked_size(path)
        with np.load(path, allow_pickle=False) as archive:
            arrays = {name: _plain_array(archive, name) for name in archive.files}
    except DAMAGED_ARCHIVE as error:
        raise ValueError(f"this is not a readable npz file ({error}). Write it with numpy.savez.") from error
    check_cell_count(sum(array.size + len(np.atleast_1d(array)) for array in arrays.values()))
    return _table_from_arrays({name: array.tolist() for name, array in arrays.items()})


def _plain_array(archive: Mapping[str, Any], name: str) -> np.ndarray:
    try:
        array = np.asarray(archive[name])
    except (ValueError, MemoryError) as error:
        raise ValueError(f"the array {name!r} cannot be read ({error}). Save it with dtype float.") from error
    if array.dtype.kind not in "fiubU" or array.ndim > 2:
        raise ValueError(
            f"the array {name!r} has dtype {array.dtype} and shape {array.shape}. Save real numbers, one row "
            "a sample."
        )
    return array.astype(np.float64) if array.dtype.kind in "fiu" else array


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        check_byte_count(sum(member.file_size for member in archive.infolist()))


def _table_from_arrays(entries: Mapping[str, Any]) -> Table:
    """Each entry is a column, or a list of rows that becomes numbered columns."""
    arrays = {name: entry for name, entry in entries.items() if isinstance(entry, list) and name != "bounds"}
    lengths = {name: len(array) for name, array in arrays.items()}
    if not any(lengths.values()):
        raise ValueError("there are no samples. Give arrays with one entry a sample, such as x and y.")
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the arrays differ in length: {lengths}. Each needs one entry a sample.")
    named = [pair for name, array in arrays.items() for pair in _columns_of(name.strip(), array)]
    notes = [f"Ignored {name!r}, which is not a column of samples." for name in entries if name not in arrays]
    positions = range(1, max(lengths.values()) + 1)
    return Table([name for name, _ in named], [cells for _, cells in named], positions, "row", notes)


def _columns_of(name: str, array: list[Any]) -> Iterator[tuple[str, Column]]:
    if not isinstance(array[0], list):
        yield name, _cells(array)
        return
    width = len(array[0])
    for position, row in enumerate(array, 1):
        if not isinstance(row, list) or len(row) != width:
            raise ValueError(f"row {position} of {name!r} is {row!r:.60}. Give {width} numbers, as in row 1.")
    for index, column in enumerate(zip(*array, strict=True), 1):
        yield (f"{name}{index}" if width > 1 else name), _cells(column)


def _cells(values: Sequence[Any]) -> Column:
    return np.array(values) if set(map(type, values)) == {float} else [_cell(value) for value in values]


def _cell(value: object) -> Cell:
    """Dates, truth values and nested objects become text."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    return "" if value is None else str(value)


READERS: dict[str, Callable[[Path], Table]] = {
    ".xlsx": _read_workbook,
    ".json": _read_json,
    ".npz": _read_npz,
}
