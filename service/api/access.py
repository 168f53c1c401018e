"""Who may call: programs on this machine, but no page that a browser has loaded from elsewhere."""

import ipaddress
import re

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from service.api.problems import problem_response

HOST_HEADER = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class LocalCallersOnly:
    """The Host check stops a foreign name that resolves to this machine, the Origin check a foreign page."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self.app
        if scope["type"] == "http" and (objection := _objection(request := Request(scope))):
            responder = problem_response(request, 403, objection)
        await responder(scope, receive, send)


def _objection(request: Request) -> str | None:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    match = HOST_HEADER.fullmatch(host)
    if not match or not is_loopback(match["bracketed"] or match["plain"]):
        return "The Host header must be localhost or a loopback address."
    if origin is not None and origin.lower() != f"http://{host}".lower():
        return "Requests from a page of another origin are refused."
    return None
