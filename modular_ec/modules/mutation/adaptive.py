"""Differential mutations that draw each member's scale factor F from what has succeeded.

`F_factor` multiplies F, and `p_factor` the share of the population that pbest comes from. In the papers a
member's F and Cr come from the same slot of their memories; here each module picks its own.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.module_types import DifferentialMutation
from modular_ec.modules.mutation.formulas import (
    ARCHIVED,
    CURRENT,
    ELITE,
    RANDOM,
    RANDOM_OR_ARCHIVED,
    RANKED,
    RANKED_OR_ARCHIVED,
    formula,
    mutate,
)
from modular_ec.modules.ranks import best_first, elite_count
from modular_ec.modules.success_history import Memory, Rule, cauchy_draws, normal_draws
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import Stream, below, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

SCALE_FACTOR = Range("F_factor", 0.5, 1.5, 1.0)
ELITE_FACTOR = Range("p_factor", 0.2, 3.0, 1.0)


@dataclass
class History:
    """The branch's own archive shrinks with its population. Its rows in use are `archive[:archived]`."""

    memory: Memory
    archive: Floats
    archived: int = 0


class SuccessHistory(DifferentialMutation):
    """x + F·(pbest − x) + F·(a − z), with z from the population or the branch's displaced parents."""

    parameters = (SCALE_FACTOR, ELITE_FACTOR)
    donors: ClassVar[Integers] = formula(CURRENT, (ELITE, CURRENT), (RANDOM, RANDOM_OR_ARCHIVED))
    rule: ClassVar[Rule]
    archive_ratio: ClassVar[float] = 1.0
    elite_shares: ClassVar[tuple[float, float]]
    """At the start of the budget and at its end."""

    def start(self, branch: Branch) -> History:
        size, dimension = branch.x.shape
        return History(self.rule.new_memory(dimension), np.empty((self._capacity(size), dimension)))

    def vary(self, branch: Branch, state: History, x: Floats, settings: Settings) -> Floats:
        arena, memory, size = branch.arena, state.memory, len(x)
        memory.drawn = cauchy_draws(arena.stream, memory.means, size, self.largest_scale(arena.progress))
        state.archived = min(state.archived, self._capacity(size))
        order = best_first(branch.cost)
        elite = order[: elite_count(settings["p_factor"] * self.elite_share(branch), size)]
        plan = self.plan(branch, state, settings["F_factor"] * memory.drawn)
        return mutate(arena.stream, self.pool(x, state), size, state.archived, order, elite, *plan)

    def learn(self, branch: Branch, state: History, x: Floats, cost: Floats, settings: Settings) -> None:
        self.rule.update(state.memory, branch.cost, cost, branch.arena.progress)
        archive = state.archive[: self._capacity(len(x))]
        state.archived = _archive(branch.arena.stream, archive, state.archived, branch.x, branch.cost, cost)

    def elite_share(self, branch: Branch) -> float:
        first, last = self.elite_shares
        return first + (last - first) * branch.arena.progress

    def largest_scale(self, progress: float) -> float:
        return 1.0

    def pool(self, x: Floats, state: History) -> Floats:
        return np.concatenate((x, state.archive[: state.archived]))

    def plan(self, branch: Branch, state: History, scale: Floats) -> tuple[Integers, Floats, Floats]:
        """The formulas, the scales of the first difference and those of the later ones."""
        return self.donors, scale, scale

    def _capacity(self, size: int) -> int:
        return round(self.archive_ratio * size)


class Jade(SuccessHistory):
    """Current-to-pbest/1 with an archive; F follows one running mean of its successes."""

    name = "jade"
    source = "Zhang and Sanderson 2009"
    rule = Rule(0.5, slots=1, rate=0.1, weighted=False)
    elite_shares = (0.05, 0.05)


class Shade(SuccessHistory):
    """Current-to-pbest/1 with an archive, a memory of 100 successful F, and a random p up to 0.2.

    The paper draws p for each member; here it is drawn for each generation.
    """

    name = "shade"
    source = "Tanabe and Fukunaga 2013"
    rule = Rule(0.5, slots=100)

    def elite_share(self, branch: Branch) -> float:
        least = 2 / len(branch.x)
        return least + max(0.2 - least, 0.0) * uniform(branch.arena.stream)


