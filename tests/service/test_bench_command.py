import pytest
import typer
from typer.testing import CliRunner

from service.commands.bench import bench


def invoke(*arguments):
    app = typer.Typer(rich_markup_mode=None)
    app.command()(bench)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def test_a_suite_gives_tables_a_plot_and_stored_runs(tmp_path):
    result = invoke(
        *("bbob-d2", "-s", "rdex", "-s", "preset-DE", "--workers", 1),
        *("--results-dir", tmp_path, "--plot-dir", tmp_path / "plots"),
    )
    assert result.stdout.startswith("## BBOB, d = 2, budget 500·d (72 runs)")
    assert "| f24 " in result.stdout
    assert (tmp_path / "plots" / "bbob-d2.png").read_bytes().startswith(b"\x89PNG")
    assert len((tmp_path / "bbob-d2" / "rdex.tsv").read_text().splitlines()) == 1 + 72


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bbob-30", "bbbob"], "No suite is named 'bbbob'"),
        (["-s", "magic"], "No solver is named 'magic'"),
        (["-s", "preset-magic"], "magic"),
        (["protein"], "--data-dir"),
        (["hpob", "--data-dir", "."], "No surrogate"),
    ],
)
def test_bad_choices_are_refused_before_anything_runs(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke(*arguments)
    assert result.exit_code == 2
    assert cause in result.output
    assert not list(tmp_path.iterdir())


def test_the_suites_can_be_listed():
    assert "stand-in for HPO-B" in invoke("--list").stdout
