"""The synthetic instances of DesignX (Guo et al., 2025), and whole classes that training never sees."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, get_args
from zlib import crc32

import numpy as np

from designer.problems.bases import Base
from designer.problems.classes import (
    HELD_OUT_CLASSES,
    SEED,
    TRAINING_CLASSES,
    Frame,
    ProblemClass,
    centred_box,
    corner_frame,
    random_rotation,
)
from designer.problems.formulas.dispatch import Formula
from designer.problems.landscape import evaluate, pack
from designer.problems.problem import Problem
from modular_ec.compiled import Floats

SplitName = Literal["train", "test", "held-out"]

INSTANCES_PER_CLASS = 100
TRAIN_SIZE = 9600
DIMENSIONS = (5, 10, 20, 50)
BUDGETS = (10_000, 20_000, 30_000, 40_000, 50_000)
HALF_WIDTHS = (5, 10, 20, 50)
CENTRAL_SHARE = 0.8


@dataclass(frozen=True)
class Instance:
    """All that is needed to build one problem. Its box is ±`half_width` in every variable."""

    problem_class: ProblemClass
    number: int
    dimension: int
    budget: int
    half_width: int

    @property
    def name(self) -> str:
        return f"{self.problem_class.name}/{self.number}"

    def build(self, dimension: int | None = None) -> Problem:
        """The problem, in its own dimension or in another. Its optimum is 0."""
        frame, recipe = self.landscape(self.dimension if dimension is None else dimension)
        return Problem(self.name, partial(evaluate, recipe), frame.bounds, self.budget, 0.0, frame.solution)

    def landscape(self, dimension: int) -> tuple[Frame, Floats]:
        if dimension < 1:
            raise ValueError(f"the dimension must be at least 1, not {dimension}")
        generator = np.random.default_rng(
            [SEED, crc32(self.problem_class.name.encode()), self.number, dimension]
        )
        if self.problem_class.is_slope:
            frame = corner_frame(generator, dimension, self.half_width)
        else:
            solution = CENTRAL_SHARE * self.half_width * generator.uniform(-1.0, 1.0, dimension)
            box = centred_box(dimension, self.half_width)
            frame = Frame(box, solution, random_rotation(generator, dimension), rotated=True)
        terms = self.problem_class.draw_terms(generator, frame, self._scale_of)
        return frame, pack(frame.solution, frame.matrix, terms)

    def _scale_of(self, base: Base) -> float:
        return base.reach / self.half_width if base.scale is None else base.scale


def instances_of(problem_class: ProblemClass) -> list[Instance]:
    generator = np.random.default_rng([SEED, crc32(problem_class.name.encode())])
    # Four blocks of two variables do not fit in five.
    dimensions = DIMENSIONS[1:] if problem_class.kind == "hybrid" else DIMENSIONS
    keeps_own_box = problem_class.kind == "single" and problem_class.bases[0].formula in (
        Formula.SCHWEFEL,
        Formula.GALLAGHER,
    )
    options = (dimensions, BUDGETS, HALF_WIDTHS[:1] if keeps_own_box else HALF_WIDTHS)
    columns = [generator.choice(values, INSTANCES_PER_CLASS).tolist() for values in options]
    return [Instance(problem_class, number, *row) for number, row in enumerate(zip(*columns, strict=True))]


@cache
def _splits() -> dict[str, list[Instance]]:
    published = [instance for problem_class in TRAINING_CLASSES for instance in instances_of(problem_class)]
    order = np.random.default_rng(SEED).permutation(len(published))
    return {
        "train": [published[i] for i in np.sort(order[:TRAIN_SIZE])],
        "test": [published[i] for i in np.sort(order[TRAIN_SIZE:])],
        "held-out": [
            instance for problem_class in HELD_OUT_CLASSES for instance in instances_of(problem_class)
        ],
    }


def split(name: SplitName) -> list[Instance]:
    """The instances of a split, class by class."""
    if name not in get_args(SplitName):
        raise ValueError(f"the split must be one of {', '.join(get_args(SplitName))}, not {name!r}")
    return list(_splits()[name])
