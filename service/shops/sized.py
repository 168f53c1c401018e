"""Files that state the numbers of jobs and machines before the times: Taillard's, and the OR-Library's."""

import re
from typing import NamedTuple

from service.shops.shop import ASK_FOR_ROWS, JOBS, MACHINES, Shop, times_in
from service.tables.numbers import is_text
from service.tables.table import Table

_CAPTION = re.compile(r"number\W+of\W+jobs|^\W*(jobs\W+machines|n\W+m)\W*$", re.IGNORECASE)
# Jobs, machines, and in Taillard's files the seed and two bounds.
_SIZE_LENGTHS, _TAILLARD_LENGTH = range(2, 6), 5


class _Line(NamedTuple):
    number: int
    cells: list[str]
    is_captioned: bool  # as a size, by the text above it


def shop_after_its_size(
    text: dict[int, str], rows: str | None, instance: int | None, decimal: str | None
) -> Shop | None:
    """None if the file does not begin with a size."""
    lines = _lines_of_numbers(text)
    if not lines or not _begins_with_size(lines):
        return None
    blocks, start = [], 0
    while start < len(lines):
        count = _row_count(lines, start)
        blocks.append((lines[start], lines[start + 1 : start + 1 + count]))
        start += 1 + count
    if not 1 <= (chosen := 1 if instance is None else instance) <= len(blocks):
        raise ValueError(f"there is no instance {instance}: the file holds {len(blocks)}.")
    shop = _shop(*blocks[chosen - 1], rows, decimal)
    if instance is None and len(blocks) > 1:
        shop.notes.append(f"Took the first of {len(blocks)} instances. Choose another with --instance.")
    return shop


def _lines_of_numbers(text: dict[int, str]) -> list[_Line]:
    lines, is_captioned = [], False
    for number, line in text.items():
        cells = re.split(r"\s*[;|]\s*|,?\s+", line.strip(" \t\r,;"))
        cells = [cell.strip('"') for cell in (cells if len(cells) > 1 else cells[0].split(","))]
        if cells[0] and not is_text(cells[0]):
            lines.append(_Line(number, cells, is_captioned))
            is_captioned = False
        else:
            is_captioned |= bool(_CAPTION.search(line))
    return lines


def _size(line: _Line) -> tuple[int, int] | None:
    if len(line.cells) in _SIZE_LENGTHS and all(re.fullmatch(r"[0-9]{1,18}", cell) for cell in line.cells):
        jobs, machines = map(int, line.cells[:2])
        return (jobs, machines) if jobs and machines else None
    return None


def _begins_with_size(lines: list[_Line]) -> bool:
    if (size := _size(lines[0])) is None or len(lines) == 1:
        return size is not None and lines[0].is_captioned
    (jobs, machines), width = size, len(lines[1].cells)
    is_usual = len(lines[0].cells) in (_SIZE_LENGTHS.start, _TAILLARD_LENGTH)
    count = _rows_by_width(jobs, machines).get(width) if is_usual else None
    if lines[0].is_captioned or (count and width != len(lines[0].cells)):
        return True
    if count == len(lines) - 1:
        raise ValueError(
            f"line {lines[0].number} may be a row of times, or say that there are {jobs} jobs and {machines} "
            "machines. Write 'jobs machines' above it if it is the size, and else the columns' names."
        )
    return False


def _rows_by_width(jobs: int, machines: int) -> dict[int, int]:
    """In the OR-Library, each of a job's times follows its machine's number."""
    return {2 * machines: jobs, machines: jobs, jobs: machines}


def _has_machine_numbers(line: _Line, machines: int) -> bool:
    return len(line.cells) == 2 * machines and line.cells[::2] == [str(number) for number in range(machines)]


def _row_count(lines: list[_Line], start: int) -> int:
    """How many rows of times follow the size at `start`."""
    if (size := _size(lines[start])) is None:
        raise ValueError(
            f"line {lines[start].number} is a row too many for the size that is stated above it."
        )
    jobs, machines = size
    claim = f"line {lines[start].number} says that there are {jobs} jobs and {machines} machines, but"
    first = lines[start + 1 : start + 2]
    if first and len(lines[start].cells) < _TAILLARD_LENGTH and _has_machine_numbers(first[0], machines):
        count, width = jobs, 2 * machines
    elif first and len(first[0].cells) == machines:
        count, width = jobs, machines
    else:
        count, width = machines, jobs
    body = lines[start + 1 : start + 1 + count]
    for line in body:
        if len(line.cells) != width:
            raise ValueError(f"{claim} line {line.number} has {len(line.cells)} numbers, not {width}.")
    if len(body) < count:
        raise ValueError(f"{claim} only {len(body)} of {count} rows of times follow.")
    return count


def _shop(size_line: _Line, body: list[_Line], rows: str | None, decimal: str | None) -> Shop:
    jobs, machines = map(int, size_line.cells[:2])
    columns = list(range(len(body[0].cells)))
    if len(body) * len(columns) > jobs * machines:
        for line in body:
            if not _has_machine_numbers(line, machines):
                raise ValueError(
                    f"line {line.number} does not visit the machines 0 to {machines - 1} in turn."
                )
        found, columns = JOBS, columns[1::2]
    elif jobs != machines:
        found = JOBS if len(body) == jobs else MACHINES
    elif rows is None and len(size_line.cells) < _TAILLARD_LENGTH and jobs > 1:
        raise ValueError(f"with {jobs} jobs and {jobs} machines, a row may be either. {ASK_FOR_ROWS}")
    else:
        found = rows or MACHINES
    if rows not in (None, found):
        raise ValueError(f"by the size on line {size_line.number}, the rows are {found}, not {rows}.")
    cells = list(zip(*(line.cells for line in body), strict=True))
    names = [str(index + 1) for index in range(len(cells))]
    times = times_in(Table(names, [*cells], [line.number for line in body], "line"), columns, decimal)
    return Shop(times if found == JOBS else times.T)
