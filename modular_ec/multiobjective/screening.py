"""While evaluations are few, a surrogate picks the children worth paying for from many that are bred."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.multiobjective.subproblems import ORIGIN, SPAN, Subproblems, augmentation

CANDIDATES_PER_CHILD = 14
_MEMORY = 100
# The rest of a batch is left to chance, since the surrogate knows nothing of places not yet seen.
_SCREENED_SHARE = 0.85
# Beyond this many spans, costs are modelled by their logarithm.
_LINEAR_RANGE = 2.0
_SHAPE, _SMOOTHING = 0.7, 1e-6
# What the model of trouble is told at a feasible point; at the others it is told their rank in (0, 1].
_NO_TROUBLE = -0.3
_PENALTY = 10.0


class Screen:
    """Radial basis functions through the latest results."""

    def __init__(self, dimension: int, objectives: int) -> None:
        self._points, self._costs = np.empty((0, dimension)), np.empty((0, objectives))
        self._violations = np.empty(0)

    def remember(self, points: Floats, costs: Floats, violations: Floats) -> None:
        self._points = np.concatenate([self._points, points])[-_MEMORY:]
        self._costs = np.concatenate([self._costs, costs])[-_MEMORY:]
        self._violations = np.concatenate([self._violations, violations])[-_MEMORY:]

    def choose(self, own: Subproblems, candidates: Floats, count: int) -> Integers:
        """`count` distinct rows. Each subproblem gets a candidate, and the best prospects go first."""
        spread = np.sqrt(self._points.var(axis=0).sum())
        if spread < 1e-9 or (self._violations == np.inf).all():
            return np.arange(count)
        model = RBFInterpolator(
            self._points,
            self._targets(own),
            kernel="multiquadric",
            epsilon=_SHAPE / spread,
            smoothing=_SMOOTHING,
        )
        predicted = model(candidates)
        is_repeat = cdist(candidates, self._points, "sqeuclidean").min(axis=1) == 0
        penalties = _PENALTY * (predicted[:, -1].clip(0, None) + is_repeat)
        values = _values(own.anchors, _LINEAR_RANGE * np.sinh(predicted[:, :-1].clip(-20, 20)), penalties)
        places, rows = linear_sum_assignment(values)
        present = np.where(own.violations > 0, _PENALTY, own.values)
        best = rows[np.argsort(values[places, rows] - present[places])[: round(_SCREENED_SHARE * count)]]
        is_chosen = np.zeros(len(candidates), bool)
        is_chosen[best] = True
        return np.concatenate([best, np.flatnonzero(~is_chosen)[: count - len(best)]])

    def _targets(self, own: Subproblems) -> Floats:
        """A column for each objective, and one for the trouble: a violation or a failure."""
        violations, has_failed = self._violations, self._violations == np.inf
        with np.errstate(over="ignore"):
            scaled = ((self._costs - own.frame[ORIGIN]) / own.frame[SPAN]).clip(-1e3, 1e3)
        scaled[has_failed] = np.median(scaled[~has_failed], axis=0) if has_failed.any() else 0.0
        troubles = np.sort(violations[violations > 0])
        ranks = np.searchsorted(troubles, violations, "right") / max(len(troubles), 1)
        return np.column_stack([np.arcsinh(scaled / _LINEAR_RANGE), np.where(ranks, ranks, _NO_TROUBLE)])


@kernel
def _values(anchors: Floats, scaled: Floats, penalties: Floats) -> Floats:
    """(subproblems, candidates)."""
    objectives, count = anchors.shape
    values = np.empty((count, len(scaled)))
    for i in range(count):
        for k in range(len(scaled)):
            worst, total = -np.inf, 0.0
            for j in range(objectives):
                worst, total = max(worst, scaled[k, j] - anchors[j, i]), total + scaled[k, j]
            values[i, k] = worst + augmentation(i, objectives) * total + penalties[k]
    return values
