"""Who may call: holders of the token or, without one, programs on this machine. Never another site's page."""

import base64
import hmac
import ipaddress
import re

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from service.api.problems import problem_response

HOST_HEADER = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<plain>[^:]+))(?::\d+)?")
OPEN_PATH = "/healthz"
# On the first challenge a browser asks for a password, and then sends it with every request of the pages.
CHALLENGES = {"WWW-Authenticate": 'Basic realm="evodesigner", Bearer realm="evodesigner"'}
PROTECTIVE_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"DENY")]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """The Host check stops a foreign name that resolves to this machine, the Origin check a foreign page.

    With a token any Host will do, since a page under a foreign name does not have the token.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *PROTECTIVE_HEADERS]
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_protected)

    def _refusal(self, request: Request) -> Response | None:
        if self._token is None and not _names_loopback(request.headers.get("host", "")):
            return problem_response(request, 403, "The Host header must be localhost or a loopback address.")
        if _is_from_another_site(request):
            return problem_response(request, 403, "Requests from a page of another origin are refused.")
        if self._token is None or request.scope["path"] == OPEN_PATH:
            return None
        if hmac.compare_digest(_offered_token(request), self._token.encode()):
            return None
        detail = "Send the API token as 'Authorization: Bearer TOKEN'. In a browser, it is the password."
        return problem_response(request, 401, detail, headers=CHALLENGES)


def _names_loopback(host: str) -> bool:
    match = HOST_HEADER.fullmatch(host)
    return match is not None and is_loopback(match["bracketed"] or match["plain"])


def _is_from_another_site(request: Request) -> bool:
    """An image or a script tag sends no Origin, but does send Sec-Fetch-Site. A link may be followed."""
    headers = request.headers
    if "origin" in headers:
        host = headers.get("host", "").lower()
        return headers["origin"].lower() not in (f"http://{host}", f"https://{host}")
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _offered_token(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return b""
    return credentials.strip().encode() if scheme.lower() == "bearer" else b""
