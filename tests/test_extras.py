"""Without an extra, each way in names the install command."""

import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

from designer import morl, planning
from designer.extras import MODULES_OF_EXTRA, needing
from service.cli import app


@pytest.fixture
def without(monkeypatch):
    """Hides a library, and forgets a module of ours so that it is imported anew."""

    def hide(library, importer=None):
        for name in [library, *(name for name in sys.modules if name.startswith(f"{library}."))]:
            monkeypatch.setitem(sys.modules, name, None)
        monkeypatch.delitem(sys.modules, importer, raising=False)

    return hide


def advice(extra):
    return rf"pip install '\.\[{extra}\]'"


def test_every_extra_for_users_is_known():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    assert project["optional-dependencies"].keys() - {"dev"} == MODULES_OF_EXTRA.keys()


@pytest.mark.parametrize(
    ("module", "library", "extra"),
    [("designer.integrations.optuna", "optuna", "optuna"), ("designer.benchmarking.peers", "cma", "bench")],
)
def test_an_import_names_its_extra(without, module, library, extra):
    without(library, module)
    with pytest.raises(ModuleNotFoundError, match=advice(extra)):
        import_module(module)


def test_solving_for_policies_names_its_extra(without, monkeypatch):
    without("mo_gymnasium", "designer.morl.environments")
    monkeypatch.delitem(sys.modules, "designer.morl.solver", raising=False)
    monkeypatch.delitem(sys.modules, "designer.morl.task", raising=False)
    with pytest.raises(ModuleNotFoundError, match=advice("morl")):
        morl.solve("deep-sea-treasure-v0")


def test_reading_pddl_names_its_extra(without):
    without("fast_downward")
    folder = Path(__file__).parent / "designer" / "planning" / "courier"
    with pytest.raises(ModuleNotFoundError, match=advice("planning")):
        planning.read_pddl(folder / "domain.pddl", folder / "ring.pddl")


def test_a_command_names_its_extra(without, tmp_path):
    without("torch", "designer.training.trainer")
    outcome = CliRunner().invoke(app, ["train", str(tmp_path)])
    assert outcome.exit_code == 2 and "pip install '.[train]'" in outcome.stderr


def test_an_extra_that_is_installed_gets_no_blame():
    with pytest.raises(ModuleNotFoundError, match=r"'a_users_module'$"), needing("optuna"):
        import_module("a_users_module")
