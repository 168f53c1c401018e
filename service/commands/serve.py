"""`evodesigner serve`: the HTTP service."""

import os
import re
import signal
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors
from service.settings import Settings

TOKEN_VARIABLE = "EVODESIGNER_TOKEN"
SHORTEST_TOKEN = 16
SECONDS_TO_FINISH_REQUESTS = 20
# A client evaluates between two requests, and simple ones fail on a connection that was closed meanwhile.
SECONDS_TO_KEEP_CONNECTIONS = 600


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, typer.Option(help=f"Any but a loopback address needs an API token, as in {TOKEN_VARIABLE}.")
    ] = "127.0.0.1",
    data_dir: Annotated[
        Path | None,
        typer.Option(
            file_okay=False,
            envvar="EVODESIGNER_DATA_DIR",
            help="Where the SQLite database and the jobs' files are kept.",
            show_default="evodesigner in your user data folder",
        ),
    ] = None,
    database_url: Annotated[
        str | None,
        typer.Option(
            envvar="EVODESIGNER_DATABASE_URL", help="postgresql://user@host/name, in place of SQLite."
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, envvar="EVODESIGNER_TOKEN_FILE", help="A file with the API token."
        ),
    ] = None,
    job_workers: Annotated[
        int, typer.Option(min=0, help="Training jobs that this process runs at once.")
    ] = 1,
    ray_address: Annotated[
        str | None,
        typer.Option(envvar="EVODESIGNER_RAY_ADDRESS", help="A Ray cluster for the jobs' rollouts."),
    ] = None,
) -> None:
    """Serve designs, studies and training jobs over HTTP."""
    from platformdirs import user_data_path

    from service.api.access import is_loopback

    with explained_errors():
        token = _token(token_file)
        if token is None and not is_loopback(host):
            raise ValueError(
                f"--host {host} is not a loopback address, so the service needs an API token. Put one in "
                f"{TOKEN_VARIABLE}, or in a file that --token-file names."
            )
    folder = (data_dir or user_data_path("evodesigner", appauthor=False)).resolve()
    _run(Settings(folder, database_url or None, token, ray_address or None, job_workers), host, port)


def _token(file: Path | None) -> str | None:
    """The variable is removed, so that the jobs' processes do not inherit it."""
    token = os.environ.pop(TOKEN_VARIABLE, None)
    if file is not None:
        if token is not None:
            raise ValueError(f"give the API token in {TOKEN_VARIABLE} or with --token-file, not both.")
        token = file.read_text(encoding="utf-8-sig")
    if token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", token := token.strip()):
        raise ValueError(
            f"the API token must be at least {SHORTEST_TOKEN} ASCII letters, digits or signs, without "
            "spaces. Make one with  openssl rand -hex 24"
        )
    return token


def _run(settings: Settings, host: str, port: int) -> None:
    import uvicorn

    from service.api.app import create_app
    from service.api.observation import log, log_as_json
    from service.jobs.supervisor import job_workers

    log_as_json()
    # uvicorn raises the signal again once it has stopped. By default that would skip stopping the workers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as running:
        with explained_errors("postgres" if settings.database_url else None):
            app = create_app(settings)
            running.enter_context(job_workers(replace(settings, token=None)))
        log.info("loading the kernels, which the first start compiles", data_dir=str(settings.data_dir))
        uvicorn.run(
            app,
            host=host,
            port=port,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=SECONDS_TO_KEEP_CONNECTIONS,
            timeout_graceful_shutdown=SECONDS_TO_FINISH_REQUESTS,
        )
