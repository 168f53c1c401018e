"""Saving, choosing and replaying policies; training jobs; and what is refused."""

import json

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from gymnasium import spaces

from designer.morl import PolicySet, solve
from designer.morl.recipe import MorlRecipe
from designer.morl.spaces import actions_of
from designer.morl.stopping import GO_ON, STOP, Stopping
from designer.morl.trainer import MorlTrainer

CONCAVE = "deep-sea-treasure-concave-v0"


@pytest.fixture(scope="module")
def treasures():
    return solve(CONCAVE, gamma=1)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (CONCAVE, {}),
        ("breakable-bottles-v0", {"max_steps": 30}),
        ("fishwood-v0", {"max_steps": 10}),
        ("fishwood-v0", {"max_steps": 10, "utility": min, "criterion": "ser", "weights": "ols"}),
        ("water-reservoir-v0", {"max_steps": 10}),
    ],
    ids=["plans", "tables", "relays", "lottery", "networks"],
)
def test_every_point_is_the_return_of_its_saved_policy(name, settings, tmp_path):
    found = solve(name, steps=1000, iterations=1, episodes=8, **settings)
    found.save(tmp_path / "new")
    loaded = PolicySet.load(tmp_path / "new")
    replayed = [loaded.replay(row, name).returns.mean(axis=0) for row in range(len(loaded))]
    np.testing.assert_allclose(replayed, found.front, rtol=1e-12)


def test_a_preference_picks_a_policy(treasures):
    assert treasures.front[treasures.pick([1, 1])].tolist() == [124, -19]
    assert treasures.front[treasures.pick([0, 1], at_least=[20, -np.inf])].tolist() == [24, -13]
    assert treasures.front[treasures.pick(lambda r: r[0] - 0.019 * abs(r[1]) ** 3)].tolist() == [16, -9]
    assert treasures.replay(0, CONCAVE).actions == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([1, 2, 3],), "2 numbers"), (([-1, 2],), "not negative"), (([1, 1], [200, 0]), "no policy reaches")],
)
def test_an_impossible_preference_is_explained(treasures, arguments, message):
    with pytest.raises(ValueError, match=message):
        treasures.pick(*arguments)


def test_policies_are_not_replayed_in_another_kind_of_environment(treasures):
    with pytest.raises(ValueError, match="for an environment with"):
        treasures.replay(0, "fruit-tree-v0")


def test_damaged_newer_and_foreign_files_are_refused(split, tmp_path):
    found = solve(split, steps=200, iterations=1, episodes=2)
    found.save(tmp_path)
    weights, card = tmp_path / "weights.safetensors", tmp_path / "model.json"
    arrays = safetensors.numpy.load(weights.read_bytes())
    arrays["policies/0/network/sizes"] = arrays["policies/0/network/sizes"] * 1000
    for content in (safetensors.numpy.save(arrays), b"nonsense"):
        weights.write_bytes(content)
        with pytest.raises(ValueError, match="damaged"):
            PolicySet.load(tmp_path)
    card.write_text(json.dumps({"version": 99, "target": "morl"}))
    with pytest.raises(ValueError, match="version 99"):
        PolicySet.load(tmp_path)
    card.write_text(json.dumps({"version": 1, "target": "designer"}))
    with pytest.raises(ValueError, match="would be lost"):
        found.save(tmp_path)


