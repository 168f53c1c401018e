"""The one kernel behind every differential mutation: a base vector plus scaled differences of donors."""

import math

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.randomness import Stream, below, uniform

# Where a donor comes from. The rows of a pool are the population, then the archive, then the anchor.
NONE = 0
CURRENT = 1
ANCHOR = 2
ELITE = 3
RANDOM = 4
ARCHIVED = 5  # the population stands in for an empty archive
RANDOM_OR_ARCHIVED = 6
RANKED = 7  # with a chance in proportion to exp(−3·rank / N)
RANKED_OR_ARCHIVED = 8  # half from the archive, half in proportion to exp(−rank / N)

_MOST_DONORS = 7
UNRANKED = np.empty(0, np.int64)


def formula(base: int, *differences: tuple[int, int]) -> Integers:
    """One row for `mutate`. A difference is (added donor, subtracted donor)."""
    donors = [base, *(donor for difference in differences for donor in difference)]
    return np.array([donors + [NONE] * (_MOST_DONORS - len(donors))], np.int64)


RAND_1 = formula(RANDOM, (RANDOM, RANDOM))
RAND_2 = formula(RANDOM, (RANDOM, RANDOM), (RANDOM, RANDOM))
CURRENT_TO_RAND_1 = formula(CURRENT, (RANDOM, CURRENT), (RANDOM, RANDOM))
WEIGHTED_RAND_TO_PBEST_1 = formula(ANCHOR, (RANDOM, ANCHOR), (ELITE, RANDOM))


@kernel
def mutate(
    stream: Stream,
    pool: Floats,
    size: int,
    archived: int,
    order: Integers,
    elite: Integers,
    formulas: Integers,
    first_scale: Floats,
    later_scale: Floats,
) -> Floats:
    """Mutants of the first `size` rows of `pool`. `order` ranks those rows; `elite` lists rows of the pool.

    Formulas and scales have one entry for all members, or one for each. Random donors differ from the
    member and from each other; where there are too few, those drawn longest ago come round again.
    """
    dimension = pool.shape[1]
    mutants = np.empty((size, dimension))
    rows = np.empty(_MOST_DONORS, np.int64)
    drawn = np.empty(_MOST_DONORS, np.int64)
    for i in range(size):
        donors = drawn_count = 0
        while donors < _MOST_DONORS:
            source = formulas[min(i, len(formulas) - 1), donors]
            if source == NONE:
                break
            if source == CURRENT:
                row = i
            elif source == ANCHOR:
                row = size + archived
            elif source == ELITE:
                row = elite[below(stream, len(elite))]
            elif archived and (
                source == ARCHIVED or (source == RANKED_OR_ARCHIVED and uniform(stream) < 0.5)
            ):
                row = size + below(stream, archived)
            else:
                if source == RANKED:
                    row = order[_rank(uniform(stream), size, 3.0)]
                elif source == RANKED_OR_ARCHIVED:
                    row = order[_rank(uniform(stream), size, 1.0)]
                else:
                    row = below(stream, size + archived if source == RANDOM_OR_ARCHIVED else size)
                is_taken = row == i and size > 1
                for k in range(max(drawn_count - (size - 2), 0), drawn_count):
                    is_taken |= drawn[k] == row
                if is_taken:
                    continue
                drawn[drawn_count] = row
                drawn_count += 1
            rows[donors] = row
            donors += 1
        base, plus, minus = rows[0], rows[1], rows[2]
        scale = first_scale[min(i, len(first_scale) - 1)]
        for j in range(dimension):
            mutants[i, j] = pool[base, j] + scale * (pool[plus, j] - pool[minus, j])
        scale = later_scale[min(i, len(later_scale) - 1)]
        for k in range(3, donors, 2):
            plus, minus = rows[k], rows[k + 1]
            for j in range(dimension):
                mutants[i, j] += scale * (pool[plus, j] - pool[minus, j])
    return mutants


@kernel
def _rank(quantile: float, size: int, pressure: float) -> int:
    """Inverts the distribution in which a rank's chance is in proportion to exp(−pressure·rank / size)."""
    return min(int(-size / pressure * math.log(1.0 - quantile * (1.0 - math.exp(-pressure)))), size - 1)
