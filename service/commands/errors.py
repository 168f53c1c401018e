"""How every command reports bad input: one line on stderr, and exit status 2."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import typer

from designer.extras import MissingExtraError, needing


@contextmanager
def explained_errors(extra: str | None = None) -> Iterator[None]:
    """`extra` names the optional dependencies that the enclosed imports need."""
    try:
        with nullcontext() if extra is None else needing(extra):
            yield
    except (ValueError, OSError, MissingExtraError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(2) from None
