"""What the server sends for the web pages. test_web.py uses them in a browser."""

import re
from xml.etree import ElementTree

import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.settings import Settings
from service.web.pages import FOLDER, SECTIONS

TOKEN = "a-token-for-the-tests"
PAGES = [path for scripts in SECTIONS.values() for path in scripts]
ASSETS = [f"/{path.relative_to(FOLDER).as_posix()}" for path in (FOLDER / "assets").rglob("*.*")]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    app = create_app(Settings(tmp_path_factory.mktemp("data"), token=TOKEN))
    yield TestClient(app, headers={"authorization": f"Bearer {TOKEN}"})
    app.state.engine.dispose()


def curves(client, *series, **options):
    return client.post(
        "/charts/curves", json={"charts": [{"series": series, "end": 10, **options}], "small": False}
    )


def test_every_page_and_file_needs_the_token_and_has_a_strict_policy(client):
    for path in (*PAGES, *ASSETS, "/assets/report.css"):
        assert client.get(path, headers={"authorization": ""}).status_code == 401
        response = client.get(path)
        assert (response.status_code, response.headers["cache-control"]) == (200, "no-cache")
        policy = dict(each.split(" ", 1) for each in response.headers["content-security-policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert {sources for name, sources in policy.items() if name.endswith("-src")} == {"'none'", "'self'"}
    assert client.post("/charts/front", headers={"authorization": ""}).status_code == 401


def test_only_the_assets_are_served_and_the_api_document_stays_the_api(client):
    for path in ("/assets/missing.js", "/assets/%2e%2e/pages.py", "/assets/parts", "/elsewhere"):
        assert client.get(path).json()["status"] == 404
    assert all(path.startswith(("/v1/", "/healthz", "/metrics")) for path in client.app.openapi()["paths"])


@pytest.mark.parametrize("style", ["line", "points"])
def test_a_curve_is_drawn_in_proportion(client, style):
    (image,) = curves(client, {"style": style, "x": [0, 2, 10], "y": [4, 1, 0]}).json()
    path = ElementTree.fromstring(image)[-1].get("d")
    (x0, y0), (x1, y1), (x2, y2) = (
        (float(x), float(y)) for x, y in re.findall(r"[ML]([\d.]+) ([\d.]+)", path)
    )
    assert x0 < x2 and y0 < y2
    assert ((x1 - x0) / (x2 - x0), (y1 - y0) / (y2 - y0)) == pytest.approx((0.2, 0.75), abs=0.002)


@pytest.mark.parametrize("values", [[0, 0], [-1.7e308, 1.7e308], [5e-324, 1.7e308]])
def test_extreme_values_are_drawn(client, values):
    (image,) = curves(client, {"style": "line", "x": [1, 2], "y": values}).json()
    assert re.fullmatch(r"M[\d. ]+L[\d. ]+h0", ElementTree.fromstring(image)[-1].get("d"))


def test_a_chart_takes_nothing_but_fitting_numbers(client):
    line = {"style": "line", "x": [1], "y": [1]}
    refusals = [
        curves(client),
        curves(client, line | {"style": '"><b>'}),
        curves(client, line | {"x": [1, 2]}),
        curves(client, line | {"y": [-1]}, log=True),
        curves(client, line | {"x": [1] * 1001, "y": [1] * 1001}),
        client.post("/charts/front", json={"values": [[1, 2], [3]], "maximize": [False, False]}),
        client.post("/charts/front", json={"values": [[1, 2]], "maximize": [False] * 3}),
    ]
    assert [response.status_code for response in refusals] == [422] * len(refusals)
