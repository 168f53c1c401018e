"""Designs from users' samples, and their JSON."""

import json
from pathlib import Path

import numpy as np
import pytest

import designer
from designer import Design
from modular_ec import preset

BOX = [(-1, 1)] * 3
FIXTURES = Path(__file__).parent / "fixtures"


def sphere(x):
    return ((x - 0.3) ** 2).sum(axis=-1)


@pytest.fixture
def x():
    return np.random.default_rng(0).uniform(-1, 1, (150, 3))


def test_old_results_are_used_reported_and_not_evaluated_again(x):
    x[5:10], x[20] = x[:5], 7.0
    y = sphere(x)
    y[5:10] += 0.01
    y[10:13] = np.nan
    result = designer.minimize(sphere, BOX, budget=100, seed=0, samples=(x, y))
    assert result.nfev == 100 and result.fun <= np.nanmin(y)
    assert not {row.tobytes() for row in x} & {row.tobytes() for row in result.history.x}
    assert "1 of 150 rows lie outside" in result.message
    notes = " ".join(result.design.notes)
    assert "5 " in notes and "3 " in notes


def test_the_units_of_x_and_y_do_not_change_the_design(x):
    y = sphere(x) + np.sin(5 * x[:, 0])
    plain = designer.design(x, y, BOX, budget=1000)
    moved = designer.design(1000 * x + 7, 1e-9 * y + 3e-9, [(-993, 1007)] * 3, budget=1000)
    assert moved.workflow == plain.workflow and moved.features == pytest.approx(
        plain.features, abs=1e-7, rel=1e-7
    )
    assert designer.design(x, -y, BOX, budget=1000, maximize=True) == plain


def test_mixed_variables_give_finite_features(x):
    space = {
        "kind": designer.Categorical(["a", "b", "c"]),
        "n": designer.Integer(0, 9),
        "u": (-1, 1),
        "v": (-1, 1),
    }
    rows = [{"kind": "abc"[i % 3], "n": i % 10, "u": u, "v": v} for i, (u, v, _) in enumerate(x)]
    features = designer.design(rows, sphere(x), space, budget=500).features
    assert len(features) > 10 and np.isfinite(list(features.values())).all()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x, y: (x[:1], y[:1]),
        lambda x, y: (x[:20], y[:20]),
        lambda x, y: (0 * x, y),
        lambda x, y: (x, 0 * y),
        lambda x, y: (x, y + np.inf),
        lambda x, y: (x, np.where(y > 1, np.inf, y)),
    ],
)
def test_poor_samples_still_give_a_design_that_runs(x, spoil):
    plan = Design.from_json(designer.design(*spoil(x, sphere(x)), BOX, budget=200).to_json())
    assert designer.minimize(sphere, BOX, budget=200, seed=0, design=plan).fun < 0.2


def test_a_design_survives_json_and_runs_the_same(x):
    plan = designer.design(x, sphere(x), BOX, budget=300)
    copy = Design.from_json(plan.to_json())
    first, second = (designer.minimize(sphere, BOX, budget=300, seed=0, design=each) for each in (plan, copy))
    assert copy == plan == first.design and np.array_equal(first.history.x, second.history.x)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 99}, "upgrade"),
        ({"version": None}, "version"),
        ({"workflow": "cma"}, "workflow"),
        ({"workflow": {"version": 1, "modules": ["uniform", "no_such"]}}, "no_such"),
        ({"workflow": {"version": 1, "modules": ["clip", "uniform"]}}, "clip"),
        ({"features": {"a": float("nan")}}, "finite"),
        ({"notes": "text"}, "notes"),
        ({"controlled": "yes"}, "controlled"),
    ],
)
def test_a_bad_design_is_refused_with_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Design.from_json(json.dumps(Design(preset("DE")).to_dict() | changes))


@pytest.mark.parametrize("text", ["", "{", "[]", "null", "[" * 100_000], ids=len)
def test_text_that_is_no_design_is_refused(text):
    with pytest.raises(ValueError, match="a design"):
        Design.from_json(text)


def test_a_design_of_format_version_1_still_runs():
    plan = Design.from_json((FIXTURES / "design-v1.json").read_text())
    assert len(plan.workflow.branches) == 2 and plan.controlled
    assert designer.minimize(sphere, BOX, budget=600, seed=0, design=plan).fun < 1e-3
