"""What the recipes of all targets share. A model keeps the recipe of every stage that made it."""

import json
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import pydantic

from modular_ec.evaluator import checked_count
from modular_ec.workflow import check_version

FORMAT_VERSION = 1

Schedule = tuple[float, float]
"""A value at the first iteration and at the last, with a straight line between."""


@pydantic.with_config(pydantic.ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True, kw_only=True)
class Settings:
    """Subclasses are frozen dataclasses too, import no torch, and check their values in `__post_init__`."""

    JOB_LIMITS: ClassVar[dict[str, int]] = {"iterations": 100_000}
    """The largest value of each field that a job over HTTP may have. A dot leads into a nested field."""

    LOCAL_FIELDS: ClassVar[tuple[str, ...]] = ()
    """Fields that name code or a path. A client of the service never sets them."""

    PATH_FIELDS: ClassVar[tuple[str, ...]] = ()
    """Fields that mean nothing on another machine, and are left out of checkpoints and models."""

    iterations: int = 1000
    validate_every: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        self.check_counts("iterations", "validate_every")
        if self.seed < 0:
            raise ValueError("seed must not be negative")

    def check_counts(self, *names: str) -> None:
        for name in names:
            checked_count(getattr(self, name), name)

    def check_job_size(self) -> None:
        for name, limit in self.JOB_LIMITS.items():
            value: Any = self
            for step in name.split("."):
                value = getattr(value, step)
            if _largest(value) > limit:
                raise ValueError(f"{name} is {value}, but a job allows at most {limit}")

    def at(self, schedule: Schedule, iteration: int) -> float:
        first, last = schedule
        return first + (last - first) * iteration / max(self.iterations - 1, 1)

    @classmethod
    def fine_tuning(cls) -> dict[str, Any]:
        """The settings that replace the defaults when a stage starts from a trained model."""
        return {}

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

    def record(self) -> dict[str, Any]:
        """As a checkpoint or a model keeps it."""
        return {name: value for name, value in self.to_dict().items() if name not in self.PATH_FIELDS}


def _largest(value: Any) -> float:
    return max(map(_largest, value), default=0) if isinstance(value, tuple) else value or 0
