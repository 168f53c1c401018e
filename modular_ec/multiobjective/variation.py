"""How MOEA/D makes a child in the unit box. Each kernel writes into `child`.

`parents` are rows of `points`: the subproblem's own member x, then its mates r1 … r5.
"""

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.randomness import Stream, below, uniform

OPERATORS = ("op1", "op2", "op3", "op4", "sbx", "sparse", "centroid")
OP1, OP2, OP3, OP4, SBX, SPARSE, CENTROID = range(len(OPERATORS))
MATES = (2, 4, 5, 3, 1, 3, 4)
PARENTS = 1 + max(MATES)
# That a child's mates are neighbours, and not drawn from everyone.
LOCAL_CHANCE = 0.8

# One more than the distribution index of SBX and of polynomial mutation.
_POWER = 21
_DISTINCT = 1e-14
_SPARSE_RATE = 0.1
# Averaging draws a population together, so its step is longer.
_CENTROID_STEP = 1.5


@kernel
def clipped(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def differential(points: Floats, parents: Integers, operator: int, scale: float, child: Floats) -> None:
    """x + F·(r1 − r2), (r1 − r2 + r3 − r4), (x − r1 + r2 − r3 + r4 − r5) or (x − r1 + r2 − r3)."""
    first = 1 if operator <= OP2 else 0
    for j in range(len(child)):
        step = 0.0
        for k in range(first, MATES[operator], 2):
            step += points[parents[k], j] - points[parents[k + 1], j]
        child[j] = clipped(points[parents[0], j] + scale * step)


@kernel
def sparse(stream: Stream, points: Floats, parents: Integers, scale: float, child: Floats) -> None:
    """DE/rand/1 in one coordinate and a few others: for separable problems."""
    sure = below(stream, len(child))
    for j in range(len(child)):
        child[j] = points[parents[0], j]
        if j == sure or uniform(stream) < _SPARSE_RATE:
            step = points[parents[2], j] - points[parents[3], j]
            child[j] = clipped(points[parents[1], j] + scale * step)


@kernel
def centroid(points: Floats, parents: Integers, scale: float, child: Floats) -> None:
    """The mean of x, r1 and r2, plus a multiple of (r3 − r4). Averaging cancels the parents' errors."""
    for j in range(len(child)):
        mean = (points[parents[0], j] + points[parents[1], j] + points[parents[2], j]) / 3.0
        child[j] = clipped(mean + _CENTROID_STEP * scale * (points[parents[3], j] - points[parents[4], j]))


@kernel
def crossed(stream: Stream, low: float, high: float) -> tuple[float, float]:
    """Bounded simulated binary crossover of one coordinate (Deb and Agrawal, 1995), in random order."""
    gap = high - low
    if gap <= _DISTINCT:
        return low, high
    u, middle = uniform(stream), 0.5 * (low + high)
    lower = clipped(middle - 0.5 * gap * _spread(u, low / gap))
    upper = clipped(middle + 0.5 * gap * _spread(u, (1.0 - high) / gap))
    return (lower, upper) if uniform(stream) < 0.5 else (upper, lower)


@kernel
def _spread(u: float, room: float) -> float:
    alpha = 2.0 - (1.0 / (1.0 + 2.0 * room)) ** _POWER
    return (u * alpha if u * alpha <= 1.0 else 1.0 / (2.0 - u * alpha)) ** (1.0 / _POWER)


@kernel
def mutated(stream: Stream, s: float) -> float:
    """Bounded polynomial mutation of one coordinate."""
    u = uniform(stream)
    if u < 0.5:
        return clipped(s + (2.0 * u + (1.0 - 2.0 * u) * (1.0 - s) ** _POWER) ** (1.0 / _POWER) - 1.0)
    return clipped(s + 1.0 - (2.0 * (1.0 - u) + (2.0 * u - 1.0) * s**_POWER) ** (1.0 / _POWER))
