"""Small environments whose answers can be worked out by hand."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Menu(gymnasium.Env):
    """One step, which pays the chosen row and perhaps noise."""

    observation_space = spaces.Discrete(1)

    def __init__(self, rows=((0, 10), (3, 3), (10, 0), (2, 2)), noise=0.0):
        self.rows, self.noise = np.array(rows, float), noise
        self.action_space = spaces.Discrete(len(rows))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        # Each action has luck of its own, so that common seeds do not cancel it.
        luck = self.np_random.normal(size=self.rows.shape)[action] if self.noise else 0.0
        return 0, self.rows[action] + self.noise * luck, True, False, {}


class Split(gymnasium.Env):
    """One continuous action x in 0 … 1 pays (x, 1 − x²), whatever the random observation."""

    observation_space = spaces.Box(-1, 1, (1,))
    action_space = spaces.Box(0, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 1), {}

    def step(self, action):
        return np.zeros(1), np.array([action[0], 1 - action[0] ** 2]), True, False, {}


class Signals(ParallelEnv):
    """Each of two agents sees a bit. The rewards count the agents that repeat theirs and that invert it."""

    metadata = {}  # noqa: RUF012
    possible_agents = ("left", "right")

    def observation_space(self, agent):
        return spaces.Discrete(2)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        self.bits = dict(zip(self.agents, np.random.default_rng(seed).integers(2, size=2), strict=True))
        return self.bits, {}

    def step(self, actions):
        repeated = sum(actions[agent] == self.bits[agent] for agent in self.agents)
        agents, self.agents = self.agents, []
        rewards = dict.fromkeys(agents, np.array([repeated, 2 - repeated]))
        return self.bits, rewards, dict.fromkeys(agents, True), dict.fromkeys(agents, False), {}


@pytest.fixture
def menu():
    return Menu


@pytest.fixture
def split():
    return Split


@pytest.fixture
def signals():
    return Signals
