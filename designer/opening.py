"""The evaluations before a design: the user's own, then a small sample and the probes."""

from collections.abc import Mapping

import numpy as np

from designer import landscape
from designer.landscape.probes import PROBE_COUNT, probe_features, probe_points
from designer.situation import Situation
from modular_ec import Evaluator
from modular_ec.arena import Sample
from modular_ec.compiled import Floats
from modular_ec.evaluator import FAILED
from modular_ec.modules.initialisation import latin_hypercube
from modular_ec.run import Batch

_SAMPLE_SHARE = 0.012
_LARGEST_SHARE = 0.125
_LARGEST_SAMPLE = 400
_LEAST_BUDGET_FOR_PROBES = 150


def sample_size(dimension: int, budget: int) -> int:
    """About 1% of the budget, from 2·d + 4 to 20·d points, and never more than an eighth of it."""
    wanted = max(min(int(_SAMPLE_SHARE * budget), 20 * dimension, _LARGEST_SAMPLE), 2 * dimension + 4)
    return max(min(wanted, int(_LARGEST_SHARE * budget)), 1)


class Opening:
    """Gathers the sample that a design is made from and that a run may start from."""

    def __init__(self, evaluator: Evaluator, generator: np.random.Generator) -> None:
        self.evaluator = evaluator
        self.sample = Sample(np.empty((0, evaluator.space.dimension)), np.empty(0))
        self.planned: Batch | None = None
        self._generator = generator
        self._has_probes = False
        self._probe_features: dict[str, float] = {}

    def admit(self, x: Floats, values: Floats, violations: Floats | None = None) -> None:
        """Take evaluated points that are not charged to the budget."""
        if len(x):
            self._extend(*self.evaluator.admit(x, values, violations))

    def plan(self, x0: Floats | None = None, *, sample: bool = True, probes: bool = True) -> Batch | None:
        """The batch that completes the opening: `x0`, the centre, a Latin hypercube and the probes."""
        space, budget = self.evaluator.space, self.evaluator.budget - self.evaluator.handed_out
        missing = sample * max(sample_size(space.dimension, budget) - len(self.sample.x), 0)
        rows = [] if x0 is None else [space.encode(x0[None, :])]
        if missing:
            centre = np.full((1, space.dimension), 0.5)
            if not any((known == centre).all(axis=1).any() for known in [self.sample.x, *rows]):
                rows.append(centre)
        self._has_probes = probes and budget >= _LEAST_BUDGET_FOR_PROBES
        spread_count = max(missing - len(rows), 2 * self._has_probes)
        spread = latin_hypercube(self._generator, spread_count, space.dimension)
        rows.append(spread)
        if self._has_probes:
            spread[-2] = 0.25 + spread[-2] / 2
            rows.append(probe_points(self._generator, spread[-2], spread[-1]))
        points = np.vstack(rows)
        if not len(points):
            return None
        self.planned = self.loose_batch(points)
        if x0 is not None:
            self.planned.x[0] = x0  # The way through the unit box may change its last digit.
        return self.planned

    def loose_batch(self, points: Floats) -> Batch:
        points = points[: self.evaluator.reserve(len(points))]
        return Batch(self.evaluator.space.decode(points), points, None)

    def ask_surplus(self, count: int) -> Batch:
        return self.loose_batch(self._generator.random((count, self.evaluator.space.dimension)))

    def tell(self, batch: Batch, values: Floats, violations: Floats | None = None, repeats: int = 0) -> None:
        cost, _ = self.evaluator.record(batch.points, values, violations, repeats)
        kept = len(cost)
        if batch is self.planned and self._has_probes:
            # The probes lie in lines and clusters, which would bias the other features.
            kept -= PROBE_COUNT
            anchor, partner = cost[kept - 2 : kept]
            self._probe_features = probe_features(anchor, partner, cost[kept:], self.evaluator.cost_scale)
        self._extend(batch.points[:kept], cost[:kept])

    def describe(self) -> landscape.Landscape:
        x, cost = self.sample
        described = landscape.describe(x, np.where(cost < FAILED, cost, np.nan))
        return landscape.Landscape(described.features | self._probe_features, described.notes)

    def situation(self, features: Mapping[str, float], workers: int, noisy: bool) -> Situation:
        evaluator, space = self.evaluator, self.evaluator.space
        return Situation(
            features,
            dimension=space.dimension,
            budget=evaluator.budget,
            sample_size=len(self.sample.x),
            workers=workers,
            integer_share=np.count_nonzero(space.grid) / space.dimension,
            constrained=evaluator.is_constrained,
            noisy=noisy,
        )

    def _extend(self, points: Floats, cost: Floats) -> None:
        self.sample = Sample(np.vstack([self.sample.x, points]), np.concatenate([self.sample.cost, cost]))