class LShade(SuccessHistory):
    """Current-to-pbest/1 with a large archive and a memory of 6 successful F."""

    name = "l_shade"
    source = "Tanabe and Fukunaga 2014"
    rule = Rule(0.5, slots=6)
    archive_ratio = 2.6
    elite_shares = (0.11, 0.11)


class Jso(SuccessHistory):
    """Current-to-pbest/1 with a memory of successful F, and a pull to pbest that grows over the run."""

    name = "jso"
    source = "Brest et al. 2017"
    rule = Rule(0.3, slots=4, rate=0.5, constant=0.9)
    elite_shares = (0.25, 0.125)

    def largest_scale(self, progress: float) -> float:
        return 0.7 if progress < 0.6 else 1.0

    def plan(self, branch: Branch, state: History, scale: Floats) -> tuple[Integers, Floats, Floats]:
        progress = branch.arena.progress
        return self.donors, (0.7 if progress < 0.2 else 0.8 if progress < 0.4 else 1.2) * scale, scale


class NlShadeLbc(SuccessHistory):
    """Current-to-pbest/1 with a donor chosen by rank, and a memory that favours large F early on.

    The paper redraws a trial that leaves the box and spares the archive's better entries; here the
    boundary module repairs the trial, and any entry may be overwritten.
    """

    name = "nl_shade_lbc"
    source = "Stanovov et al. 2022"
    donors = formula(CURRENT, (ELITE, CURRENT), (RANDOM, RANKED_OR_ARCHIVED))
    rule = Rule(0.5, slots_per_dimension=20, rate=0.5, power=3.5, final_power=1.5, lag=1.5, after_failure=0.5)
    elite_shares = (0.2, 0.3)


@dataclass
class Top:
    """The best points that a branch has accepted, best first, and its last generation's success rate."""

    x: Floats
    cost: Floats
    success_rate: float = 0.5


class LSrtde(DifferentialMutation):
    """F and p follow the success rate; donors come from the population and from its best points so far.

    The paper picks parents at random and replaces members at once; here each member is a parent once a
    generation. Its selection is `replace_oldest`.
    """

    name = "l_srtde"
    source = "Stanovov and Semenkin 2024"
    parameters = (SCALE_FACTOR, ELITE_FACTOR)
    donors = formula(CURRENT, (ELITE, CURRENT), (RANKED, ARCHIVED))

    def start(self, branch: Branch) -> Top:
        order = best_first(branch.cost)
        return Top(branch.x[order], branch.cost[order])

    def vary(self, branch: Branch, state: Top, x: Floats, settings: Settings) -> Floats:
        stream, size, order = branch.arena.stream, len(x), best_first(branch.cost)
        if branch.cost[order[0]] < state.cost[0]:  # a point that came from another branch
            _admit(state, x[order[:1]], branch.cost[order[:1]], size)
        mean = np.array([0.4 + 0.25 * math.tanh(5.0 * state.success_rate)])
        scale = settings["F_factor"] * normal_draws(stream, mean, size, 0.02, 0.0)
        share = settings["p_factor"] * 0.7 * math.exp(-7.0 * state.success_rate)
        elite = np.arange(size, size + elite_count(share, size))
        pool = np.concatenate((x, state.x[:size]))
        return mutate(stream, pool, size, size, order, elite, self.donors, scale, scale)

    def learn(self, branch: Branch, state: Top, x: Floats, cost: Floats, settings: Settings) -> None:
        accepted = np.flatnonzero(cost <= branch.cost)
        state.success_rate = len(accepted) / len(cost)
        _admit(state, x.take(accepted, axis=0), cost[accepted], len(cost))


def _admit(top: Top, x: Floats, cost: Floats, size: int) -> None:
    cost = np.concatenate((top.cost, cost))
    kept = best_first(cost)[:size]
    top.x, top.cost = np.concatenate((top.x, x)).take(kept, axis=0), cost[kept]


@kernel
def _archive(
    stream: Stream, archive: Floats, count: int, x: Floats, parent_cost: Floats, cost: Floats
) -> int:
    """Store the beaten parents, over random entries once the archive is full. Returns the new count."""
    for i in range(len(cost)):
        if cost[i] < parent_cost[i]:
            row = count if count < len(archive) else below(stream, count)
            count = max(count, row + 1)
            for j in range(x.shape[1]):
                archive[row, j] = x[i, j]
    return count
