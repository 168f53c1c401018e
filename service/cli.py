"""The `evodesigner` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from service.commands.bench import bench
from service.commands.compiling import announcing_compilation
from service.commands.design import design
from service.commands.flowshop import flowshop
from service.commands.modules import modules
from service.commands.morl import morl
from service.commands.plan import plan
from service.commands.run import run
from service.commands.serve import serve
from service.commands.train import train

# These run no code of the user's in this process, so nothing relies on the garbage collector to be closed.
_SELF_CONTAINED = {"design", "run", "modules", "flowshop", "plan"}
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Design an optimiser from samples of a problem.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (design, run, modules, serve, train, bench, flowshop, plan, morl):
    # The service says in its own log that it compiles.
    app.command()(command if command is serve else announcing_compilation(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"evodesigner {version('evodesigner')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Typer takes the options that precede a subcommand from this signature."""


def main() -> None:
    if _SELF_CONTAINED.intersection(sys.argv[1:2]):
        # Searching numba's objects for garbage, at the start and at the exit, is a third of a short command.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    app()
