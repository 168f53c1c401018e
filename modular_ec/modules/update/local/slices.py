"""The global search of one line: parabolas inside wells, and STEP (Langerman et al. 1994) between them.

A slice's samples are rows of a place and the rise in cost there, in order of place.
"""

import math

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local.machine import Records, cell_centre, parabola, record_type

SLICE = record_type("joint_place joint_rise cliff", "count best gaps is_done")
"""`best` is the row of the least sample, and `gaps` counts the samples that were put between wells."""

PLACE, RISE = range(2)
CAPACITY = 256
DONE = -1.0
_NARROWEST = 1e-14
_LOCAL_STEP = 0.05
_CLIFF_RATIO = 1e5
_FEWEST_SAMPLES = 7
_UNIMODAL_GAPS = 14
_MULTIMODAL_GAPS = 90
_SHARPNESS_RATIO = 3.0
"""The search ends when a better well would have to be this much sharper than anything seen."""
_MARGIN = 1e-4
_LEAST_GAIN = 1e-18
"""Shares of the mean height of the samples: what a new well, and what a local step, should gain."""


@kernel
def insert(line: Records, samples: Floats, place: float, rise: float) -> None:
    row = line.count
    while row > 0 and samples[row - 1, PLACE] > place:
        samples[row, PLACE], samples[row, RISE] = samples[row - 1, PLACE], samples[row - 1, RISE]
        row -= 1
    samples[row, PLACE], samples[row, RISE] = place, rise
    line.count += 1
    line.best += row <= line.best
    if rise < samples[line.best, RISE]:
        line.best = row


@kernel
def next_place(
    line: Records, samples: Floats, grid: float, step: float, noise: float, patience: float, breadth: float
) -> float:
    """Where to sample next, or `DONE`."""
    count, best = line.count, line.best
    if count == CAPACITY:
        return DONE
    first, last = samples[0, PLACE], samples[count - 1, PLACE]
    if count < 3 and step < _LOCAL_STEP and grid == 0.0:
        place = first - step if count == 1 else last + step
        if 0.0 < place < 1.0:
            return place
    if first > 0.0 and first >= grid:
        return 0.0
    if last < 1.0 - grid:
        return 1.0

    least, height, wells = samples[best, RISE], 0.0, 0
    line.cliff = _cliff(line, samples, noise)
    for i in range(count):
        rise = samples[i, RISE]
        if rise < line.cliff:
            height += (rise - least) / count
        is_below_left = i == 0 or rise < samples[i - 1, RISE] - 4.0 * noise
        wells += is_below_left and (i == count - 1 or rise < samples[i + 1, RISE] + 4.0 * noise)
    if height == 0.0 and count >= _FEWEST_SAMPLES:
        return DONE
    worthwhile = max(noise, _LEAST_GAIN * height)
    gaps = patience * (_UNIMODAL_GAPS if wells <= 1 else _MULTIMODAL_GAPS)
    if line.gaps >= gaps or count % 10 != 0:
        place = _in_deepest_well(line, samples, grid, worthwhile)
        if place != DONE or line.gaps >= gaps:
            return place
    margin = max(worthwhile, breadth * _MARGIN * height)
    place, difficulty = _in_easiest_gap(line, samples, grid, margin)
    if count >= _FEWEST_SAMPLES and difficulty > _SHARPNESS_RATIO * math.sqrt(patience) * _sharpness(
        line, samples, 1e-2 * margin
    ):
        return _in_deepest_well(line, samples, grid, worthwhile)
    line.gaps += 1
    return place


@kernel
def _cliff(line: Records, samples: Floats, noise: float) -> float:
    """The rise from which a sample counts as failed: far above the lowest one that is not near the best."""
    cliff, place, least = FAILED, samples[line.best, PLACE], samples[line.best, RISE]
    for i in range(line.count):
        excess = samples[i, RISE] - least
        if abs(samples[i, PLACE] - place) > 0.1 and excess > _CLIFF_RATIO * noise:
            cliff = min(cliff, least + _CLIFF_RATIO * excess)
    return cliff


