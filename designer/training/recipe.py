"""The settings of one stage of training. A model keeps those of every stage that made it."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self, get_args

import pydantic

from designer.problems.wide import Distribution
from modular_ec.evaluator import checked_count
from modular_ec.workflow import check_version

FORMAT_VERSION = 1

Agents = Literal["both", "agent1", "agent2"]


@pydantic.with_config(pydantic.ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True)
class Recipe:
    """A pair of numbers is a value at the first iteration and at the last, with a straight line between."""

    iterations: int = 1000
    warm_start_iterations: int = 150
    agents: Agents = "both"
    problems_per_iteration: int = 64
    workflows_per_problem: int = 4
    validation_problems: int = 500
    validate_every: int = 100
    seed: int = 0
    agent1_rate: tuple[float, float] = (8e-4, 1e-4)
    agent2_rate: tuple[float, float] = (4e-4, 5e-5)
    agent1_entropy: tuple[float, float] = (0.015, 0.003)
    agent2_entropy: tuple[float, float] = (0.015, 0.003)
    ppo_epochs: int = 1
    distribution: Distribution = field(default_factory=Distribution)

    def __post_init__(self) -> None:
        for name in (
            "iterations",
            "problems_per_iteration",
            "validation_problems",
            "validate_every",
            "ppo_epochs",
        ):
            checked_count(getattr(self, name), name)
        if self.workflows_per_problem < 2:
            raise ValueError("workflows_per_problem must be at least 2: each is judged against the others")
        if self.warm_start_iterations < 0 or self.seed < 0:
            raise ValueError("warm_start_iterations and seed must not be negative")
        if self.agents not in get_args(Agents):
            raise ValueError(f"agents must be one of {', '.join(get_args(Agents))}, not {self.agents!r}")

    def at(self, schedule: tuple[float, float], iteration: int) -> float:
        first, last = schedule
        return first + (last - first) * iteration / max(self.iterations - 1, 1)

    @classmethod
    def from_dict(cls, *layers: object) -> Self:
        """Later layers of settings replace earlier ones; what none of them gives keeps its default."""
        settings: dict[str, Any] = {}
        for layer in layers:
            if not isinstance(layer, dict):
                raise ValueError("a recipe must be a JSON object")
            settings |= layer
        check_version({"version": settings.pop("version", FORMAT_VERSION)}, "recipe", FORMAT_VERSION)
        try:
            return pydantic.TypeAdapter(cls).validate_python(settings)
        except pydantic.ValidationError as error:
            problems = [f"{'.'.join(map(str, each['loc']))} {each['msg']}".strip() for each in error.errors()]
            raise ValueError(f"bad recipe: {'; '.join(problems)}") from None

    def to_dict(self) -> dict[str, Any]:
        """As it reads back from JSON, so that a stored recipe compares equal."""
        return json.loads(json.dumps({"version": FORMAT_VERSION} | asdict(self)))
