"""The addresses of the pages, and the files behind them."""

import mimetypes
from collections.abc import Awaitable, Callable
from importlib.resources import files
from pathlib import Path
from string import Template

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from service.web import charts

FOLDER = Path(__file__).parent
# For each entry of the menu, its addresses and their scripts in assets/pages. The menu links to the first.
SECTIONS = {
    "Design": {"/": "new-design", "/designs/{id}": "design"},
    "Studies": {"/studies": "studies", "/studies/{id}": "study"},
    "Catalogue": {"/catalogue": "catalogue", "/catalogue/{name}": "module"},
    "Workflow": {"/workflow": "workflow"},
    "Training": {"/training": "jobs", "/training/{id}": "job"},
    "Models": {"/models": "models"},
    "API": {"/docs": "api"},
}
# With Trusted Types, a browser refuses to parse any text as markup, except in parts/charts.js.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types charts"
)
# no-cache has the browser ask each time, so that an upgrade never leaves it with scripts of two releases.
HEADERS = {"Content-Security-Policy": POLICY, "Cache-Control": "no-cache"}


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    """None of these routes is in the OpenAPI document."""
    shell = Template((FOLDER / "shell.html").read_text(encoding="utf-8"))
    for section, scripts in SECTIONS.items():
        for path, script in scripts.items():
            page = shell.substitute(section=section, menu=_menu(section), script=script)
            app.router.add_route(path, _answering(page, HTMLResponse.media_type), include_in_schema=False)
    report_style = files("designer.report").joinpath("style.css").read_text(encoding="utf-8")
    app.router.add_route("/assets/report.css", _answering(report_style, "text/css"), include_in_schema=False)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text.
    app.mount("/assets", Assets(directory=FOLDER / "assets"))
    app.include_router(charts.router)


def _menu(current: str) -> str:
    return "".join(
        f'<a href="{next(iter(scripts))}" aria-current="{str(section == current).lower()}">{section}</a>'
        for section, scripts in SECTIONS.items()
    )


def _answering(text: str, media_type: str) -> Callable[[Request], Awaitable[Response]]:
    async def answer(request: Request) -> Response:
        return Response(text, headers=HEADERS, media_type=media_type)

    return answer
