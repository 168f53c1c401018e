import re
from xml.etree import ElementTree

import numpy as np
import pytest

import designer
from designer.report import front_svg
from designer.results import Evaluations

BOX = [(-1, 1)] * 2
SVG = "http://www.w3.org/2000/svg"


def sphere(x):
    return float(np.sum((x - 0.3) ** 2))


@pytest.fixture
def page_of(tmp_path):
    def written(result):
        designer.write_report(result, tmp_path / "report.html")
        text = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert not re.search(r"\b(nan|inf)\b|https?:|<script|src=|href=|url\(", text.replace(SVG, ""))
        assert len(text) < 400_000
        return ElementTree.fromstring(text.partition("\n")[2])

    return written


def heights(page, title):
    """Of the corners of a chart's line; they grow downwards."""
    line = page.find(f".//svg[@aria-label='{title}']/path[@class='steps']").get("d")
    return [float(height) for height in re.findall(r"[ V]([\d.]+)", line)]


@pytest.mark.parametrize(("sign", "offset"), [(1, 0), (1, -5), (-1, 0), (-1, 1e3)])
def test_convergence_is_readable_over_many_decades(page_of, sign, offset):
    result = designer.minimize(
        lambda x: sign * sphere(x) + offset, BOX, budget=500, seed=0, design="CMA-ES", maximize=sign < 0
    )
    page = page_of(result)
    best = heights(page, "Values, and the best so far")
    assert len(best) > 5
    assert best == sorted(best, reverse=sign < 0)
    records = np.unique(np.minimum.accumulate(sign * result.history.y))[::-1]
    decades = np.log10(records[:-1] - records[-1])
    assert np.corrcoef(heights(page, "Distance from the final best value"), decades)[0, 1] < -0.9999


@pytest.mark.parametrize(
    "fun",
    [
        lambda x: 7.0,
        lambda x: 0.0,
        lambda x: np.nan,
        lambda x: 1.7e308 * x[0],
        lambda x: 1e-320 * sphere(x),
        lambda x: 1e300 if x[0] < 0 else sphere(x),
        lambda x: (sphere(x), [2 - x[0]]),
        lambda x: (sphere(x) if x[1] > 0 else np.inf, [x[0]]),
    ],
)
@pytest.mark.parametrize("budget", [1, 60])
def test_awkward_runs_get_a_page_that_says_how_they_ended(page_of, fun, budget):
    result = designer.minimize(fun, BOX, budget=budget, seed=0, design="CMA-ES")
    text = "".join(page_of(result).find("body").itertext())
    assert result.message in text
    assert ("No solution" in text) == (not result.success)
    assert ("Failed evaluations" in text) == (result.nfail > 0)


def test_a_run_without_results_has_a_page(page_of):
    assert page_of(designer.Optimizer(BOX, budget=9).result()).find(".//svg") is None


def test_the_workflow_its_budget_and_the_features_are_shown(page_of):
    result = designer.minimize(sphere, BOX, budget=300, seed=0)
    page = page_of(result)
    drawn = [[box[0].tail for box in item.iter("span")] for item in page.iter("li")]
    assert drawn == [list(map(repr, branch)) for branch in result.design.workflow.branches]
    assert sum(int(row[2].text) for row in page.iter("tr")) == 300
    assert set(result.design.features) <= {name.text for name in page.iter("dt")}


def test_users_text_stays_text(page_of):
    name, choice = '"><b id="name">', "</svg><b id='c'>&"
    space = {name: designer.Real(0, 1), "kind": designer.Categorical([choice, "<i>"])}
    page = page_of(designer.minimize(lambda x: -len(x["kind"]), space, budget=20, seed=0))
    assert page.find(".//*[@id]") is None
    assert {name, choice} <= set(page.itertext())


def test_a_million_improvements_make_a_small_page(page_of):
    result, y = designer.minimize(sphere, BOX, budget=9, seed=0), np.geomspace(1, 1e-30, 10**6)
    result.update(history=Evaluations(np.column_stack([y, y]), y, np.empty((len(y), 0))), nfev=len(y))
    assert 100 < len(heights(page_of(result), "Values, and the best so far")) <= 500


def test_two_objectives_are_drawn_where_their_values_lie():
    values = np.array([[3, 10], [0, 90], [np.nan, 1], [1, 20]])
    image = ElementTree.fromstring(front_svg(values, ["<b>", "gain"], maximize=[False, True]))
    across, down = np.array(
        [[dot.get("cx"), dot.get("cy")] for dot in image.iter(f"{{{SVG}}}circle")], float
    ).T
    assert (across - across[0]) / np.ptp(across) == pytest.approx([0, 1 / 3, 1], abs=1e-3)
    assert (down - down[0]) / np.ptp(down) == pytest.approx([0, 7 / 8, 1], abs=1e-3)
    assert {"<b> (min)", "gain (max)", "0, 90"} <= set(image.itertext())


@pytest.mark.parametrize(
    ("objectives", "mark", "each"), [(2, "circle", 1), (4, "circle", 6), (5, "polyline", 1)]
)
def test_a_report_draws_and_lists_every_point_of_the_front(page_of, objectives, mark, each):
    def fun(p):
        return (p["<x>"] - np.linspace(0, 1, objectives)) ** 2 + p["y"]

    result = designer.pareto(fun, {"<x>": (0, 1), "y": (0, 1)}, n_objectives=objectives, budget=400, seed=0)
    page = page_of(result)
    assert len(list(page.iter(f"{{{SVG}}}{mark}"))) == each * len(result.fun)
    cells = np.array([[cell.text for cell in row] for row in page.find(".//tbody")], float)
    assert cells[:, 1:-2] == pytest.approx(result.fun, rel=1e-6)
    assert cells[:, -2] == pytest.approx([x["<x>"] for x in result.x], rel=1e-6)


@pytest.mark.parametrize(
    "fun",
    [
        lambda x: (7, 7),
        lambda x: np.nan,
        lambda x: (1.7e308 * x[0], -1.7e308 * x[0]),
        lambda x: (1e-320 * x[0], -x[0]),
        lambda x: (x, [2 - x[0]]),
    ],
)
def test_awkward_fronts_get_a_page_that_says_how_they_ended(page_of, fun):
    result = designer.pareto(fun, BOX, n_objectives=2, budget=60, seed=0)
    page = page_of(result)
    assert result.message in page.find("body").itertext()
    assert (page.find(f".//{{{SVG}}}circle") is not None) == result.success


def test_an_order_is_shown_as_one_line(page_of):
    best = designer.minimize(lambda x: x @ [1, 3, 2], designer.Permutation(3), budget=9, seed=0)
    front = designer.pareto(
        lambda x: (x @ [1, 3, 2], 0), designer.Permutation(3), n_objectives=2, budget=9, seed=0
    )
    assert "2 0 1" in page_of(best).itertext() and "2 0 1" in page_of(front).itertext()
