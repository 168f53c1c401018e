"""Training on a user's own problems."""

import numpy as np
import pytest

from designer import Categorical, Real
from designer.policies.model import GRAPHS, SHIPPED
from designer.training import reward, rollouts
from designer.training.family import Family

FILES = {name: (SHIPPED / name).read_bytes() for name in ("model.json", *GRAPHS)}


def bowl(seed, scale=1.0, shift=0.0):
    centre = np.random.default_rng(seed).uniform(-1, 1, 3)
    return {
        "fun": lambda x: scale * np.abs(x - centre).sum() + shift,
        "bounds": [(-2, 2)] * 3,
        "budget": 120,
        "maximize": scale < 0,
    }


def hill(seed):
    return bowl(seed, -1024.0, 8.0)


def solvers(seed):
    return {
        "fun": lambda x: {"rk4": 7, "bdf": 5}[x["solver"]] + abs(np.log10(x["step"]) + 2),
        "bounds": {"solver": Categorical(["rk4", "bdf"]), "step": Real(1e-4, 1, log=True)},
        "budget": 300,
        "optimum": 5,
    }


def failing(seed):
    return bowl(seed) | {"fun": lambda x: np.nan}


def misspelt(seed):
    return bowl(seed) | {"maximise": True}


def raising(seed):
    return bowl(seed) | {"fun": lambda x: 1 / 0}


def family(name):
    return Family.checked(f"{__name__}:{name}")


def test_the_score_does_not_depend_on_the_sign_unit_or_level_of_the_values():
    scores = [rollouts.validate(None, family(name), range(6)) for name in ("bowl", "hill")]
    assert np.mean(scores[0]) > 1
    assert np.mean(scores[1]) == pytest.approx(np.mean(scores[0]), abs=0.3)


def test_a_stated_optimum_is_used_in_a_named_space():
    problem = family("solvers").draw("train", 0)
    objective = problem.start(0)
    objective(np.array([[0, 1e-2], [1, 1e-1]]))
    assert objective.best_gap == pytest.approx(1)


@pytest.mark.parametrize("name", ["bowl", "solvers", "failing"])
def test_rollouts_give_finite_numbers_to_learn_from(name):
    for group in rollouts.collect(rollouts.Assignment(FILES, family(name), range(3), 0, 2, False, "explore")):
        assert len(group.compositions) == 2
        for trajectory in group.trajectories:
            assert np.isfinite(trajectory.rewards).all() and np.isfinite(trajectory.steps["hints"]).all()


def test_stand_in_gaps_follow_the_excess_and_keep_falling_past_the_best():
    gaps = reward.stand_in_gaps(np.array([np.inf, 110, 20, 10, 9]), 10)
    assert gaps[0] == np.inf
    assert gaps[1:4] == pytest.approx([2000, 200, 1], rel=1e-3)
    assert gaps[4] == pytest.approx(1 / 20, rel=1e-2)


def test_standing_counts_the_rivals_that_a_gap_beats():
    standing = reward.standing(np.array([9.0, 4.0, 2.0, 0.5]), np.array([1.0, 4.0]))
    assert standing == pytest.approx([0, 0.25, 0.5, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("misspelt", "only integrality, maximize"), ("raising", "ZeroDivisionError"), ("absent", "absent")],
)
def test_a_broken_family_is_refused_at_once_with_the_cause(name, cause):
    with pytest.raises(ValueError, match=cause):
        family(name)
