"""`evodesigner plan`: solve a classical planning problem."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors

_UNSOLVABLE, _OUT_OF_LIMITS, _GAVE_UP = 3, 4, 5


def plan(
    domain: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A PDDL domain, or a SAS file.")
    ],
    problem: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A PDDL problem; none with a SAS file.")
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            help="A model folder; alternation, random, ff, cg, cea or add; or a shipped policy: barman, "
            "blocksworld, childsnack, rovers, sokoban or visitall.",
            show_default="the domain's shipped policy, or else alternation",
        ),
    ] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds, translation included.")] = None,
    step_limit: Annotated[int | None, typer.Option(min=1, help="Entries taken from the open lists.")] = None,
    memory_limit: Annotated[
        float | None, typer.Option(help="Megabytes, translation included.", show_default="about 4,200")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For random choices of a list.")] = 0,
) -> None:
    """Find a plan. Prints one action a line, and statistics on stderr.

    Exit status: 0 solved, 2 bad input, 3 unsolvable, 4 out of limits, 5 cg or cea alone gave up.
    """
    from designer import planning

    # An exit unwinds the stack, which ends the translator and removes its files.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with explained_errors():
            result = planning.plan(
                domain,
                problem,
                policy=policy,
                time_limit=time_limit,
                step_limit=step_limit,
                memory_limit=memory_limit,
                seed=seed,
            )
    finally:
        signal.signal(signal.SIGTERM, previous)

    for action in result.actions or ():
        typer.echo(action)
    statistics = {
        "outcome": result.outcome,
        "policy": result.policy,
        "plan length": None if result.actions is None else len(result.actions),
        "plan cost": result.cost,
        "steps": result.steps,
        "expansions": result.expansions,
        "states": result.states,
        "seconds": f"{result.seconds:.2f}",
    }
    for name, value in statistics.items():
        if value is not None:
            typer.echo(f"{name}: {value}", err=True)
    outcomes = planning.Outcome
    statuses = {outcomes.SOLVED: 0, outcomes.UNSOLVABLE: _UNSOLVABLE, outcomes.GAVE_UP: _GAVE_UP}
    raise typer.Exit(statuses.get(result.outcome, _OUT_OF_LIMITS))
