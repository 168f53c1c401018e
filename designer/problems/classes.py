"""Problem classes: one base function, a weighted sum of several, or several that divide the variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from designer.problems.bases import HELD_OUT_BASES, TRAINING_BASES, Base, Site
from designer.problems.formulas.dispatch import Formula
from designer.problems.landscape import Term
from modular_ec.compiled import Floats

SEED = 3849
Kind = Literal["single", "composition", "hybrid"]
MOST_BASES = {"composition": 5, "hybrid": 4}


def random_rotation(generator: np.random.Generator, size: int) -> Floats:
    """Uniform among orthogonal matrices. scipy's `ortho_group` draws the same way, but is slow to import."""
    q, r = np.linalg.qr(generator.standard_normal((size, size)))
    return q * np.sign(r.diagonal())


class Frame(NamedTuple):
    """Where an instance lies: z = matrix @ (x − solution). Unless `rotated`, no base rotates z further."""

    bounds: Floats
    solution: Floats
    matrix: Floats
    rotated: bool


def scatter(generator: np.random.Generator, bounds: Floats, count: int) -> Floats:
    """Uniform points of the box, (count, d)."""
    return bounds[:, 0] + generator.random((count, len(bounds))) * (bounds[:, 1] - bounds[:, 0])


def corner_frame(generator: np.random.Generator, dimension: int, half_width: float) -> Frame:
    """The solution in a random corner, and z ≤ 0 throughout the box."""
    signs = np.where(generator.random(dimension) < 0.5, -1.0, 1.0)
    return Frame(centred_box(dimension, half_width), half_width * signs, np.diag(signs), rotated=False)


def centred_box(dimension: int, half_width: float) -> Floats:
    return np.full((dimension, 2), (-half_width, half_width), dtype=np.float64)


def draw_term(
    generator: np.random.Generator, frame: Frame, base: Base, block: range, scale: float, weight: float
) -> Term:
    def scatter_in_block(count: int) -> Floats:
        return scale * (scatter(generator, frame.bounds, count) - frame.solution) @ frame.matrix[block].T

    size = len(block)
    rotation = partial(random_rotation, generator, size) if frame.rotated else lambda: np.eye(size)
    constants = base.constants(Site(size, generator, rotation, scatter_in_block))
    return Term(base.formula, block.start, size, scale, weight, constants)


@dataclass(frozen=True)
class ProblemClass:
    name: str
    kind: Kind
    bases: tuple[Base, ...]

    @property
    def is_slope(self) -> bool:
        """A slope on its own has its optimum in a corner of the box, and is not rotated."""
        return self.kind == "single" and self.bases[0].formula == Formula.LINEAR_SLOPE

    def draw_terms(
        self, generator: np.random.Generator, frame: Frame, scale_of: Callable[[Base], float]
    ) -> list[Term]:
        dimension, count = len(frame.bounds), len(self.bases)
        blocks = _cut(generator, dimension, count) if self.kind == "hybrid" else [range(dimension)] * count
        weights = 1.0 - generator.random(count) if self.kind == "composition" else np.ones(count)
        return [
            draw_term(generator, frame, base, block, scale_of(base), weight)
            for base, block, weight in zip(self.bases, blocks, weights, strict=False)
        ]


def _cut(generator: np.random.Generator, dimension: int, count: int) -> list[range]:
    """Random blocks of at least two variables. Too few variables give smaller blocks, and then fewer."""
    count = min(count, dimension)
    least = min(2, dimension // count)
    sizes = least + generator.multinomial(dimension - least * count, generator.dirichlet(np.ones(count)))
    return [range(end - size, end) for size, end in zip(sizes.tolist(), sizes.cumsum().tolist(), strict=True)]


def _mixtures(
    generator: np.random.Generator, kind: Kind, prefix: str, count: int, leaders: Sequence[Base]
) -> list[ProblemClass]:
    """Distinct mixtures of training bases behind one of the `leaders`, which take turns."""
    found: dict[tuple[str, ...], ProblemClass] = {}
    while len(found) < count:
        others = generator.integers(len(TRAINING_BASES), size=generator.integers(1, MOST_BASES[kind]))
        bases = (leaders[len(found) % len(leaders)], *(TRAINING_BASES[i] for i in others))
        names = tuple(sorted(base.name for base in bases))
        if len(set(names)) > 1:
            found.setdefault(names, ProblemClass(f"{prefix}{kind}-{len(found) + 1:02}", kind, bases))
    return list(found.values())


def _classes(bases: Sequence[Base], prefix: str, mixtures: int) -> tuple[ProblemClass, ...]:
    generator = np.random.default_rng([SEED, mixtures])
    return (
        *(ProblemClass(base.name, "single", (base,)) for base in bases),
        *_mixtures(generator, "composition", prefix, mixtures, bases),
        *_mixtures(generator, "hybrid", prefix, mixtures, bases),
    )


TRAINING_CLASSES = _classes(TRAINING_BASES, "", 48)
HELD_OUT_CLASSES = _classes(HELD_OUT_BASES, "held-out-", 12)