@pytest.mark.parametrize(
    ("environment", "settings", "message"),
    [
        ("deep-sea-treasur-v0", {}, "unknown environment"),
        ("no_such_module:Env", {}, "cannot make"),
        ("CartPole-v1", {}, "single number"),
        ("fruit-tree-v0", {"options": {"height": 3}}, "cannot make"),
        ("fruit-tree-v0", {"gamma": 1.5}, "gamma"),
        ("fruit-tree-v0", {"learner": "sarsa"}, "pareto-q"),
        ("fruit-tree-v0", {"learner": "pareto-q", "weights": "ols"}, "no weight vectors"),
        ("fruit-tree-v0", {"weights": "ols", "scalarisation": "pbi"}, "needs the linear"),
        ("fruit-tree-v0", {"learner": "ppo", "cooperation": "shared-buffer"}, "not shared-buffer"),
        ("fruit-tree-v0", {"learner": "mappo"}, "PettingZoo"),
        ("fruit-tree-v0", {"criterion": "ser"}, "needs a utility"),
        ("fruit-tree-v0", {"utility": lambda r: r}, "one number"),
        ("resource-gathering-v0", {"learner": "pareto-q"}, "deterministic"),
        ("mo-mountaincar-v0", {"learner": "q-learning"}, "hardly ever recur"),
        ("water-reservoir-v0", {"learner": "envelope"}, "discrete actions"),
    ],
)
def test_what_cannot_work_is_refused(environment, settings, message):
    with pytest.raises(ValueError, match=message):
        solve(environment, steps=800, **settings)


def test_odd_environments_are_refused(menu):
    talker = menu()
    talker.action_space = spaces.Text(5)
    with pytest.raises(ValueError, match="action space Text"):
        solve(talker)
    with pytest.raises(ValueError, match="not finite"):
        solve(menu([[1, 1], [np.nan, 0]]))


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([[2, 3]], start=[[1, 5]]),
        spaces.MultiBinary(3),
        spaces.Box(np.float32([-np.inf, 1, -np.inf, 2]), np.float32([np.inf, np.inf, -1, 3])),
    ],
)
def test_actions_lie_in_their_space_and_cover_it(space):
    actions, generator = actions_of(space), np.random.default_rng(0)
    decoded = [actions.decode(actions.draw(generator)) for _ in range(60)]
    assert all(space.contains(action) for action in decoded)
    assert len(np.unique(decoded, axis=0)) == (actions.width if actions.is_discrete else 60)


@pytest.mark.parametrize(
    "settings",
    [
        {"environment": "four-room-v0", "max_steps": 30},
        {"environment": "resource-gathering-v0", "weights": "ols", "cooperation": "none"},
        {"environment": "fruit-tree-v0", "learner": "evolution"},
        {"environment": "fruit-tree-v0", "learner": "ppo"},
    ],
    ids=["pareto-q", "q-learning", "evolution", "ppo"],
)
def test_a_resumed_job_ends_as_an_unbroken_one(settings, tmp_path):
    recipe = MorlRecipe.from_dict({"steps": 900, "iterations": 3, "episodes": 5}, settings)
    rows = MorlTrainer(recipe, tmp_path).run(None)
    next(rows)
    rows.close()
    assert [row["iteration"] for row in MorlTrainer(recipe, tmp_path).run(None)] == [2, 3]
    unbroken = solve(recipe.environment, **{k: v for k, v in recipe.to_dict().items() if k != "environment"})
    np.testing.assert_array_equal(PolicySet.load(tmp_path / "model").front, unbroken.front)


def test_a_stage_keeps_the_policies_of_the_model_it_starts_from(treasures, tmp_path):
    treasures.save(tmp_path / "first")
    recipe = MorlRecipe(environment=CONCAVE, gamma=1.0, learner="evolution", steps=100, iterations=1)
    list(MorlTrainer(recipe, tmp_path / "second", tmp_path / "first").run(None))
    assert PolicySet.load(tmp_path / "second" / "model").hypervolume([0, -25]) == 1155


def test_a_recipe_takes_no_id_that_imports_code():
    with pytest.raises(ValueError, match="registered id"):
        MorlRecipe.from_dict({"environment": "os:getcwd"})


def test_stopping_later_buys_progress_with_evaluations():
    def rewards(slices):
        environment = gymnasium.wrappers.OrderEnforcing(Stopping())
        environment.reset(seed=3)
        results = [environment.step(action) for action in ([GO_ON] * slices + [STOP])[:10]]
        assert [result[2] for result in results] == [False] * (len(results) - 1) + [True]
        assert not any(result[1][0] for result in results[:-1])
        return sum(result[1] for result in results)

    at_once, early, never = rewards(0), rewards(2), rewards(10)
    assert 0 == at_once[0] < early[0] < never[0]
    assert 0 > at_once[1] > -200 >= early[1] > never[1] == -1000
