import csv
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import designer
from modular_ec import Workflow, catalogue
from modular_ec.presets import PRESETS
from service.cli import app
from service.space_file import read_space

ROOT = Path(__file__).parents[2]
CLUSTERS = ROOT / "datasets" / "lennard_jones_5.csv"
REACTOR = ROOT / "datasets" / "reactor_runs.csv"
REACTOR_SPACE = ROOT / "datasets" / "reactor_space.toml"


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def printed_json(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_design_needs_no_options_and_says_what_it_chose():
    result = invoke("design", CLUSTERS)
    plan, record = designer.Design.from_json(result.stdout), json.loads(result.stdout)
    x = np.loadtxt(CLUSTERS, delimiter=",", skiprows=1)[:, :-1]
    assert record["bounds"] == np.column_stack([x.min(axis=0), x.max(axis=0)]).tolist()
    assert record["budget"] == 1800
    for part in (plan.workflow.tree(), "'energy'", "samples' range", "The budget is 1800"):
        assert part in result.stderr


def test_design_agrees_with_the_library():
    options = [
        "--budget",
        700,
        "--bounds",
        "-2:2",
        "--bounds",
        "X1=0:2",
        "--maximize",
        "--noisy",
        "--workers",
        8,
    ]
    record = printed_json("design", CLUSTERS, *options)
    table, bounds = np.loadtxt(CLUSTERS, delimiter=",", skiprows=1), [[0, 2]] + [[-2, 2]] * 8
    expected = designer.design(
        table[:, :-1], table[:, -1], bounds, budget=700, maximize=True, noisy=True, workers=8
    )
    assert record["bounds"] == bounds
    assert record["features"] == pytest.approx(expected.features)
    assert record["workflow"] == expected.workflow.to_dict()


def test_design_with_a_space_file_agrees_with_the_library(tmp_path):
    result = invoke("design", REACTOR, "--space", REACTOR_SPACE, "--output", tmp_path / "design.json")
    assert (result.exit_code, result.stdout) == (0, "")
    with REACTOR.open() as file:
        rows = [{name.lower(): cell for name, cell in row.items()} for row in csv.DictReader(file)]
    values = [row["cost"].replace("failed", "nan") for row in rows]
    points = [row | {"volume": 2.5} for row in rows]
    expected = designer.design(points, values, read_space(REACTOR_SPACE), budget=800)
    record = json.loads((tmp_path / "design.json").read_text())
    assert record["features"] == pytest.approx(expected.features)
    (tmp_path / "space.json").write_text(json.dumps(record["space"]))
    assert read_space(tmp_path / "space.json") == read_space(REACTOR_SPACE)


def test_design_infers_kinds_and_places_what_it_drops(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("a,n,k,b,t\n0.5,2,7,1.5,1\n\n9.5,4,7,2.5,2\n0.7,2,7,0.5,3\n")
    record = printed_json("design", path, "--bounds", "a=0:1", "--objective", "B", "--variables", "a,n,k")
    assert record["bounds"] == [[0, 1], [2, 4], [7, 7]]
    assert (record["integrality"], record["objective"]) == ([False, True, False], "b")
    assert "in line 4, 'a' is 9.5" in " ".join(record["notes"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["design", "absent.csv"], "absent.csv: the file cannot be read"),
        (["design", REACTOR, "--bounds", "0,1"], "is not LOW:HIGH"),
        (["design", REACTOR, "--bounds", "1:0"], "LOW no higher"),
        (["design", REACTOR, "--bounds", "nan:1"], "must be finite"),
        (["design", REACTOR, "--bounds", "catalyst=0:1"], "the numeric variables are"),
        (["design", REACTOR, "--bounds", "0:1", "--bounds", "0:2"], "twice"),
        (["design", REACTOR, "--bounds", "0:1"], "no sample lies in the search space: in line 2"),
        (["design", REACTOR, "--space", REACTOR_SPACE, "--bounds", "0:1"], "drop --bounds"),
        (["design", CLUSTERS, "--space", REACTOR_SPACE], "no column 'temperature'"),
        (["design", REACTOR, "--model", ROOT / "datasets"], "not a model folder"),
        (["modules", "binomal"], "did you mean binomial"),
        (["modules", "--type", "mutant"], "the types are"),
        (["serve", "--host", "0.0.0.0"], "not a loopback address"),
    ],
)
def test_bad_input_gets_its_cause_and_status_2(arguments, cause, monkeypatch):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("a server was started"))
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(("penalty", "reports"), [("7", 0), ("1e300", 1)])
def test_failures_are_counted_again_only_if_the_table_did_not_show_them_all(tmp_path, penalty, reports):
    rows = [f"{n / 7},{n * n % 11 / 3},{n}" for n in range(20)]
    (tmp_path / "runs.csv").write_text("\n".join(["a,b,y", *rows, "0.5,0.5,nan", f"0.6,0.5,{penalty}"]))
    notes = printed_json("design", str(tmp_path / "runs.csv"))["notes"]
    assert "1 of 22 samples have no finite result: line 22." in notes
    assert sum("values failed" in note for note in notes) == reports


def test_the_output_never_replaces_the_samples(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_bytes(REACTOR.read_bytes())
    assert invoke("design", path, "--output", path).exit_code == 2
    assert path.read_bytes() == REACTOR.read_bytes()


def test_modules_lists_the_catalogue_and_the_presets():
    listing = printed_json("modules", "--json", "--target", "designer")
    assert [item["name"] for item in listing["items"]] == [module.name for module in catalogue.modules()]
    assert {each["name"]: Workflow.from_dict(each["workflow"]) for each in listing["presets"]} == {
        name: Workflow(text) for name, text in PRESETS.items()
    }
    assert {"sobol", "L-SHADE", "moead"} <= set(invoke("modules").stdout.split())
    boundaries = invoke("modules", "--type", "boundary").stdout.split()
    assert "reflect" in boundaries
    assert not {"sobol", "L-SHADE"} & set(boundaries)


def test_modules_shows_one_in_full():
    assert "Parameter: F1, from 0 to 1" in invoke("modules", "current_to_pbest_1").stdout
    assert "Members: pso, clpso" in invoke("modules", "pso+clpso").stdout
    assert PRESETS["PSO"] in invoke("modules", "PSO").stdout
    assert printed_json("modules", "pso", "--json")["role"] == "swarm"


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert invoke("--version").stdout == f"evodesigner {project['version']}\n"


def test_help_imports_nothing_heavy():
    script = (
        "import sys, service.cli; service.cli.app(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    words = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert {"design", "service.cli"} <= words
    assert not words & {"numpy", "numba", "torch", "fastapi"}


def test_the_demo_improves_on_its_samples(tmp_path):
    text = subprocess.check_output([sys.executable, ROOT / "examples" / "demo.py"], text=True, cwd=tmp_path)
    sample, found, known = (
        float(text.split(label)[1].split()[0]) for label in ("Best sample", "Best found", "Known minimum")
    )
    assert known - 1e-8 <= found < sample
    assert "└──" in text
