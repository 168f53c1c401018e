"""While evaluations are few, a surrogate picks the children worth paying for from many that are bred."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.multiobjective.distances import transposed
from modular_ec.multiobjective.pareto import non_dominated
from modular_ec.multiobjective.subproblems import AUGMENTATION, ORIGIN, SPAN, Subproblems

CANDIDATES_PER_CHILD = 14
_MEMORY, _FRONT_MEMORY = 100, 300
# The rest of a batch is left to chance, since the surrogate knows nothing of places not yet seen.
_SCREENED_SHARE = 0.85
# In spans: beyond the first, costs are modelled by their logarithm, and beyond the second they are alike.
_LINEAR_RANGE, _FARTHEST = 2.0, 1e3
_SHAPE, _SMOOTHING = 0.7, 1e-6
# What the model of trouble is told at a feasible point; at the others it is told their rank in (0, 1].
_NO_TROUBLE = -0.3
_PENALTY = 10.0


class Screen:
    """Radial basis functions through the latest results."""

    def __init__(self, dimension: int, objectives: int) -> None:
        self._points, self._violations = np.empty((0, dimension)), np.empty(0)
        self._costs = self._front = np.empty((0, objectives))

    def remember(self, points: Floats, costs: Floats, violations: Floats) -> None:
        self._points = np.concatenate([self._points, points])[-_MEMORY:]
        self._costs = np.concatenate([self._costs, costs])[-_MEMORY:]
        self._violations = np.concatenate([self._violations, violations])[-_MEMORY:]
        front = np.concatenate([self._front, costs[violations == 0]])
        self._front = front[non_dominated(front)[-_FRONT_MEMORY:]]

    def choose(self, own: Subproblems, candidates: Floats, count: int) -> Integers:
        """`count` distinct rows: mostly those predicted to add the most to the front."""
        spread = np.sqrt(self._points.var(axis=0).sum())
        if spread < 1e-9 or (self._violations == np.inf).all():
            return np.arange(count)
        options = {"epsilon": _SHAPE / spread, "smoothing": _SMOOTHING}
        predicted = RBFInterpolator(self._points, self._targets(own), kernel="multiquadric", **options)(
            candidates
        )
        scaled, trouble = _LINEAR_RANGE * np.sinh(predicted[:, :-1].clip(-20, 20)), predicted[:, -1]
        is_repeat = cdist(candidates, self._points, "sqeuclidean").min(axis=1) == 0
        penalties = _PENALTY * (trouble.clip(0, None) + is_repeat)
        known = np.vstack([own.scaled.T[own.violations == 0], _scaled(own, self._front)])
        if len(known):
            best = _most_leading(scaled, penalties, known, round(_SCREENED_SHARE * count))
        else:
            best = np.argsort(trouble + is_repeat)[: round(_SCREENED_SHARE * count)]
        is_chosen = np.zeros(len(candidates), bool)
        is_chosen[best] = True
        return np.concatenate([best, np.flatnonzero(~is_chosen)[: count - len(best)]])

    def _targets(self, own: Subproblems) -> Floats:
        """A column for each objective, and one for the trouble: a violation or a failure."""
        violations, scaled = self._violations, _scaled(own, self._costs)
        if (has_failed := violations == np.inf).any():
            scaled[has_failed] = np.median(scaled[~has_failed], axis=0)
        troubles = np.sort(violations[violations > 0])
        ranks = np.searchsorted(troubles, violations, "right") / max(len(troubles), 1)
        return np.column_stack([np.arcsinh(scaled / _LINEAR_RANGE), np.where(ranks, ranks, _NO_TROUBLE)])


def _scaled(own: Subproblems, costs: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return ((costs - own.frame[ORIGIN]) / own.frame[SPAN]).clip(-_FARTHEST, _FARTHEST)


@kernel
def _most_leading(scaled: Floats, penalties: Floats, known: Floats, count: int) -> Integers:
    """`count` rows: each time the one with the best lead over all that are known or chosen already.

    Its lead over a rival is what it would gain on a subproblem laid through itself.
    """
    columns, leads, rows = transposed(scaled), np.full(len(scaled), np.inf), np.empty(count, np.int64)
    most, total = np.empty(len(scaled)), np.empty(len(scaled))
    for turn in range(len(known) + count):
        if turn < len(known):
            rival = known[turn]
        else:
            row = rows[turn - len(known)] = np.argmax(leads)
            rival, leads[row] = scaled[row], -np.inf
        for k in range(len(scaled)):
            most[k], total[k] = -np.inf, 0.0
        for j in range(len(columns)):
            for k in range(len(scaled)):
                most[k] = max(most[k], rival[j] - columns[j, k])
                total[k] += rival[j] - columns[j, k]
        for k in range(len(scaled)):
            leads[k] = min(leads[k], most[k] + AUGMENTATION * total[k] - penalties[k])
    return rows
