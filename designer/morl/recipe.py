"""The settings of a search for policies. What is left as None is chosen by probing the environment."""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal

from designer.training.settings import Settings

LearnerName = Literal["pareto-q", "q-learning", "evolution", "eupg", "ppo", "envelope", "mappo"]
Scalarisation = Literal["linear", "chebyshev", "pbi"]
WeightSchedule = Literal["fixed", "adapted", "ols"]
Cooperation = Literal["none", "transfer", "shared-buffer", "conditioned"]

# Gymnasium would import the part of an id that precedes a colon.
_REGISTERED_ID = re.compile(r"[\w./-]{1,200}")


@dataclass(frozen=True, kw_only=True)
class MorlSettings(Settings):
    """`steps` of training are spread over `iterations` rounds and `trade_offs` weight vectors.

    `episodes` measure each point of the answer. `max_steps` cuts an episode off.
    """

    iterations: int = 20
    validate_every: int = 10
    gamma: float = 0.99
    steps: int | None = None
    learner: LearnerName | None = None
    scalarisation: Scalarisation | None = None
    weights: WeightSchedule | None = None
    cooperation: Cooperation | None = None
    trade_offs: int | None = None
    episodes: int | None = None
    max_steps: int | None = None
    device: Literal["cpu", "cuda"] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        counts = ("steps", "trade_offs", "episodes", "max_steps")
        self.check_counts(*(name for name in counts if getattr(self, name) is not None))
        if not 0 < self.gamma <= 1:
            raise ValueError(f"gamma must be above 0 and at most 1, not {self.gamma}")


@dataclass(frozen=True, kw_only=True)
class MorlRecipe(MorlSettings):
    JOB_LIMITS: ClassVar[dict[str, int]] = {
        "iterations": 10_000,
        "steps": 100_000_000,
        "trade_offs": 256,
        "episodes": 10_000,
        "max_steps": 100_000,
    }

    environment: str = "deep-sea-treasure-concave-v0"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not _REGISTERED_ID.fullmatch(self.environment):
            raise ValueError(
                f"environment must be a registered id such as fruit-tree-v0, not {self.environment!r:.100}"
            )