@kernel
def _sharpness(line: Records, samples: Floats, margin: float) -> float:
    """The root of the greatest curvature among three samples in a row, if it bends them by the margin."""
    greatest = 0.0
    for i in range(1, line.count - 1):
        a, b, c = samples[i - 1, PLACE], samples[i, PLACE], samples[i + 1, PLACE]
        fa, fb, fc = samples[i - 1, RISE], samples[i, RISE], samples[i + 1, RISE]
        curvature = abs((fc - fb) / (c - b) - (fb - fa) / (b - a)) / (c - a)
        if curvature * (b - a) * (c - b) > margin and max(fa, fb, fc) < line.cliff:
            greatest = max(greatest, curvature)
    return math.sqrt(greatest)


@kernel
def _between(low: float, place: float, high: float, grid: float) -> float:
    """The place, or the nearest that differs from both ends; `DONE` if there is none."""
    if grid == 0.0:
        return place if low + _NARROWEST < place < high - _NARROWEST else DONE
    low, high = cell_centre(low, grid), cell_centre(high, grid)
    return min(max(cell_centre(place, grid), low + grid), high - grid) if high - low > 1.5 * grid else DONE


@kernel
def _in_deepest_well(line: Records, samples: Floats, grid: float, worthwhile: float) -> float:
    """A step inside the bracket whose parabola reaches furthest below the best sample."""
    chosen, target = DONE, samples[line.best, RISE] - worthwhile
    for i in range(1, line.count - 1):
        a, b, c = samples[i - 1, PLACE], samples[i, PLACE], samples[i + 1, PLACE]
        fa, fb, fc = samples[i - 1, RISE], samples[i, RISE], samples[i + 1, RISE]
        is_at_bound = (i == 1 and line.best == 0) or (i == line.count - 2 and line.best == i + 1)
        if (fb > fa or fb > fc) and not is_at_bound:
            continue
        if max(fa, fc) >= line.cliff:
            fa = fc = min(fa, fc)
        vertex, depth = parabola(a, fa, b, fb, c, fc)
        if i == line.best:
            # As in Brent's method, the three lowest points make a better parabola than a lopsided bracket.
            near = i - 2 if fa < fc else i + 2
            if 0 <= near < line.count and samples[near, RISE] < max(fa, fc):
                side = (i + near) // 2
                other, other_depth = parabola(
                    samples[near, PLACE],
                    samples[near, RISE],
                    b,
                    fb,
                    samples[side, PLACE],
                    samples[side, RISE],
                )
                if other_depth > worthwhile and a < other < c:
                    vertex, depth = other, other_depth
            if depth <= worthwhile and min(fa, fc) - fb > 1e4 * worthwhile:
                # A vertex that falls on the best sample proves nothing while its neighbours are far above it.
                far, rise = (a, fa - fb) if b - a > c - b else (c, fc - fb)
                vertex, depth = b + (far - b) * math.sqrt(1e2 * worthwhile / rise), 2.0 * worthwhile
        if depth <= 0.0 or fb - depth >= target or not a < vertex < c:
            continue
        place = _between(a, vertex, b, grid) if vertex < b else _between(b, vertex, c, grid)
        if place == DONE and grid > 0.0:
            place = _between(b, b, c, grid) if vertex < b else _between(a, b, b, grid)
        if place != DONE:
            chosen, target = place, fb - depth
    return chosen


@kernel
def _in_easiest_gap(line: Records, samples: Floats, grid: float, margin: float) -> tuple[float, float]:
    """The middle of the gap in which the least curvature would beat the best sample by the margin."""
    chosen, easiest = DONE, math.inf
    target = samples[line.best, RISE] - margin
    for i in range(line.count - 1):
        low, high = samples[i, PLACE], samples[i + 1, PLACE]
        left, right = samples[i, RISE], samples[i + 1, RISE]
        if max(left, right) >= line.cliff:
            left = right = min(left, right)
        difficulty = (math.sqrt(left - target) + math.sqrt(right - target)) / (high - low)
        place = _between(low, 0.5 * (low + high), high, grid)
        if difficulty < easiest and place != DONE:
            chosen, easiest = place, difficulty
    return chosen, easiest
