"""`evodesigner design`: an optimiser from a table of earlier evaluations."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors
from service.design_record import MOST_EVALUATIONS


def design(
    table: Annotated[
        Path, typer.Argument(metavar="SAMPLES", help="One evaluation a row: CSV, TSV, xlsx, JSON or npz.")
    ],
    budget: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MOST_EVALUATIONS,
            metavar="N",
            help="New evaluations to design for.",
            show_default="200 a variable",
        ),
    ] = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(
            help="LOW:HIGH for all variables, or NAME=LOW:HIGH for one. Repeatable.",
            show_default="the samples' range",
        ),
    ] = None,
    space_file: Annotated[
        Path | None,
        typer.Option("--space", exists=True, dir_okay=False, help="The variables, as TOML or JSON."),
    ] = None,
    objective: Annotated[
        str | None, typer.Option(help="The objective's column.", show_default="by its name, or the last")
    ] = None,
    variables: Annotated[
        list[str] | None,
        typer.Option(
            help="The variables' columns, separated by commas. Repeatable.", show_default="all others"
        ),
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="'.' or ',', if the file leaves it open.")] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Higher values are better.")] = False,
    noisy: Annotated[bool, typer.Option("--noisy", help="A point's value varies between calls.")] = False,
    workers: Annotated[int, typer.Option(min=1, help="Evaluations that will run at once.")] = 1,
    model: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="A model that `train` made, in place of the shipped one."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Write the design here, not to stdout."),
    ] = None,
) -> None:
    """Design an optimiser from samples. Prints the design as JSON, and its tree and notes on stderr."""
    from designer.files import write_atomically
    from service.sample_space import space_of
    from service.space_file import read_space
    from service.table_design import design_for
    from service.tables import read_samples

    with explained_errors():
        if space_file and (bounds or variables):
            raise ValueError("--space gives the variables and their bounds: drop --bounds and --variables.")
        if output and output.exists() and any(path and output.samefile(path) for path in (table, space_file)):
            raise ValueError(f"--output would overwrite the input {output}. Name another file.")
        if output and not output.parent.is_dir():
            raise ValueError(f"the folder {output.parent} for --output does not exist.")
        space = read_space(space_file) if space_file else None
        names = [name for listing in variables for name in listing.split(",")] if variables else None
        samples = read_samples(table, objective, names, decimal=decimal, space=space)
        if space is None:
            space, notes = space_of(samples, bounds or [])
            samples = replace(samples, notes=(*samples.notes, *notes))
        plan, record = design_for(
            samples, space, budget=budget, maximize=maximize, noisy=noisy, workers=workers, model=model
        )
        text = json.dumps(record, indent=2, allow_nan=False)
        if output:
            write_atomically(output, f"{text}\n".encode())
    typer.echo("\n".join([*plan.notes, plan.workflow.tree()]), err=True)
    if not output:
        typer.echo(text)
