"""The settings of one stage of training the two agents."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args

from designer.problems.wide import Distribution
from designer.training.settings import Schedule, Settings

Agents = Literal["both", "agent1", "agent2"]


@dataclass(frozen=True, kw_only=True)
class Recipe(Settings):
    """`family` is the `module:function` of the user's own problems, which then replace `distribution`."""

    JOB_LIMITS: ClassVar[dict[str, int]] = Settings.JOB_LIMITS | {
        "problems_per_iteration": 1024,
        "workflows_per_problem": 32,
        "validation_problems": 10_000,
        "ppo_epochs": 16,
        "distribution.dimension_bands": 200,
        "distribution.budget_cap": 1_000_000,
    }
    LOCAL_FIELDS: ClassVar[tuple[str, ...]] = ("family",)

    warm_start_iterations: int = 150
    agents: Agents = "both"
    problems_per_iteration: int = 64
    workflows_per_problem: int = 4
    validation_problems: int = 500
    agent1_rate: Schedule = (8e-4, 1e-4)
    agent2_rate: Schedule = (4e-4, 5e-5)
    agent1_entropy: Schedule = (0.015, 0.003)
    agent2_entropy: Schedule = (0.015, 0.003)
    ppo_epochs: int = 1
    distribution: Distribution = field(default_factory=Distribution)
    family: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("problems_per_iteration", "validation_problems", "ppo_epochs")
        if self.workflows_per_problem < 2:
            raise ValueError("workflows_per_problem must be at least 2: each is judged against the others")
        if self.warm_start_iterations < 0:
            raise ValueError("warm_start_iterations must not be negative")
        if self.agents not in get_args(Agents):
            raise ValueError(f"agents must be one of {', '.join(get_args(Agents))}, not {self.agents!r}")
        for name in ("agent1_rate", "agent2_rate", "agent1_entropy", "agent2_entropy"):
            if not all(0 <= value <= 1 for value in getattr(self, name)):
                raise ValueError(f"{name} must be between 0 and 1, not {getattr(self, name)}")

    @classmethod
    def fine_tuning(cls) -> dict[str, Any]:
        return {
            "warm_start_iterations": 0,
            "iterations": 200,
            "problems_per_iteration": 16,
            "validation_problems": 64,
            "validate_every": 25,
            "ppo_epochs": 2,
            "agent1_entropy": (0.005, 0.002),
            "agent2_entropy": (0.005, 0.002),
        }
