"""How every command reports bad input: one line on stderr, and exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import typer


@contextmanager
def explained_errors(extra: str | None = None) -> Iterator[None]:
    """`extra` names the optional dependencies that the enclosed imports need."""
    try:
        yield
    except ModuleNotFoundError as error:
        if extra is None:
            raise
        _fail(f"{error}. {install_advice(extra)}")
    except (ValueError, OSError) as error:
        _fail(str(error))


def install_advice(extra: str) -> str:
    return f"Install the {extra} extra: in the project's folder, run  pip install '.[{extra}]'"


def _fail(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(2)
