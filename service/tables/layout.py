"""Find the table in a sheet of rows: its header, and which rows are titles, remarks or totals."""

import re
from collections import Counter
from itertools import zip_longest

from service.tables.numbers import is_blank, is_number, is_text
from service.tables.table import Cell, Row, Table, check_cell_count, listed

ROWS_EXAMINED = 100
TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?\b.*|sum(me)?:?|gesamt:?", re.IGNORECASE)
STATISTIC = re.compile(
    r"(mean|average|avg|median|min(imum)?|max(imum)?|std|stdev|sd|count|best):?", re.IGNORECASE
)
WRITTEN_ORDER = re.compile(r"[\[(]?\d+([ ,]+\d+)+[\])]?")

Sheet = dict[int, Row]  # by position in the file


def table_from_rows(sheet: Sheet, unit: str) -> Table:
    sheet = {position: row for position, row in sheet.items() if not all(map(is_blank, row))}
    top = dict(list(sheet.items())[:ROWS_EXAMINED])
    numeric = _numeric_columns(top)
    if len(numeric) == 0:
        raise ValueError(
            "no rows of numbers were found. Give one sample a row, with plain numbers in columns that are "
            "separated by commas, semicolons or tabs."
        )
    header, titles = _find_header(top, numeric)
    for position in titles:
        del sheet[position]
    names = sheet.pop(header) if header is not None else []

    skipped = {"title or unit rows": titles, **_remove_other_rows(sheet, names, numeric)}
    notes = [f"Skipped {kind}: {listed(unit, places)}." for kind, places in skipped.items() if places]
    if not sheet:
        raise ValueError("the table has a header but no samples. Add one row per evaluation.")
    width = len(names) or Counter(map(len, sheet.values())).most_common(1)[0][0]
    check_cell_count(width * len(sheet))
    notes += _even_out(sheet, width, unit)

    columns = list(zip(*sheet.values(), strict=True))
    if header is None:
        notes.append("There is no header, so the columns are named by position.")
        names = [f"column {index + 1}" for index in range(width)]
    elif _counts_from_zero(names):
        notes.append(f"Took {unit} {header} for a header, since it counts 0, 1, ... as pandas writes one.")
    return Table([_name(cell) for cell in names], [*columns], list(sheet), unit, notes)


def may_label_a_summary(label: str) -> bool:
    """Whether a row that starts with this cell could be a total, a statistic or a remark."""
    return not label or label[0] == "#" or bool(TOTAL.fullmatch(label) or STATISTIC.fullmatch(label))


def _name(cell: Cell) -> str:
    """numpy.savetxt begins its header with "# "."""
    return " ".join(cell.split()).removeprefix("# ") if isinstance(cell, str) else f"{cell:g}"


def _numeric_columns(top: Sheet) -> list[int]:
    check_cell_count(len(top) * max(map(len, top.values()), default=0))
    counts = [sum(map(is_number, column)) for column in zip_longest(*top.values(), fillvalue="")]
    most = max(counts, default=0)
    return [index for index, count in enumerate(counts) if 3 * count > most]


def _is_wording(cell: Cell) -> bool:
    """An order, such as "2 0 1", is text too, but its row is a sample even if that has no value."""
    return is_text(cell) and not WRITTEN_ORDER.fullmatch(str(cell).strip())


def _cells(row: Row, indices: list[int]) -> Row:
    return [row[index] for index in indices if index < len(row)]


def _counts_from_zero(row: Row) -> bool:
    numbers = [_name(cell) for cell in row if is_number(cell)]
    return len(numbers) > 1 and numbers == [str(index) for index in range(len(numbers))]


def _find_header(top: Sheet, numeric: list[int]) -> tuple[int | None, list[int]]:
    """The header's position, if there is one, and those of the other rows that come before the samples."""
    before_samples: list[int] = []
    wordy: list[int] = []
    for position, row in top.items():
        cells = _cells(row, numeric)
        number_count = sum(map(is_number, cells))
        if _counts_from_zero(row) and not any(_names_columns(top[above], numeric) for above in wordy):
            return position, before_samples
        if 2 * number_count > len(numeric) and not any(map(is_text, cells)):
            break
        before_samples.append(position)
        if number_count == 0 and any(map(_is_wording, row)):
            wordy.append(position)

    candidates = [position for position in wordy if _names_columns(top[position], numeric)]
    if not candidates:
        return None, wordy
    # Names are distinct, unlike the units below them or the groups above them.
    header = max(candidates, key=lambda position: len({_name(cell) for cell in top[position]} - {""}))
    return header, [p for p in before_samples if p < header or (p > header and p in wordy)]


def _names_columns(row: Row, numeric: list[int]) -> bool:
    return 2 * sum(not is_blank(cell) for cell in _cells(row, numeric)) > len(numeric)


def _label(row: Row) -> str:
    return next(str(cell).strip() for cell in row if not is_blank(cell))


def _remove_other_rows(sheet: Sheet, header: Row, numeric: list[int]) -> dict[str, list[int]]:
    """Take out the rows that are not samples, and return their positions by kind."""
    labels = {position: _label(row) for position, row in sheet.items()}
    label_counts = Counter(labels.values())
    repeats, remarks, totals = [], [], []
    at_the_end = True
    for position, row in reversed(sheet.items()):
        label = labels[position]
        # A label such as "max" or "sum" that many rows share is a setting, not a summary.
        is_shared = label_counts[label] > 1
        is_statistic = at_the_end and not is_shared and STATISTIC.fullmatch(label)
        is_total = TOTAL.fullmatch(label) and not (is_shared and label == "sum")
        if row == header:
            repeats.append(position)
        elif is_total or is_statistic:
            totals.append(position)
        elif (
            (at_the_end or label[0] == "#")
            and _is_wording(label)
            and not any(map(is_number, _cells(row, numeric)))
        ):
            remarks.append(position)
        else:
            at_the_end = False
    for position in (*repeats, *remarks, *totals):
        del sheet[position]
    return {"repeats of the header": repeats[::-1], "remarks": remarks[::-1], "summary rows": totals[::-1]}


def _even_out(sheet: Sheet, width: int, unit: str) -> list[str]:
    """Give every row the table's width, and return a note on those that were short."""
    short = []
    for position, row in sheet.items():
        if surplus := [cell for cell in row[width:] if not is_blank(cell)]:
            raise ValueError(
                f"{unit} {position} has {len(row)} cells for {width} columns, so {surplus[0]!r} is "
                "left over. Name every column in the header, and quote numbers that contain a comma."
            )
        if len(row) < width:
            short.append(position)
        if len(row) != width:
            sheet[position] = row[:width] + [""] * (width - len(row))
    return [f"Too few cells, so the last ones count as empty: {listed(unit, short)}."] if short else []
