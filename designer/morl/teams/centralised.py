"""A team as one agent, which sees all observations, picks all actions and gets the mean reward."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from designer.morl.spaces import is_integral, observation_reader
from modular_ec.compiled import Floats


class Centralised(gymnasium.Env):
    """An agent that has left the episode is observed as zeros, and its action is ignored."""

    def __init__(self, team: Any) -> None:
        self.team, self.agents = team, list(team.possible_agents)
        seen = [team.observation_space(agent) for agent in self.agents]
        self._readers = [observation_reader(space) for space in seen]
        self._blanks = [0.0 * read(space.sample()) for read, space in zip(self._readers, seen, strict=True)]
        self._moves = moves = [team.action_space(agent) for agent in self.agents]
        self.is_uniform = len({len(blank) for blank in self._blanks}) == 1 and all(
            each == moves[0] for each in moves
        )
        kind = np.int64 if all(map(is_integral, seen)) else np.float64
        self.observation_space = spaces.Box(-np.inf, np.inf, (sum(map(len, self._blanks)),), kind)
        if all(isinstance(each, spaces.Discrete) for each in moves):
            sizes, starts = [each.n for each in moves], [each.start for each in moves]
            self.action_space = spaces.MultiDiscrete(sizes, start=starts)
        elif all(isinstance(each, spaces.Box) and not is_integral(each) for each in moves):
            self.action_space = spaces.flatten_space(spaces.Tuple(moves))
        else:
            raise ValueError(f"a team's action spaces must be all Discrete or all Box, not {moves!r:.200}")

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        return self._joined(self.team.reset(seed=seed, options=options)[0]), {}

    def step(self, action: np.ndarray) -> tuple[Floats, Any, bool, bool, dict[str, Any]]:
        moves, first = {}, 0
        for agent, space in zip(self.agents, self._moves, strict=True):
            size = space.low.size if isinstance(space, spaces.Box) else 1
            if agent in self.team.agents:
                moves[agent] = action[first : first + size].reshape(space.shape).astype(space.dtype)[()]
            first += size
        observations, rewards, _, cut_offs, _ = self.team.step(moves)
        is_over, is_cut_off = not self.team.agents, any(cut_offs.values())
        reward = np.mean(list(rewards.values()), axis=0, dtype=float)
        return self._joined(observations), reward, is_over and not is_cut_off, is_over and is_cut_off, {}

    def _joined(self, observations: dict[Any, Any]) -> Floats:
        views = zip(self.agents, self._readers, self._blanks, strict=True)
        return np.concatenate(
            [read(observations[agent]) if agent in observations else blank for agent, read, blank in views]
        )
