"""What every file format is read into, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from modular_ec.compiled import Floats

MOST_BYTES = 256 * 2**20
MOST_CELLS = 10_000_000
PLACES_LISTED = 5

Cell = str | float
Row = list[Cell]
Column = Sequence[Cell] | Floats


@dataclass(frozen=True)
class Bulk:
    """Rows that hold a plain number in every column but those of text, and are already converted."""

    positions: list[int]
    numbers: Floats  # (rows, columns), 0 in the columns of text
    texts: dict[int, list[str]]  # the cells of those columns, by index


@dataclass
class Table:
    """Named columns of equal length, whose cells are not yet interpreted."""

    names: list[str]  # "" where the header has a gap
    columns: list[Column]
    positions: Sequence[int]  # of each row in the file, from 1
    unit: str  # what a position counts: "line" or "row"
    notes: list[str] = field(default_factory=list)
    semicolons: bool = False  # Such files come from places where 1.234 may mean a thousand and more.
    bulk: Bulk | None = None  # rows besides those in `columns`

    def place(self, row: int) -> str:
        return f"{self.unit} {self.positions[row]}"

    def whole_column(self, index: int) -> list[Cell]:
        """The cells in `columns`, then those in `bulk`."""
        cells = list(self.columns[index])
        if self.bulk is None:
            return cells
        return cells + (self.bulk.texts.get(index) or self.bulk.numbers[:, index].tolist())


def listed(unit: str, positions: Sequence[int | str]) -> str:
    """For example "line 4" or "lines 1, 2, 3, 4, 5 and 7 more"."""
    shown = ", ".join(map(str, positions[:PLACES_LISTED]))
    more = f" and {len(positions) - PLACES_LISTED} more" if len(positions) > PLACES_LISTED else ""
    return f"{unit}{'s' if len(positions) > 1 else ''} {shown}{more}"


def check_cell_count(count: int) -> None:
    if count > MOST_CELLS:
        raise ValueError(f"the table has more than {MOST_CELLS:,} cells. Keep fewer rows or columns.")


def check_byte_count(count: int) -> None:
    if count > MOST_BYTES:
        raise ValueError(f"the file holds more than {MOST_BYTES // 2**20} MB. Keep fewer rows or columns.")
