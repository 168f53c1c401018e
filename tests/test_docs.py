"""The documentation's examples run as written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def output_of(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page.read_text("utf-8"), "python")], ids=lambda page: page.name
)
def test_the_python_on_a_page_runs(page, tmp_path):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    shell = "".join(blocks(page.read_text("utf-8"), "sh"))
    # The Python may read a design that a command on the same page writes.
    for command in re.findall(r"^evodesigner design datasets/.*--output.*", shell, re.MULTILINE):
        output_of(["sh", "-c", command], tmp_path)
    (tmp_path / "page.py").write_text("\n".join(blocks(page.read_text("utf-8"), "python")), "utf-8")
    output_of([sys.executable, "page.py"], tmp_path)


def test_the_external_program_example_finds_a_can_near_the_best(tmp_path):
    section = (ROOT / "docs" / "examples.md").read_text("utf-8").partition("## An external program")[2]
    result = json.loads(output_of(["sh", "-e", "-c", blocks(section, "sh")[0]], tmp_path))
    radius, height = result["x"]["radius"], result["x"]["height"]
    assert 3.141593 * radius**2 * height >= 330
    # A cylinder of 330 cm³ has at least 264.3 cm² of surface.
    assert 264.3 < result["fun"] < 330
    assert (tmp_path / "can.html").exists()
