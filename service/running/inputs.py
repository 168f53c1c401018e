"""The optional files that a run starts from."""

from collections.abc import Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import typer

from designer.designs import Design, DesignChoice
from designer.domain import Domain
from designer.variables import Categorical, Variable
from modular_ec.compiled import Floats
from service.tables import read_samples
from service.tables.formats import read_table
from service.tables.roles import has_column


def samples_in(
    path: Path, objective: str | None, space: Mapping[str, Variable]
) -> tuple[Any, Floats, Floats]:
    """Points, values, and the constraint values in the columns constraint_1, constraint_2 and so on."""
    samples, domain, table = read_samples(path, objective, space=space), Domain(space), read_table(path, None)
    names = list(takewhile(lambda name: has_column(table, name), (f"constraint_{n}" for n in count(1))))
    constraints = np.array([read_samples(path, name, space=space).y for name in names])
    # A fixed variable needs no column: its lower bound is its value.
    columns = {
        name: np.full(len(samples.y), low) for name, (low, _) in zip(space, domain.space.bounds, strict=True)
    } | dict(zip(samples.names, samples.x.T, strict=True))
    points = {
        name: [each.choices[int(place)] for place in columns[name]]
        if isinstance(each, Categorical)
        else columns[name]
        for name, each in space.items()
    }
    for note in samples.notes:
        typer.echo(f"{path.name}: {note}", err=True)
    return points, samples.y, constraints.reshape(len(names), len(samples.y)).T


def design_named(text: str) -> DesignChoice:
    """A file if it exists or ends in .json; otherwise the name of a preset."""
    path = Path(text)
    if not path.is_file() and path.suffix.lower() != ".json":
        return text
    try:
        return Design.from_json(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path.name} is not a design: {error}") from error
