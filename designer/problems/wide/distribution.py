"""The settings of the training distribution, and one draw from it."""

import json
import math
from collections import defaultdict
from dataclasses import asdict, dataclass, fields
from functools import cache
from typing import Any, Literal, Self, get_args

import numpy as np

from designer.problems import synthetic
from designer.problems.classes import ProblemClass
from designer.problems.wide import families
from designer.problems.wide.families import log_uniform
from designer.problems.wide.objective import TrainingProblem
from designer.problems.wide.traits import draw_model, draw_variables, plain_model

SplitName = Literal["train", "validation", "test"]
SPLITS = get_args(SplitName)

VERSION = 1
FAMILIES = ("single", "composition", "hybrid", "calibration", "chained", "low_effective")
PUBLISHED_FAMILIES = FAMILIES[:3]
AWKWARD_TRAITS = (
    "bounds",
    "scales",
    "plateaus",
    "table",
    "noise",
    "failures",
    "cliffs",
    "walls",
    "distortion",
    "integer",
    "constraints",
    "workers",
)
LARGEST_CALIBRATION = 24  # nobody fits more curves than this allows: a larger draw is chained instead
VALIDATION_STRIDE = 10
MOST_WORKERS = 64


@dataclass(frozen=True)
class Distribution:
    """Every field that is a float is a probability or a weight between 0 and 1."""

    seed: int = 0
    # (lowest, highest, weight). The dimension is log-uniform within its band.
    dimension_bands: tuple[tuple[int, int, float], ...] = (
        (1, 1, 0.03),
        (2, 12, 0.77),
        (13, 24, 0.14),
        (25, 100, 0.06),
    )
    # The budget is log-uniform over the part of this range that lies below the cap.
    budget_per_dimension: tuple[int, int] = (20, 5000)
    budget_cap: int = 30_000

    # Weights of the families.
    single: float = 0.55
    composition: float = 0.14
    hybrid: float = 0.14
    calibration: float = 0.07
    chained: float = 0.05
    low_effective: float = 0.05

    # A draw that is not clean has each awkward trait with its probability, given that it has at least one.
    clean: float = 0.5
    bounds: float = 0.25
    scales: float = 0.25
    plateaus: float = 0.12
    table: float = 0.08
    noise: float = 0.18
    failures: float = 0.12
    cliffs: float = 0.10
    walls: float = 0.12
    distortion: float = 0.20
    integer: float = 0.12
    constraints: float = 0.12
    workers: float = 0.12
    declared_noise: float = 0.5

    # The share of clean draws from the first three families that are instances of the published split.
    published: float = 0.2
    # Shares of the other draws, where the family allows the form.
    unrotated: float = 0.28
    block_rotated: float = 0.13
    irregular: float = 0.17

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is float and not 0 <= getattr(self, field.name) <= 1:
                raise ValueError(f"{field.name} must be between 0 and 1, not {getattr(self, field.name)}")
        bands = self.dimension_bands
        if not bands or not all(1 <= low <= high and weight > 0 for low, high, weight in bands):
            raise ValueError(f"dimension_bands needs 1 <= lowest <= highest and weights above 0, not {bands}")
        if not 1 <= self.budget_per_dimension[0] <= self.budget_per_dimension[1]:
            raise ValueError(f"budget_per_dimension needs 1 <= low <= high, not {self.budget_per_dimension}")
        if self.budget_cap < 1:
            raise ValueError(f"budget_cap must be at least 1, not {self.budget_cap}")
        if self.unrotated + self.block_rotated > 1:
            raise ValueError("unrotated and block_rotated must not add up to more than 1")
        if not any(self._values(FAMILIES)):
            raise ValueError(f"one of {', '.join(FAMILIES)} must be above 0")
        if self.clean < 1 and not any(self._values(AWKWARD_TRAITS)):
            raise ValueError(f"unless clean is 1, one of {', '.join(AWKWARD_TRAITS)} must be above 0")

    def to_json(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Self:
        settings = json.loads(text)
        if (version := settings.pop("version", None)) != VERSION:
            raise ValueError(f"a distribution must have version {VERSION}, not {version}")
        if unknown := settings.keys() - {field.name for field in fields(cls)}:
            raise ValueError(f"a distribution has no setting {', '.join(sorted(unknown))}")
        return cls(**{name: _frozen(value) for name, value in settings.items()})

    def draw(self, split: SplitName, index: int) -> TrainingProblem:
        """The same settings, split and index always give the same problem."""
        if split not in SPLITS:
            raise ValueError(f"the split must be one of {', '.join(SPLITS)}, not {split!r}")
        if index < 0:
            raise ValueError(f"the index must be at least 0, not {index}")
        generator = np.random.default_rng(
            np.random.SeedSequence(self.seed, spawn_key=(SPLITS.index(split), index))
        )
        name = f"{split}/{index}"
        dimension = self._dimension(generator)
        family = FAMILIES[_weighted_index(generator, self._values(FAMILIES))]
        traits = self._awkward_traits(generator)

        if family == "calibration" and dimension <= LARGEST_CALIBRATION:
            curve = list(families.CURVES)[generator.integers(len(families.CURVES))]
            label = f"calibration-{curve}"
            variables = draw_variables(generator, dimension, traits, in_corner=False)
            recipe = families.calibration(generator, curve, variables.position, traits)
        else:
            family = "chained" if family == "calibration" else family
            problem_class = families.CLASSES[family][generator.integers(len(families.CLASSES[family]))]
            if family in PUBLISHED_FAMILIES and not traits and generator.random() < self.published:
                instance = self._published_instance(generator, split, problem_class, dimension)
                if instance is not None:
                    return self._published_problem(generator, name, instance)
            label = problem_class.name if family in PUBLISHED_FAMILIES else family.replace("_", "-")
            traits += self._forms(generator, family, problem_class)
            variables = draw_variables(generator, dimension, traits, problem_class.is_slope)
            recipe = families.class_landscape(generator, family, problem_class, variables.position, traits)

        budget = self._budget(generator, dimension)
        # With fewer than eight rounds there would be little to learn.
        most_workers = min(MOST_WORKERS, max(budget // 8, 2))
        return TrainingProblem(
            name=name,
            family=label,
            traits=traits,
            bounds=variables.bounds,
            budget=budget,
            integer=variables.integer,
            noisy="noise" in traits and generator.random() < self.declared_noise,
            workers=round(log_uniform(generator, 2, most_workers)) if "workers" in traits else 1,
            model=draw_model(generator, recipe, variables, traits),
        )

    def _values(self, names: tuple[str, ...]) -> list[float]:
        return [getattr(self, name) for name in names]

    def _dimension(self, generator: np.random.Generator) -> int:
        weights = [weight for _, _, weight in self.dimension_bands]
        low, high, _ = self.dimension_bands[_weighted_index(generator, weights)]
        return min(int(log_uniform(generator, low, high + 1)), high)

    def _budget(self, generator: np.random.Generator, dimension: int) -> int:
        low, high = (min(each * dimension, self.budget_cap) for each in self.budget_per_dimension)
        return round(log_uniform(generator, low, high))

    def _awkward_traits(self, generator: np.random.Generator) -> tuple[str, ...]:
        if generator.random() < self.clean:
            return ()
        while True:
            if traits := tuple(name for name in AWKWARD_TRAITS if generator.random() < getattr(self, name)):
                return traits

    def _forms(
        self, generator: np.random.Generator, family: str, problem_class: ProblemClass
    ) -> tuple[str, ...]:
        forms = ("irregular",) if generator.random() < self.irregular else ()
        if family == "chained":
            return forms
        choice = generator.random()
        if problem_class.is_slope or choice < self.unrotated:
            return (*forms, "unrotated")
        return (*forms, "block-rotated") if choice < self.unrotated + self.block_rotated else forms

    def _published_instance(
        self, generator: np.random.Generator, split: SplitName, problem_class: ProblemClass, dimension: int
    ) -> synthetic.Instance | None:
        """One of the class's instances, as near to the dimension as the bands allow."""
        allowed = [
            instance
            for instance in _published_instances(split)[problem_class.name]
            if any(low <= instance.dimension <= high for low, high, _ in self.dimension_bands)
        ]
        shuffled = (allowed[i] for i in generator.permutation(len(allowed)))
        return min(shuffled, key=lambda each: abs(math.log(each.dimension / dimension)), default=None)

    def _published_problem(
        self, generator: np.random.Generator, name: str, instance: synthetic.Instance
    ) -> TrainingProblem:
        frame, recipe = instance.landscape(instance.dimension)
        return TrainingProblem(
            name=f"{name}={instance.name}",
            family=instance.problem_class.name,
            traits=("published",),
            bounds=frame.bounds,
            budget=min(instance.budget, self._budget(generator, instance.dimension)),
            integer=np.zeros(instance.dimension, dtype=np.bool_),
            noisy=False,
            workers=1,
            model=plain_model(recipe, frame.solution),
        )


@cache
def _published_instances(split: SplitName) -> dict[str, list[synthetic.Instance]]:
    """By class name. Every tenth train instance is kept for validation."""
    by_class = defaultdict(list)
    for instance in synthetic.split("test" if split == "test" else "train"):
        if split == "test" or (instance.number % VALIDATION_STRIDE == 0) == (split == "validation"):
            by_class[instance.problem_class.name].append(instance)
    return by_class


def _weighted_index(generator: np.random.Generator, weights: list[float]) -> int:
    return int(generator.choice(len(weights), p=np.divide(weights, sum(weights))))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
