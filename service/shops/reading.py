"""From a file to a flow shop, whatever its format."""

import re
from os import PathLike
from pathlib import Path

from service.shops.plain import shop_in_table
from service.shops.shop import JOBS, MACHINES, Shop
from service.shops.sized import shop_after_its_size
from service.tables.delimited import read_delimited
from service.tables.formats import READERS
from service.tables.layout import ROWS_EXAMINED, table_from_rows
from service.tables.numbers import DECIMAL_MARKS, is_number
from service.tables.table import Table, check_byte_count, check_cell_count

_DELIMITER = re.compile(r"[\t;|]|,(\s|$)")
_NUMBERED_NAME = re.compile(r"\b(job|machine) (?=\d)", re.IGNORECASE)


def read_shop(
    path: str | PathLike[str],
    *,
    rows: str | None = None,
    instance: int | None = None,
    decimal: str | None = None,
) -> Shop:
    """Read the times, or raise ValueError with the place, the value and the fix.

    `rows` says whether a row is one of the "jobs" or of the "machines". `instance` counts from 1, in a file
    that holds several. `decimal` is "." or ",", for a file that leaves it open.
    """
    if rows not in (None, JOBS, MACHINES):
        raise ValueError(f"rows must be {JOBS!r} or {MACHINES!r}, but is {rows!r}.")
    if decimal not in (None, *DECIMAL_MARKS):
        raise ValueError(f"decimal must be '.' or ',', but is {decimal!r}.")
    try:
        return _read(Path(path), rows, instance, decimal)
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{Path(path).name}: this is not UTF-8 text. Save it as UTF-8, or as xlsx."
        ) from error
    except ValueError as error:
        raise ValueError(f"{Path(path).name}: {error}") from error


def _read(path: Path, rows: str | None, instance: int | None, decimal: str | None) -> Shop:
    check_byte_count(path.stat().st_size)
    if reader := READERS.get(path.suffix.lower()):
        table = reader(path)
    else:
        text = path.read_text(encoding="utf-8-sig")
        check_cell_count(sum(1 for _ in re.finditer(r"[^\s,;|]+|\n", text)))
        lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
        if not any(character.isdigit() for character in text):
            raise ValueError("there are no processing times. Give a row for each job, with a time a machine.")
        if shop := shop_after_its_size(lines, rows, instance, decimal):
            return shop
        table = _spaced_table(lines) or read_delimited(path, decimal)
    if instance not in (None, 1):
        raise ValueError(f"there is no instance {instance}: a plain table holds one.")
    return shop_in_table(table, rows, decimal)


def _spaced_table(lines: dict[int, str]) -> Table | None:
    """None unless spaces separate the numbers."""
    top = [line for line in list(lines.values())[:ROWS_EXAMINED] if re.search(r"\d", line)]
    spaced = [
        line for line in top if not _DELIMITER.search(line.strip()) and sum(map(is_number, line.split())) > 1
    ]
    if 2 * len(spaced) < len(top) or not spaced:
        return None
    sheet = {number: [*_NUMBERED_NAME.sub(r"\1_", line).split()] for number, line in lines.items()}
    return table_from_rows(sheet, "line")  # type: ignore[arg-type]
