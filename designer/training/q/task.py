"""What a target gives the Q-learners: episodes to learn from, a score, and their settings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from designer.policies.q_policy import QPolicy
from designer.training.settings import Schedule, Settings
from modular_ec.compiled import Flags, Floats, Integers

Mixing = Literal["iql", "vdn", "qmix"]


class Experience(NamedTuple):
    """One episode of T ≥ 0 steps and K agents.

    `states` is (T + 1, inputs), `actions` (T, K), `rewards` (T,), `legal` (T + 1, K, most actions) or None.
    After a terminal state nothing more is earned; after a mere cut-off, its value is.
    """

    states: Floats
    actions: Integers
    rewards: Floats
    is_terminal: bool
    legal: Flags | None = None


class ControlTask(Protocol):
    """Goes to worker processes, so it is small and picklable. Its results depend on the arguments alone."""

    @property
    def inputs(self) -> tuple[str, ...]: ...

    @property
    def actions(self) -> tuple[int, ...]:
        """How many actions each agent has."""

    def play(self, policy: QPolicy, epsilon: float, index: int, generator: np.random.Generator) -> Experience:
        """Training episode number `index`. The learners are off-policy, so any behaviour will do."""

    def score(self, policy: QPolicy | None, index: int) -> float:
        """On validation problem number `index`, acting as in use. None is the product's default policy."""


@dataclass(frozen=True, kw_only=True)
class QRecipe(Settings, ABC):
    """An iteration plays `episodes_per_iteration` episodes, then takes `updates_per_step` for each new step.

    `epsilon` falls over the first `exploring_share` of the iterations. With one agent, IQL and VDN are DQN.
    `target_rate` is how far the target network moves toward the learning one at each update.
    """

    JOB_LIMITS: ClassVar[dict[str, int]] = Settings.JOB_LIMITS | {
        "episodes_per_iteration": 256,
        "validation_problems": 10_000,
        "hidden": 512,
        "batch": 16_384,
        "replay": 2_000_000,
        "updates_per_step": 8,
        "return_steps": 1000,
    }

    episodes_per_iteration: int = 8
    validation_problems: int = 24
    mixing: Mixing = "vdn"
    hidden: tuple[int, ...] = (64, 64)
    rate: Schedule = (1e-3, 1e-4)
    epsilon: Schedule = (1.0, 0.05)
    exploring_share: float = 0.5
    discount: float = 0.99
    return_steps: int = 1
    batch: int = 256
    replay: int = 200_000
    updates_per_step: float = 0.05
    target_rate: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("episodes_per_iteration", "validation_problems", "return_steps", "batch", "replay")
        if not 1 <= len(self.hidden) <= 8 or min(self.hidden) < 1:
            raise ValueError(f"hidden must list the widths of 1 to 8 layers, not {self.hidden}")
        for name in ("rate", "epsilon", "exploring_share", "discount", "target_rate"):
            if not all(0 <= value <= 1 for value in np.atleast_1d(getattr(self, name))):
                raise ValueError(f"{name} must be between 0 and 1, not {getattr(self, name)}")
        if self.updates_per_step <= 0:
            raise ValueError("updates_per_step must be above 0")

    @abstractmethod
    def task(self) -> ControlTask: ...

    def epsilon_at(self, iteration: int) -> float:
        done = min(iteration / max(self.exploring_share * self.iterations, 1), 1)
        return self.epsilon[0] + (self.epsilon[1] - self.epsilon[0]) * done
