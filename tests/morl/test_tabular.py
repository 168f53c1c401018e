"""The default method on environments whose fronts are known."""

import itertools
import subprocess
import sys

import gymnasium
import mo_gymnasium
import moocore
import numpy as np
import pytest
from gymnasium import spaces

from designer.morl import solve
from designer.morl.learners import q_sets
from designer.morl.learners.transitions import ENDED

CONCAVE = "deep-sea-treasure-concave-v0"
TREASURES = [
    [1, -1],
    [2, -3],
    [3, -5],
    [5, -7],
    [8, -8],
    [16, -9],
    [24, -13],
    [50, -14],
    [74, -17],
    [124, -19],
]


def farthest_miss(found, truth):
    return max(np.abs(found - point).max(axis=1).min() for point in truth)


def true_front(name, gamma, **options):
    return np.array(mo_gymnasium.make(name, **options).unwrapped.pareto_front(gamma))


@pytest.mark.parametrize("seed", range(3))
def test_the_default_finds_every_concave_treasure(seed):
    found = solve(CONCAVE, gamma=1, seed=seed)
    assert found.front.tolist() == TREASURES
    assert found.hypervolume([0, -25]) == 1155


@pytest.mark.filterwarnings("ignore:.*precision lowered")
@pytest.mark.parametrize(
    ("name", "options"), [("fruit-tree-v0", {"depth": 5}), ("deep-sea-treasure-v0", {"float_state": True})]
)
def test_the_default_finds_the_discounted_front(name, options):
    found, truth = solve(name, gamma=0.99, options=options), true_front(name, 0.99, **options)
    assert len(found) == len(truth)
    assert farthest_miss(found.front, truth) < 1e-5


@pytest.mark.filterwarnings("ignore:.*precision lowered")
def test_the_default_finds_the_front_of_a_stochastic_environment():
    found = solve("resource-gathering-v0", gamma=0.9, steps=60_000, iterations=6, episodes=300)
    assert found.facts["method"].startswith("q-learning")
    assert farthest_miss(found.front, true_front("resource-gathering-v0", 0.9)) < 0.03


def test_chebyshev_finds_concave_points_that_linear_weights_cannot():
    def front(scalarisation):
        return solve(CONCAVE, gamma=1, scalarisation=scalarisation, steps=20_000, iterations=3).front.tolist()

    assert front("linear") == [[1, -1], [124, -19]]
    assert len([point for point in front("chebyshev") if point in TREASURES]) >= 6


def test_a_task_that_only_time_ends_gets_points_between_the_extremes():
    found = solve("fishwood-v0", gamma=1, max_steps=20, steps=4000, iterations=2, episodes=30)
    # Every step at the river pays 0.1 fish in the mean, and every step in the woods 0.9 logs.
    assert np.abs(found.front @ [1 / 0.1, 1 / 0.9] - 20).max() < 8
    assert len(found) > 6
    assert np.diff(np.sort(found.front[:, 1])).max() < 5


class Corridor(gymnasium.Env):
    """Only steady walking reaches the far end, where a coin decides the pay."""

    observation_space, action_space = spaces.Discrete(100), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += action
        pay = 100.0 * self.np_random.integers(2) * (self.place == 25)
        return self.place, np.array([pay, -1.0]), not action or self.place == 25, False, {}


def test_chance_that_random_play_never_reaches_is_noticed():
    found = solve(Corridor, gamma=1, steps=8000, iterations=2, episodes=400)
    assert found.facts["method"].startswith("q-learning")
    np.testing.assert_allclose(found.front, [[0, -1], [50, -25]], atol=8)


def test_lucky_validations_do_not_inflate_the_front(menu):
    """Of 60 equal actions the luckiest looks about 2 standard errors too good in its validation."""
    fronts = [
        solve(
            menu(np.zeros((60, 2)), noise=1.0),
            learner="evolution",
            steps=1500,
            iterations=1,
            seed=seed,
            episodes=1500,
        ).front
        for seed in range(2)
    ]
    assert np.vstack(fronts).max() < 0.1


def played(successors, rewards, gamma, actions):
    state, total = 0, 0.0
    for step, action in enumerate(actions):
        total, state = total + gamma**step * rewards[state, action], successors[state, action]
        if state == ENDED:
            break
    return total


@pytest.mark.parametrize(("seed", "gamma"), list(itertools.product(range(6), (1.0, 0.8))))
def test_q_sets_agree_with_trying_every_sequence_of_actions(seed, gamma):
    generator, horizon = np.random.default_rng(seed), 6
    successors = generator.integers(ENDED if seed % 2 else 0, 6, (6, 3))
    rewards = generator.integers(-2, 3, (6, 3, 3)) * (generator.random((6, 3, 1)) < 0.7).astype(float)
    every = np.array(
        [played(successors, rewards, gamma, a) for a in itertools.product(range(3), repeat=horizon)]
    )
    truth = moocore.filter_dominated(every.round(9), maximise=True)
    plans = q_sets.pareto_plans(successors, rewards, gamma, 0, horizon)
    found = np.array([played(successors, rewards, gamma, plan) for plan in plans])
    assert len(found) == len(truth)
    assert farthest_miss(found, truth) < 1e-8


@pytest.mark.parametrize("room", [100_000, 400])
def test_sets_that_outgrow_the_memory_keep_their_extremes(room, monkeypatch):
    monkeypatch.setattr(q_sets, "_STORED_NUMBERS", room)
    successors, rewards = np.zeros((1, 2), np.int64), np.eye(2)[None]
    plans = q_sets.pareto_plans(successors, rewards, 0.9, 0, 60)
    found = np.array([played(successors, rewards, 0.9, plan) for plan in plans])
    assert 8 <= len(found) <= 256
    assert found.max(axis=0).min() > 9.9


def test_tables_and_evolution_need_no_torch():
    code = (
        "import sys; from designer.morl import solve; import designer.morl.trainer;"
        "[solve('fruit-tree-v0', learner=name, steps=600, iterations=1, episodes=1)"
        " for name in ('pareto-q', 'q-learning', 'evolution')];"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
