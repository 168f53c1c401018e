import re
import signal
import subprocess
import sys
import time

import psutil
import pytest
from typer.testing import CliRunner

from service.cli import app


def run(*arguments):
    return CliRunner().invoke(app, ["plan", *map(str, arguments)])


def test_stdout_holds_the_plan_alone(courier):
    result = run(courier / "domain.pddl", courier / "ring.pddl")
    lines = result.stdout.splitlines()
    assert result.exit_code == 0
    assert lines and all(re.fullmatch(r"\((drive|load|unload)( \w+){3}\)", line) for line in lines)
    assert f"outcome: solved\npolicy: alternation\nplan length: {len(lines)}\n" in result.stderr


@pytest.mark.parametrize(
    ("problem", "options", "status", "message"),
    [
        ("one-way.pddl", [], 3, "outcome: unsolvable"),
        ("one-way.pddl", ["--policy", "cg"], 5, "outcome: gave up"),
        ("ring.pddl", ["--step-limit", 2], 4, "outcome: out of steps"),
        ("ring.pddl", ["--time-limit", 1e-6], 4, "outcome: out of time"),
        ("ring.pddl", ["--memory-limit", 1], 4, "outcome: out of memory"),
        ("domain.pddl", [], 2, "defines a domain"),
    ],
)
def test_each_failure_has_its_status_and_prints_no_plan(courier, problem, options, status, message):
    result = run(courier / "domain.pddl", courier / problem, *options)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_the_translator(huge_pddl, number):
    # A test run in the background would hand down an ignored SIGINT.
    code = "import signal, service.cli; signal.signal(2, signal.default_int_handler); service.cli.main()"
    with psutil.Popen([sys.executable, "-c", code, "plan", *huge_pddl], stderr=subprocess.PIPE) as command:
        while not any(child.cpu_times().user > 0.05 for child in command.children()):
            assert command.poll() is None
            time.sleep(0.02)
        (translator,) = command.children()
        command.send_signal(number)
        assert b"Traceback" not in command.communicate()[1]
        assert command.returncode == 128 + number
    assert not translator.is_running()
