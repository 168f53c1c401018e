"""`evodesigner run`: optimise an external program or a Python function."""

import json
import math
import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors

_KILLED_BY_SIGNAL = 128


def run(
    budget: Annotated[int, typer.Option(min=1, help="Evaluations in all. Raise it to go on with a run.")],
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="-- COMMAND {name} ...",
            help="Runs without a shell. Its last line of output is the value.",
            show_default=False,
        ),
    ] = None,
    space_file: Annotated[
        Path | None,
        typer.Option("--space", exists=True, dir_okay=False, help="The variables, as TOML or JSON."),
    ] = None,
    permutation: Annotated[
        int | None, typer.Option(min=1, help="In place of --space: search the {order} of so many items.")
    ] = None,
    objective: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="In place of a command; it gets a dict.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", file_okay=False, help="The run's folder.", show_default="SPACE-run"),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Evaluations to run at once.")] = 1,
    timeout: Annotated[float, typer.Option(help="Seconds after which an evaluation fails.")] = math.inf,
    time_limit: Annotated[float, typer.Option(help="Start no evaluation after so many seconds.")] = math.inf,
    target: Annotated[float | None, typer.Option(help="Stop at a feasible value as good as this.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="With one worker, it repeats a run.")] = None,
    maximize: Annotated[bool, typer.Option("--maximize", help="Higher values are better.")] = False,
    n_objectives: Annotated[
        int | None, typer.Option(min=1, help="How many values an evaluation gives.", show_default="1")
    ] = None,
    directions: Annotated[
        str | None,
        typer.Option(metavar="min,max,...", help="One for each objective; it also sets their number."),
    ] = None,
    front_size: Annotated[
        int | None,
        typer.Option(min=0, help="The most points of a front to print; 0 for all.", show_default="210"),
    ] = None,
    noisy: Annotated[bool, typer.Option("--noisy", help="A point's value varies between calls.")] = False,
    samples: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A table of earlier evaluations.")
    ] = None,
    samples_objective: Annotated[
        list[str] | None,
        typer.Option(help="Its column of values; repeat for several.", show_default="by its name"),
    ] = None,
    design: Annotated[str | None, typer.Option(help="A design's JSON file, or a preset's name.")] = None,
    model: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A model that `train` made.")
    ] = None,
    report: Annotated[Path | None, typer.Option(dir_okay=False, help="Write an HTML report here.")] = None,
) -> None:
    """Optimise a program. Repeat the same command to resume. Prints the result as JSON."""
    with explained_errors(), ExitStack() as stack:
        if os.name != "posix":
            raise ValueError("this command needs process groups: use Linux, macOS or WSL.")
        if bool(command) == (objective is not None):
            raise ValueError("give either a command after --, or --objective module:function.")
        if (space_file is None) == (permutation is None):
            raise ValueError("give either --space FILE, or --permutation N.")
        if not (timeout > 0 and time_limit > 0) or math.isnan(target or 0):
            raise ValueError("--timeout and --time-limit must be above 0, and --target a number.")

        from designer import Optimizer, Permutation, write_report
        from designer.standings import FRONT_SIZE
        from service.running import display, inputs
        from service.running.campaign import Campaign, NeverWorkedError
        from service.running.children import Children
        from service.running.folder import Folder, locked
        from service.running.function import Function
        from service.running.points import names_of
        from service.running.program import Program
        from service.running.template import Template
        from service.space_file import read_space

        objectives, are_maximised = inputs.objectives_of(n_objectives, directions, maximize)
        if target is not None and objectives > 1:
            raise ValueError("--target is for one objective.")
        space = read_space(space_file) if space_file else Permutation(permutation or 0)
        output = output or Path(f"{space_file.stem if space_file else 'order'}-run")
        if report and not (report.parent.is_dir() or report.parent.resolve() == output.resolve()):
            raise ValueError(f"the folder {report.parent} for --report does not exist.")
        fresh = Optimizer(
            space,
            budget=budget,
            n_objectives=objectives,
            seed=seed,
            samples=inputs.samples_in(samples, samples_objective or [], space, objectives)
            if samples
            else None,
            design=inputs.design_named(design) if design else None,
            maximize=are_maximised,
            noisy=noisy,
            workers=workers,
            model=model,
        )
        children = stack.enter_context(closing(Children()))
        simulator = (
            Program(Template(command, names_of(fresh.configuration.domain)), timeout, children, objectives)
            if command
            else Function(str(objective), timeout, children, objectives)
        )
        stack.enter_context(locked(output))
        identity = command or ["--objective", str(objective)]
        folder = Folder(output, identity, fresh, model, same_seed=seed is not None)
        campaign = Campaign(folder, simulator, children)
        try:
            with display.progress_bar(folder.optimizer) as watch:
                reason = campaign.run(workers, target, time_limit, watch)
        except NeverWorkedError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None
        folder.rewrite_history()
        result = folder.optimizer.result(
            reason, front_size=FRONT_SIZE if front_size is None else front_size or None
        )
        typer.echo(json.dumps(display.summary(result, folder.history.path), indent=2, allow_nan=False))
        if report:
            write_report(result, report)
    if campaign.signal is not None:
        raise typer.Exit(_KILLED_BY_SIGNAL + campaign.signal)
    raise typer.Exit(int(campaign.is_broken or not result.success))
