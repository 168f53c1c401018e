"""The options and optional files that a run starts from."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import typer

from designer.designs import Design, DesignChoice
from designer.domain import Domain
from designer.inputs import checked_objectives
from designer.variables import Categorical, Permutation, Variable
from modular_ec.compiled import Floats
from service.running.points import ORDER
from service.tables import read_samples
from service.tables.formats import read_table
from service.tables.history_columns import constraint_name, value_names
from service.tables.roles import has_column
from service.tables.samples import Samples

_IS_MAXIMISED = {"min": False, "minimize": False, "max": True, "maximize": True}


def objectives_of(count: int | None, directions: str | None, maximize: bool) -> tuple[int, list[bool]]:
    """How many there are, and for each whether it is maximised."""
    if directions is None:
        objectives = checked_objectives(count or 1)
        return objectives, [maximize] * objectives
    words = directions.lower().replace(",", " ").split()
    if not words or not _IS_MAXIMISED.keys() >= set(words):
        raise ValueError(
            f"--directions takes min or max for each objective, as in min,max; not {directions!r}."
        )
    if maximize or count not in (None, len(words)):
        raise ValueError(
            f"--directions has {len(words)} entries, and contradicts --maximize or --n-objectives."
        )
    return len(words), [_IS_MAXIMISED[word] for word in words]


def samples_in(
    path: Path, columns: list[str], space: Mapping[str, Variable] | Permutation, objectives: int
) -> tuple[Any, Floats, Floats]:
    """Points, the values in `columns`, and constraint values in constraint_1, constraint_2 and so on."""
    if columns and len(columns) != objectives:
        raise ValueError(f"give --samples-objective once for each of the {objectives} objectives.")
    table = read_table(path, None)
    names: list[str | None] = (
        [None] if objectives == 1 and not columns else [*(columns or value_names(objectives))]
    )
    constraints = takewhile(lambda name: has_column(table, name), map(constraint_name, count(1)))
    names += constraints
    if isinstance(space, Permutation):
        readings = [read_samples(path, name, [ORDER]) for name in names]
    else:
        readings = [read_samples(path, name, space=space) for name in names]
    for note in _notes(readings[:objectives]):
        typer.echo(f"{path.name}: {note}", err=True)
    # Only a last row, taken for a total, can be in one reading and not in another.
    kept = min(len(each.y) for each in readings)
    results = np.column_stack([each.y[:kept] for each in readings])
    samples = replace(readings[0], x=readings[0].x[:kept])
    if isinstance(space, Permutation):
        points: Any = _orders(samples, space.size, path)
    else:
        points = _columns(samples, space)
    return points, results[:, :objectives], results[:, objectives:]


def _notes(readings: list[Samples]) -> list[str]:
    """Each reading knows of one objective, and takes an order for a category: it must not say so."""
    notes = dict.fromkeys(note for each in readings for note in each.notes)
    untrue: tuple[str, ...] = (f"Column {ORDER!r} is a category",)
    if len(readings) > 1:
        notes = {f"The objectives are {', '.join(repr(each.objective) for each in readings)}.": None} | notes
        untrue += ("The objective is", "Ignored the columns", "Read a run's history")
    return [note for note in notes if not note.startswith(untrue)]


def _columns(samples: Samples, space: Mapping[str, Variable]) -> dict[str, Any]:
    """A fixed variable needs no column: its lower bound is its value."""
    found = dict(zip(samples.names, samples.x.T, strict=True))
    columns = {
        name: found.get(name, np.full(len(samples.x), low))
        for name, low in zip(space, Domain(space).space.bounds[:, 0], strict=True)
    }
    return {
        name: [each.choices[int(place)] for place in columns[name]]
        if isinstance(each, Categorical)
        else columns[name]
        for name, each in space.items()
    }


def _orders(samples: Samples, size: int, path: Path) -> list[list[int]]:
    labels = next(iter(samples.choices.values()), None)
    texts = [str(code if labels is None else labels[int(code)]) for code in samples.x[:, 0]]
    orders = [text.strip("[]()").replace(",", " ").split() for text in texts]
    for order, position in zip(orders, samples.positions, strict=False):
        if len(order) != size or not all(map(str.isdecimal, order)):
            raise ValueError(
                f"{path.name}: in {samples.unit} {position}, "
                f"{ORDER!r} must be {size} whole numbers with spaces between."
            )
    return [list(map(int, order)) for order in orders]


def design_named(text: str) -> DesignChoice:
    """A file if it exists or ends in .json; otherwise the name of a preset."""
    path = Path(text)
    if not path.is_file() and path.suffix.lower() != ".json":
        return text
    try:
        return Design.from_json(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is not a design: {error}") from error
