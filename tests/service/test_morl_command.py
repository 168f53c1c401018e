"""`evodesigner morl`."""

import json
import sys
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from service.cli import app

CONCAVE = "deep-sea-treasure-concave-v0"
OWN = """
import gymnasium, numpy

class Dial(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(1), gymnasium.spaces.Discrete(3)

    def __init__(self, top=2):
        print("a chatty environment")
        self.top = top

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, numpy.array([action, self.top - action]), True, False, {}

def product(returns):
    return returns[0] * returns[1]
"""


def morl(*arguments):
    return CliRunner().invoke(app, ["morl", *map(str, arguments)])


def answer(*arguments):
    result = morl(*arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_front_is_printed_saved_plotted_and_replayed(tmp_path):
    folder, plot = tmp_path / "policies", tmp_path / "front.svg"
    trained = answer(CONCAVE, "--gamma", 1, "--seed", 4, "--save", folder, "--plot", plot)
    assert list(trained) == ["front"]
    assert [point[0] for point in trained["front"]] == [1, 2, 3, 5, 8, 16, 24, 50, 74, 124]
    assert len(ElementTree.parse(plot).findall(".//{*}circle")) == 10
    loaded = answer(CONCAVE, "--load", folder, "--prefer", "1,0", "--at-least", ",-10")
    assert loaded["front"] == trained["front"]
    assert (loaded["choice"]["return"], len(loaded["choice"]["actions"])) == ([16, -9], 9)
    assert "trains nothing" in morl(CONCAVE, "--load", folder, "--gamma", 0.5).stderr


def test_the_users_own_environment_and_utility_are_found_in_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "own_dial.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert answer("own_dial:Dial", "--option", "top=5") == {"front": [[0, 5], [1, 4], [2, 3]]}
    assert answer("own_dial:Dial", "--utility", "own_dial:product") == {"front": [[1, 1]], "utility": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no-such-v0"], "unknown environment"),
        (["CartPole-v1"], "vector of two or more"),
        ([CONCAVE, "--prefer", "1,2,3"], "2 numbers"),
        ([CONCAVE, "--prefer", "-1,2"], "not negative"),
        ([CONCAVE, "--prefer", "fast"], "separated by commas"),
        ([CONCAVE, "--plot", "front.png"], ".svg"),
        ([CONCAVE, "--option", "depth"], "KEY=VALUE"),
        ([CONCAVE, "--utility", "math:nothing"], "cannot be loaded"),
        ([CONCAVE, "--load", "nowhere"], "not a model folder"),
    ],
)
def test_bad_input_is_explained_before_training(arguments, message):
    result = morl(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Method" not in result.stderr
