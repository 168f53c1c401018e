"""Says on stderr that a command waits for the compiler, as the first after an install does."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

NOTICE = "Compiling numerical code on its first use, which can take half a minute. Later runs reuse it."
_OWN_PACKAGES = ("designer.", "modular_ec.")


def announcing_compilation(command: Callable[..., Any]) -> Callable[..., Any]:
    """numba is imported only when the command runs, so that its `--help` stays instant."""

    @wraps(command)
    def announcing(**options: Any) -> Any:
        from numba.core import event

        class Announcer(event.Listener):
            has_spoken = False

            def on_start(self, compilation: event.Event) -> None:
                # A user's own kernels may compile in every run.
                module = compilation.data["dispatcher"].py_func.__module__ or ""
                if module.startswith(_OWN_PACKAGES) and not self.has_spoken:
                    self.has_spoken = True
                    typer.echo(NOTICE, err=True)

            def on_end(self, compilation: event.Event) -> None:
                """Nothing follows the notice, since more kernels may come."""

        with event.install_listener("numba:compile", Announcer()):
            return command(**options)

    return announcing
