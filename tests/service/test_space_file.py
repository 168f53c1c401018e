import json

import pytest

from designer import Categorical, Integer, Real
from service.space_file import read_space, space_document

EVERY_KIND = """
x = [0, 1]
g = 9.81
version = 3
mode = "fast"
[rate]
low = 1e-4
high = 1
log = true
[n]
type = "integer"
low = 1
high = 9
[solver]
choices = ["rk4", 2, true]
"""
SPACE = {
    "x": Real(0, 1),
    "g": Categorical([9.81]),
    "version": Categorical([3]),
    "mode": Categorical(["fast"]),
    "rate": Real(1e-4, 1, log=True),
    "n": Integer(1, 9),
    "solver": Categorical(["rk4", 2, True]),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, suffix=".toml"):
        path = tmp_path / f"space{suffix}"
        path.write_text(text, encoding="utf-8")
        return read_space(path)

    return write_and_read


@pytest.mark.parametrize("start", ["", "\ufeff", '"$version" = 1'])
def test_every_kind_of_variable_is_read_in_order(read, start):
    assert list(read(start + EVERY_KIND).items()) == list(SPACE.items())


def test_a_space_survives_its_json_form(read):
    assert read(json.dumps(space_document(SPACE)), ".json") == SPACE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no variables"),
        ("x = [0, 1", "not valid TOML"),
        ("x = {low = 0, hihg = 1}", "'x': the key 'hihg' is unknown"),
        ("[a]\nlow = 0\nhigh = 1\nx = [0, 1]", "key 'x' is unknown.*above the first"),
        ("x = {low = 0}", '"high" must be a finite number, but is missing'),
        ("x = {low = false, high = 1}", '"low" must be a finite number, but is False'),
        ("x = {low = 0, high = inf}", "finite"),
        ("x = {low = 1, high = 2, log = 'no'}", '"log" must be true or false'),
        ("x = {low = 0, high = 1, log = true}", "'x' must be above 0"),
        ("x = {type = 'integer', low = 1, high = 9, log = true}", "key 'log' is unknown"),
        ("x = {type = 'float', low = 0, high = 1}", "type 'float' is unknown"),
        ("x = [1, 0]", "'x' are inverted"),
        ("x = ['a', 'b']", "choices"),
        ("x = {choices = 'ab'}", "must be a list"),
        ("x = {choices = ['a', 'a']}", "twice"),
        ("x = 2024-01-01", "not a string"),
        ('"$version" = 2\nx = [0, 1]', "version 2"),
        ('"$x" = [0, 1]', "cannot name a variable"),
        pytest.param("x = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=rf"space\.toml: .*{cause}"):
        read(text)


def test_json_may_not_repeat_a_variable(read):
    with pytest.raises(ValueError, match="'x' occurs twice"):
        read('{"x": [0, 1], "x": [0, 2]}', ".json")
