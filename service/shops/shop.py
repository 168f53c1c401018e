"""What every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from modular_ec.compiled import Floats
from service.tables.samples import _parse_columns
from service.tables.table import Table

JOBS, MACHINES = "jobs", "machines"
ASK_FOR_ROWS = "Say which with --rows jobs or --rows machines."


@dataclass
class Shop:
    times: Floats  # (jobs, machines)
    jobs: Sequence[str] | None = None
    machines: Sequence[str] | None = None
    notes: list[str] = field(default_factory=list)  # what was chosen or skipped


def times_in(table: Table, columns: list[int], decimal: str | None) -> Floats:
    """The numbers in these columns of a table without bulk. Each must be a time."""
    times = _parse_columns(table, columns, decimal)
    for row, column in np.argwhere(~(np.isfinite(times) & (times >= 0)))[:1]:
        cell = str(table.columns[columns[column]][row]).strip()
        place = f"{table.place(row)}, column {table.names[columns[column]]!r}"
        if not cell:
            raise ValueError(
                f"{place}: the time is missing. Every row needs {len(columns)} times; write 0 where a job "
                "takes no time on a machine."
            )
        raise ValueError(f"{place}: {cell!r:.60} is no time. Write a finite number of at least 0.")
    return times
