"""`evodesigner serve`: the HTTP service."""

from typing import Annotated

import typer

from service.commands.errors import explained_errors


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="A loopback address.")] = "127.0.0.1",
) -> None:
    """Serve designs and the catalogue over HTTP, to this machine only."""
    import uvicorn

    from service.api.access import is_loopback

    with explained_errors():
        if not is_loopback(host):
            raise ValueError(
                f"--host {host} is not a loopback address. The service has no authentication, so it serves "
                "this machine only: use 127.0.0.1, ::1 or localhost."
            )
    from service.api.app import create_app

    typer.echo("Loading the kernels. The first start after an install compiles them.", err=True)
    uvicorn.run(create_app(), host=host, port=port, proxy_headers=False)
