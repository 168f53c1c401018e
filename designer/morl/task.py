"""An environment with a vector reward and a discount, checked, and played in the learners' terms."""

import copy
import math
from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from designer.morl.environments import make_environment
from designer.morl.spaces import Choice, actions_of, observation_reader
from modular_ec.compiled import Floats

MOST_OBSERVED_NUMBERS = 10_000
SEED_RANGE = 2**31
_SHORTEST_CUT_OFF, _LONGEST_CUT_OFF = 1000, 10_000
_NEGLIGIBLE_DISCOUNT = 1e-6

Actor = Callable[[Floats, Floats, int], Choice]
"""From the observation, the discounted reward so far and the number of steps so far."""


class Purpose(IntEnum):
    """Each has random numbers of its own, so that no policy is measured on episodes that chose it."""

    PROBING, TRAINING, VALIDATION, SELECTION, MEASUREMENT = range(5)


def episode_seeds(seed: int, purpose: Purpose, count: int) -> list[int]:
    return np.random.default_rng([seed, purpose]).integers(SEED_RANGE, size=count).tolist()


class Episode(NamedTuple):
    """`observations` and `accrued` have one entry more than there are steps."""

    observations: list[Floats]
    accrued: list[Floats]
    choices: list[Choice]
    rewards: list[Floats]
    is_terminal: bool
    is_cut_off: bool

    @property
    def total(self) -> Floats:
        return self.accrued[-1]

    def features(self) -> Floats:
        """What an actor was given at each step, as rows."""
        return np.column_stack([self.observations, self.accrued, np.arange(len(self.accrued))])[:-1]


class Task:
    """`steps` counts all steps taken, for whatever purpose."""

    def __init__(
        self,
        source: Any,
        gamma: float,
        max_steps: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._source, self.options, self.gamma = source, dict(options or {}), gamma
        self.environment = environment = make_environment(source, self.options)
        spec = getattr(environment, "spec", None)
        self.name = source if isinstance(source, str) else getattr(spec, "id", None)
        self.max_steps = (
            max_steps
            or getattr(spec, "max_episode_steps", None)
            or min(max(self.steps_until(_NEGLIGIBLE_DISCOUNT), _SHORTEST_CUT_OFF), _LONGEST_CUT_OFF)
        )
        self.actions = actions_of(environment.action_space)
        self._read = observation_reader(environment.observation_space)
        self.steps = self._elapsed = 0
        self.observed = len(self.reset(0))
        if self.observed > MOST_OBSERVED_NUMBERS:
            raise ValueError(
                f"an observation has {self.observed} numbers and the limit is {MOST_OBSERVED_NUMBERS}: "
                "images need a wrapper that extracts features"
            )
        reward = self.step(self.actions.draw(np.random.default_rng(0)))[1]
        if reward.ndim != 1 or len(reward) < 2:
            found = "a single number" if reward.size == 1 else f"of shape {reward.shape}"
            raise ValueError(f"the reward is {found}, but must be a vector of two or more objectives")
        self.objectives = len(reward)

    def another(self) -> "Task":
        """The same task on an environment of its own."""
        is_made = not isinstance(self._source, str) and not callable(self._source)
        source = copy.deepcopy(self._source) if is_made else self._source
        return Task(source, self.gamma, self.max_steps, self.options)

    def steps_until(self, discount: float) -> int:
        return math.ceil(math.log(discount, self.gamma)) if self.gamma < 1 else SEED_RANGE

    def reset(self, seed: int) -> Floats:
        self._elapsed = 0
        return self._read(self.environment.reset(seed=seed)[0])

    def step(self, choice: Choice) -> tuple[Floats, Floats, bool, bool]:
        """The observation, the reward, and whether the episode has ended and whether it is cut off."""
        observation, reward, is_terminal, is_cut_off, _ = self.environment.step(self.actions.decode(choice))
        self.steps += 1
        self._elapsed += 1
        is_cut_off = is_cut_off or self._elapsed >= self.max_steps
        return self._read(observation), np.array(reward, float), bool(is_terminal), bool(is_cut_off)

    def play(self, actor: Actor, seed: int, limit: int | None = None) -> Episode:
        observations, accrued = [self.reset(seed)], [np.zeros(self.objectives)]
        choices: list[Choice] = []
        rewards, discount = [], 1.0
        is_terminal = is_cut_off = False
        while not (is_terminal or is_cut_off or len(choices) == limit):
            choices.append(actor(observations[-1], accrued[-1], len(choices)))
            observation, reward, is_terminal, is_cut_off = self.step(choices[-1])
            observations.append(observation)
            rewards.append(reward)
            accrued.append(accrued[-1] + discount * reward)
            discount *= self.gamma
        if not np.isfinite(accrued[-1]).all():
            raise ValueError(f"the environment paid a reward that is not finite: a return is {accrued[-1]}")
        return Episode(observations, accrued, choices, rewards, is_terminal, is_cut_off)
