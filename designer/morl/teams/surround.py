"""Surround (Felten et al., 2024): drones should come near a target and yet keep away from each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from pettingzoo import ParallelEnv
from torch import Tensor

_STRIDE = 0.2
_CEILING = 3.0
_CRASH_REWARD = -10.0
_EPISODE_STEPS = 200

Point = Sequence[float]


@dataclass(frozen=True)
class Arena:
    """Drones fly within ±`size` and below the ceiling. The defaults are MOMAland's."""

    starts: Sequence[Point] = ((0, 0, 1), (1, 1, 1), (0, 1, 1), (2, 2, 1))
    target: Point = (1, 1, 2.5)
    size: float = 3.0
    crash_distance: float = 0.1
    all_pay_for_a_crash: bool = False

    def __post_init__(self) -> None:
        if np.shape(self.starts)[1:] != (3,) or len(self.starts) < 2 or np.shape(self.target) != (3,):
            raise ValueError("Surround needs two or more starts and one target, each as (x, y, z)")


class Swarms:
    """`count` teams in flight at once. See `Teams` in `designer.morl.teams.mappo` for the methods."""

    def __init__(self, arena: Arena, count: int, max_steps: int, device: str, kind: torch.dtype) -> None:
        def tensor(values: Any) -> Tensor:
            return torch.tensor(values, dtype=kind, device=device)

        self.arena, self._max_steps = arena, min(max_steps, _EPISODE_STEPS)
        self._starts, self._target = tensor(arena.starts), tensor(arena.target)
        self._low, self._high = (
            tensor([-arena.size, -arena.size, 0]),
            tensor([arena.size, arena.size, _CEILING]),
        )
        drones = range(len(arena.starts))
        self._others = torch.tensor(
            [[other for other in drones if other != own] for own in drones], device=device
        )
        self.positions = self._starts.repeat(count, 1, 1)
        self._elapsed = torch.zeros(count, dtype=torch.int64, device=device)

    def reset(self, which: Tensor) -> None:
        self.positions = torch.where(which[:, None, None], self._starts, self.positions)
        self._elapsed.masked_fill_(which, 0)

    def observe(self) -> Tensor:
        others = self.positions[:, self._others].flatten(2)
        return torch.cat([self.positions, self._target.expand_as(self.positions), others], 2)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rewards, is_terminal, is_cut_off = self.fly(actions)
        return rewards.mean(1), is_terminal, is_cut_off

    def fly(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """As `step`, but with each drone's own reward: (teams, drones, 2)."""
        before = (self.positions - self._target).norm(dim=2)
        self.positions = positions = (self.positions + _STRIDE * actions.clamp(-1, 1)).clamp(
            self._low, self._high
        )
        self._elapsed += 1
        to_target = (positions - self._target).norm(dim=2)
        to_others = (positions[:, :, None] - positions[:, self._others]).norm(dim=3)
        clearance = torch.minimum(torch.minimum(to_target, to_others.amin(2)), positions[..., 2])
        crashed = clearance < self.arena.crash_distance
        is_terminal = crashed.any(1)
        pays = is_terminal[:, None] if self.arena.all_pay_for_a_crash else crashed
        rewards = torch.stack([before - to_target, to_others.mean(2)], 2)
        return (
            rewards.masked_fill(pays[..., None], _CRASH_REWARD),
            is_terminal,
            self._elapsed >= self._max_steps,
        )


class Surround(ParallelEnv):
    """One team, for PettingZoo. The keywords are the fields of `Arena`.

    A drone observes itself, the target and the others. Its rewards are how much nearer it came to the target,
    and its mean distance to the others.
    """

    metadata: ClassVar[dict[str, Any]] = {"name": "surround_v0"}

    def __init__(self, **arena: Any) -> None:
        self.arena = Arena(**arena)
        self._swarm = Swarms(self.arena, 1, _EPISODE_STEPS, "cpu", torch.float64)
        self.possible_agents = [f"drone_{number}" for number in range(len(self.arena.starts))]
        self.agents: list[str] = []
        self._seen = spaces.Box(-np.inf, np.inf, (3 * len(self.possible_agents) + 3,), np.float64)
        self._moves = spaces.Box(-1.0, 1.0, (3,), np.float64)

    def observation_space(self, agent: str) -> spaces.Space:
        return self._seen

    def action_space(self, agent: str) -> spaces.Space:
        return self._moves

    def batched(self, count: int, max_steps: int, device: str) -> Swarms:
        return Swarms(self.arena, count, max_steps, device, torch.float32)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        self.agents = list(self.possible_agents)
        self._swarm.reset(torch.tensor([True]))
        return self._by_drone(self._swarm.observe()), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> Any:
        agents = self.possible_agents
        moves = torch.from_numpy(np.array([[actions[agent] for agent in agents]], float))
        rewards, *endings = self._swarm.fly(moves)
        is_terminal, is_cut_off = map(bool, endings)
        self.agents = [] if is_terminal or is_cut_off else self.agents
        return (
            self._by_drone(self._swarm.observe()),
            self._by_drone(rewards),
            dict.fromkeys(agents, is_terminal),
            dict.fromkeys(agents, is_cut_off),
            {agent: {} for agent in agents},
        )

    def _by_drone(self, values: Tensor) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values.numpy()[0], strict=True))


def surround_pair() -> Surround:
    """The arena of CrazyRL's timing study."""
    return Surround(
        starts=((0, 0, 1), (0, 1, 1)),
        target=(1, 1, 2),
        size=5.0,
        crash_distance=0.2,
        all_pay_for_a_crash=True,
    )
