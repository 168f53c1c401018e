"""The `evodesigner` command. Each subcommand imports what it needs only when it runs."""

import typer

from service.commands.bench import bench
from service.commands.train import train

app = typer.Typer(
    help="Design an optimiser from samples of a problem.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (train, bench):
    app.command()(command)


def main() -> None:
    app()
