"""The answer under noise: not the luckiest draw, but the candidate that is best when evaluated again."""

from dataclasses import dataclass, field

import numpy as np

from designer.history import History
from designer.response_surface import fitted_optimum
from modular_ec import Space
from modular_ec.compiled import Floats, Integers
from modular_ec.evaluator import HUGE
from modular_ec.space import Orders

_RESERVED_SHARE = 0.1
_DRAWS_PER_CANDIDATE = 3
# A candidate is the mean of this many of the best points: averaging cancels the luck of each.
_POOL_SIZES = (12, 1, 50, 4, 200)
_OPTIMISM = 2.0
_CONFIDENCE = 3.0
"""The fitted optimum rests on far more values than the referee can draw, so it is only overruled by a
lead of this many standard errors."""
_MOST_ROUNDS = 200


def reserve_for(budget: int) -> int:
    """The evaluations that are kept for the referee."""
    return int(_RESERVED_SHARE * budget)


@dataclass
class _Candidate:
    x: Floats
    rows: list[int] = field(default_factory=list)


class Referee:
    """Spends the end of the budget on a few candidates, most on those that may still be the best.

    `sign` is −1 when maximising.
    """

    def __init__(self, history: History, space: Space, sign: float, draws: int) -> None:
        self._history, self._sign = history, sign
        ranked = history.ranked_rows(sign)
        points = space.encode(history.x[ranked[: max(_POOL_SIZES)]])
        has_means = len(ranked) and not isinstance(space, Orders)
        pools = [size for size in _POOL_SIZES if size <= max(len(ranked) // 5, 1)] if has_means else []
        means = [space.decode(points[:size].mean(axis=0, keepdims=True))[0] for size in pools]
        fitted = self._fitted(space, ranked, means[0]) if means else []
        self._has_favourite, self._round = bool(fitted), draws // _MOST_ROUNDS + 1
        distinct = {x.tobytes(): x for x in [*fitted, *means, *history.x[ranked[:4]]]}.values()
        self._candidates = [_Candidate(x.copy()) for x in distinct][: max(draws // _DRAWS_PER_CANDIDATE, 1)]

    def propose(self, most: int) -> bool:
        """Adds one candidate's point to the history, up to `most` times. False if there are no candidates."""
        if not self._candidates:
            return False
        candidate = min(self._candidates, key=lambda each: len(each.rows))
        if len(candidate.rows) >= 2:
            doubt = _OPTIMISM * self._deviation()
            candidate = min(self._candidates, key=lambda each: self._standing(each, -doubt))
        copies = np.tile(candidate.x, (min(self._round, most), 1))
        candidate.rows += self._history.add(copies, merge=False).tolist()
        return True

    def verdict(self) -> tuple[Floats, float, float] | None:
        """The best candidate, its mean value and its violation; None until one has a finite result."""
        judged = [each for each in self._candidates if len(self._costs(each))]
        if not judged:
            return None
        best = min(judged, key=lambda each: self._standing(each, 0.0))
        if self._has_favourite and (favourite := self._candidates[0]) is judged[0]:
            error = self._deviation() * sum(1 / len(self._costs(each)) for each in (favourite, best)) ** 0.5
            violation, cost = self._standing(favourite, 0.0)
            if (violation, cost - _CONFIDENCE * error) <= self._standing(best, 0.0):
                best = favourite
        return best.x, self._sign * float(self._costs(best).mean()), self._standing(best, 0.0)[0]

    def _fitted(self, space: Space, rows: Integers, centre: Floats) -> list[Floats]:
        """The optimum of a response surface, if there is one, with the discrete variables of `centre`."""
        rows = rows[(self._history.x[rows] == centre)[:, space.integer].all(axis=1)]
        point, moved = space.encode(centre[None, :]), space.grid == 0
        rows.sort()
        x, cost = space.encode(self._history.x[rows])[:, moved], self._sign * self._history.y[rows]
        if (optimum := fitted_optimum(x, cost.clip(-HUGE, HUGE), point[0, moved])) is None:
            return []
        point[0, moved] = optimum
        return [space.decode(point)[0]]

    def _deviation(self) -> float:
        """The noise's standard deviation, pooled over the candidates."""
        draws = [costs for costs in map(self._costs, self._candidates) if len(costs)]
        squares = sum(costs.var() * len(costs) for costs in draws)
        return float(squares / max(sum(len(costs) - 1 for costs in draws), 1)) ** 0.5

    def _usable_rows(self, candidate: _Candidate) -> np.ndarray:
        rows = np.array(candidate.rows, np.int64)
        return rows[~np.isnan(self._history.worst_violations(rows))]

    def _costs(self, candidate: _Candidate) -> Floats:
        return self._sign * self._history.y[self._usable_rows(candidate)]

    def _standing(self, candidate: _Candidate, margin: float) -> tuple[float, float]:
        rows = self._usable_rows(candidate)
        if not len(rows):
            return np.inf, len(candidate.rows)
        violation = float(self._history.constraints[rows].mean(axis=0).max(initial=0.0))
        return violation, float(self._costs(candidate).mean() + margin / len(candidate.rows) ** 0.5)
