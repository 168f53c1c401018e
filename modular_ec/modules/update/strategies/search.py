"""What every population strategy shares: weights, the mean, step-size control, the box and integers.

A point is mean + deviation × step, gene by gene. Strategies learn from the steps that they drew, and take
the repair for a part of the objective: a repaired point is no sample of their distribution.
"""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, lean_kernel
from modular_ec.modules.update.strategies.stopping import Progress, is_over, new_progress
from modular_ec.modules.update.vectors import dot, sort_rows
from modular_ec.parameters import Range

if TYPE_CHECKING:
    from modular_ec.branch import Branch

STEP_RATE = Range("step_rate", -1.0, 1.0, 0.0)
STEP_BIAS = Range("step_bias", -1.0, 1.0, 0.0)
PATH_RATE = Range("path_rate", -1.0, 1.0, 0.0)
COVARIANCE_RATE = Range("covariance_rate", -2.0, 1.0, 0.0)

LARGEST_DEVIATION = 0.4
SMALLEST_DEVIATION = 1e-18
LARGEST_OVERHANG = 2.5
"""How many deviations the mean may lie outside the box, where clipping puts most samples on the bound."""
COARSE_DEVIATION = 0.03
"""Below it, leaving the box costs ever less: a bound that so fine a search still meets is probably active."""
_PLATEAU_GROWTH = 0.3
_INTEGER_TRIALS = 0.08


class Search(NamedTuple):
    """`weights` go by rank and sum to 1 over the better half; `mass` is their effective number, μ_eff.

    `floor` is the least deviation of each gene, and `steps` the (size, d) steps of this generation.
    `order` lists its rows from best to worst by `penalised` cost; `mean_step` recombines the better half.
    """

    mean: Floats
    deviation: Floats
    floor: Floats
    grid: Floats
    steps: Floats
    penalised: Floats
    order: Integers
    mean_step: Floats
    step_path: Floats
    weights: Floats
    mass: float
    progress: Progress


def log_weights(count: int) -> Floats:
    """Positive for the better half, where they sum to 1, and negative for the worse (Hansen 2016)."""
    weights = np.log((max(count, 2) + 1) / 2 / np.arange(1, count + 1))
    return weights / weights[weights > 0].sum()


def effective_number(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def integer_floor(grid: Floats) -> Floats:
    """Deviations at which some points still try another integer, from a mean in the middle of its cell."""
    tail = _INTEGER_TRIALS / (2 * max(int(np.count_nonzero(grid)), 1))
    return grid * 0.5 / -NormalDist().inv_cdf(tail)


def new_search(branch: Branch, scales: Floats | float = 1.0) -> Search:
    """Centred on the better half of the branch's points, at `scales` times its step."""
    dimension, size = branch.arena.dimension, max(branch.size, 4)
    mean = np.maximum(log_weights(len(branch.x)), 0.0) @ branch.x[np.argsort(branch.cost, kind="stable")]
    grid = branch.arena.grid
    floor = np.maximum(integer_floor(grid), SMALLEST_DEVIATION)
    weights = log_weights(size)
    return Search(
        mean=mean,
        deviation=np.clip(branch.step * scales, floor, LARGEST_DEVIATION),
        floor=floor,
        grid=grid,
        steps=np.zeros((size, dimension)),
        penalised=np.zeros(size),
        order=np.arange(size),
        mean_step=np.zeros(dimension),
        step_path=np.zeros(dimension),
        weights=weights,
        mass=effective_number(weights[: size // 2]),
        progress=new_progress(dimension, size),
    )


@lean_kernel
def typical_deviation(deviation: Floats) -> float:
    return math.sqrt(dot(deviation, deviation) / len(deviation))


@lean_kernel
def place_points(search: Search, x: Floats) -> None:
    for i in range(len(x)):
        for j in range(len(search.mean)):
            x[i, j] = search.mean[j] + search.deviation[j] * search.steps[i, j]


@lean_kernel
def rank_generation(search: Search, cost: Floats) -> tuple[float, float]:
    """Set `order`, and return the least and the median cost.

    Leaving the box worsens a point's rank, or the search would wander on the plateau that clipping makes.
    """
    order, penalised, (size, n) = search.order, search.penalised, search.steps.shape
    for i in range(size):
        order[i], penalised[i] = i, cost[i]
    sort_rows(order, cost)
    least, median = cost[order[0]], cost[order[size // 2]]
    unit = min(cost[order[3 * size // 4]] - cost[order[size // 4]], 4.0 * (median - least)) / n
    is_inside = True
    for i in range(size):
        for j in range(n):
            deviation = search.deviation[j]
            excess = abs(search.mean[j] + deviation * search.steps[i, j] - 0.5) - 0.5
            if excess > 0.0:
                penalised[i] += unit * excess * excess / (deviation * max(deviation, COARSE_DEVIATION))
                is_inside = False
    if not is_inside:
        sort_rows(order, penalised)
    return least, median


@lean_kernel
def recombine(search: Search, rows: Floats, total: Floats) -> None:
    """Set `total` to the weighted mean of the better half's rows."""
    for j in range(len(total)):
        total[j] = 0.0
    for rank in range(len(rows) // 2):
        weight, row = search.weights[rank], search.order[rank]
        for j in range(len(total)):
            total[j] += weight * rows[row, j]


@lean_kernel
def cell_middle(gene: float, width: float) -> float:
    """The middle of the cell of the integer that this gene stands for."""
    return min((np.floor(max(gene, 0.0) / width) + 0.5) * width, 1.0 - 0.5 * width)


@lean_kernel
def move_mean(search: Search, x: Floats) -> None:
    """Recombine the better half, with integers at the middle of their cells, and set `mean_step`.

    The mean stays outside the box only in genes that the generation's best point has on the bound.
    """
    mean, deviation, order, step = search.mean, search.deviation, search.order, search.mean_step
    recombine(search, search.steps, step)
    for j in range(len(mean)):
        if search.grid[j] > 0.0:
            origin, mean[j] = mean[j], 0.0
            for rank in range(len(order) // 2):
                gene = origin + deviation[j] * search.steps[order[rank], j]
                mean[j] += search.weights[rank] * cell_middle(gene, search.grid[j])
            continue
        mean[j] += deviation[j] * step[j]
        bound = min(max(mean[j], 0.0), 1.0)
        if mean[j] != bound:
            reach = LARGEST_OVERHANG * deviation[j] if x[order[0], j] == bound else 0.0
            mean[j] = bound + min(max(mean[j] - bound, -reach), reach)


@lean_kernel
def accumulate(path: Floats, step: Floats, rate: float, mass: float) -> None:
    """Fade `step` into an evolution path, which stays standard normal under random selection."""
    gain = math.sqrt(rate * (2.0 - rate) * mass)
    for j in range(len(path)):
        path[j] = (1.0 - rate) * path[j] + gain * step[j]


@lean_kernel
def adapt_step(
    search: Search, white_step: Floats, mass: float, rate: float, bias: float
) -> tuple[float, bool]:
    """Cumulative step-size adaptation: the log of the change, and whether the path is of ordinary length."""
    n = len(white_step)
    cs = (search.mass + 2.0) / (n + search.mass + 3.0)
    damping = 1.0 + cs + 2.0 * max(0.0, math.sqrt((search.mass - 1.0) / (n + 1.0)) - 1.0)
    accumulate(search.step_path, white_step, cs, mass)
    filled = 1.0 - (1.0 - cs) ** (2.0 * (search.progress.records[0].generations + 1))
    square = dot(search.step_path, search.step_path) / filled
    expected = math.sqrt(n) * (1.0 - 1.0 / (4.0 * n) + 1.0 / (21.0 * n * n))
    excess = math.sqrt(square) / expected - 1.0 + 0.25 * bias / math.sqrt(n + 10.0)
    return min(2.0**rate * cs / damping * excess, 1.0), square < n * (2.0 + 4.0 / (n + 1.0))


@lean_kernel
def close_generation(
    search: Search, log_change: float, least: float, median: float, best_cost: float, cost_scale: float
) -> bool:
    """Rescale the deviations, further on a plateau. Whether the search is over."""
    deviation, floor = search.deviation, search.floor
    factor = math.exp(log_change + (_PLATEAU_GROWTH if least == median else 0.0))
    widest = 0.0
    for j in range(len(deviation)):
        if search.grid[j] == 0.0:
            widest = max(widest, deviation[j])
    for j in range(len(deviation)):
        # An integer stays on its floor until the continuous genes have caught up with it.
        if not (0.0 < widest < deviation[j] == floor[j] and least < median):
            deviation[j] = max(min(factor * deviation[j], LARGEST_DEVIATION), floor[j])
    step = widest if widest > 0.0 else typical_deviation(deviation)
    return is_over(search.progress, least, median, step, best_cost, cost_scale)
