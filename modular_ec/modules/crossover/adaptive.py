"""Binomial crossovers that draw a rate Cr for each member. `Cr_offset` is added to it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats
from modular_ec.module_types import DifferentialCrossover
from modular_ec.modules.crossover.differential import binomial, pick
from modular_ec.modules.mutation.ensembles import CODE_RATES, SADE_FORMULAS
from modular_ec.modules.ranks import best_first, elite_rows
from modular_ec.modules.success_history import (
    LEARNING_PERIOD,
    PRESCRIBED_RATE,
    STRATEGY,
    Memory,
    Rule,
    normal_draws,
)
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import normals, uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

RATE_OFFSET = Range("Cr_offset", -0.5, 0.5, 0.0)
RATE_DEVIATION = 0.1


class SuccessHistoryBinomial(DifferentialCrossover):
    parameters = (RATE_OFFSET,)
    rule: ClassVar[Rule]

    def start(self, branch: Branch) -> Memory:
        return self.rule.new_memory(branch.arena.dimension)

    def vary(self, branch: Branch, state: Memory, x: Floats, settings: Settings) -> Floats:
        state.drawn = self.rates(branch, state.means)
        return binomial(branch.arena.stream, x, self.partners(branch), state.drawn + settings["Cr_offset"])

    def learn(self, branch: Branch, state: Memory, x: Floats, cost: Floats, settings: Settings) -> None:
        self.rule.update(state, branch.cost, cost, branch.arena.progress)

    def rates(self, branch: Branch, means: Floats) -> Floats:
        return normal_draws(branch.arena.stream, means, len(branch.x), RATE_DEVIATION, 0.0)

    def partners(self, branch: Branch) -> Floats:
        return branch.x


class JadeBinomial(SuccessHistoryBinomial):
    """Binomial crossover whose Cr follows one running mean of its successes."""

    name = "jade_binomial"
    source = "Zhang and Sanderson 2009"
    rule = Rule(0.5, slots=1, rate=0.1, power=1.0, weighted=False)


class ShadeBinomial(SuccessHistoryBinomial):
    """Binomial crossover with a memory of 100 successful Cr."""

    name = "shade_binomial"
    source = "Tanabe and Fukunaga 2013"
    rule = Rule(0.5, slots=100, power=1.0)


class LShadeBinomial(SuccessHistoryBinomial):
    """Binomial crossover with a memory of 6 successful Cr, which leans to the larger ones.

    In the paper a slot that reaches 0 stays there; here it can recover.
    """

    name = "l_shade_binomial"
    source = "Tanabe and Fukunaga 2014"
    rule = Rule(0.5, slots=6)


class JsoBinomial(SuccessHistoryBinomial):
    """Binomial crossover with a memory of successful Cr, kept high for the first half of the budget."""

    name = "jso_binomial"
    source = "Brest et al. 2017"
    rule = Rule(0.8, slots=4, rate=0.5, constant=0.9)

    def rates(self, branch: Branch, means: Floats) -> Floats:
        progress = branch.arena.progress
        least = 0.7 if progress < 0.25 else 0.6 if progress < 0.5 else 0.0
        return normal_draws(branch.arena.stream, means, len(branch.x), RATE_DEVIATION, least)


class LSrtdeBinomial(SuccessHistoryBinomial):
    """Binomial crossover that starts from Cr = 1 and remembers the share of genes that successes changed."""

    name = "l_srtde_binomial"
    source = "Stanovov and Semenkin 2024"
    rule = Rule(1.0, slots=5, rate=0.5)

    def rates(self, branch: Branch, means: Floats) -> Floats:
        return normal_draws(branch.arena.stream, means, len(branch.x), RATE_DEVIATION / 2, 0.0)

    def vary(self, branch: Branch, state: Memory, x: Floats, settings: Settings) -> Floats:
        children = super().vary(branch, state, x, settings)
        taken = (children == x).sum(axis=1) / x.shape[1]
        state.drawn = np.minimum(np.maximum(taken - settings["Cr_offset"], 0.0), 1.0)
        return children


class NlShadeLbcBinomial(SuccessHistoryBinomial):
    """Binomial crossover with a memory of successful Cr, in which better members get the smaller rates."""

    name = "nl_shade_lbc_binomial"
    source = "Stanovov et al. 2022"
    rule = Rule(0.9, slots_per_dimension=20, rate=0.5, power=1.0, final_power=1.5, lag=1.5, after_failure=0.5)

    def rates(self, branch: Branch, means: Floats) -> Floats:
        rates = super().rates(branch, means)
        rates[best_first(branch.cost)] = np.sort(rates)
        return rates


class MaddeBinomial(SuccessHistoryBinomial):
    """Binomial crossover with a memory of successful Cr; one mutant in 100 is crossed with a good member.

    The paper looks for that member in the archive too.
    """

    name = "madde_binomial"
    source = "Biswas et al. 2021"
    rule = Rule(0.2, slots_per_dimension=10, after_failure=0.5)

    def partners(self, branch: Branch) -> Floats:
        stream, partners = branch.arena.stream, branch.x.copy()
        rows = np.flatnonzero(uniforms(stream, 1, len(partners)) < 0.01)
        if len(rows):
            elite = elite_rows(branch.cost, 0.18 * (2.0 - branch.arena.progress))
            partners[rows] = branch.x[pick(stream, elite, len(rows))]
        return partners


@dataclass
class RecentRates:
    """`successful` is (strategy, generation, member): the rate where it succeeded, and NaN elsewhere."""

    medians: Floats
    successful: Floats
    drawn: Floats
    generation: int = 0


class SadeBinomial(DifferentialCrossover):
    """Binomial crossover whose Cr follows the median of recent successes, for each strategy of `sade`.

    The paper redraws a rate outside [0, 1]; here it is clipped.
    """

    name = "sade_binomial"
    source = "Qin et al. 2009"
    parameters = (RATE_OFFSET,)

    def start(self, branch: Branch) -> RecentRates:
        successful = np.full((len(SADE_FORMULAS), LEARNING_PERIOD, len(branch.x)), np.nan)
        return RecentRates(np.full(len(SADE_FORMULAS), 0.5), successful, np.empty(0))

    def vary(self, branch: Branch, state: RecentRates, x: Floats, settings: Settings) -> Floats:
        stream = branch.arena.stream
        means = state.medians[branch.traits[STRATEGY].astype(np.int64) if STRATEGY in branch.traits else 0]
        state.drawn = (means + RATE_DEVIATION * normals(stream, 1, len(x))[0]).clip(0.0, 1.0)
        return binomial(stream, x, branch.x, _unless_prescribed(branch, state.drawn) + settings["Cr_offset"])

    def learn(self, branch: Branch, state: RecentRates, x: Floats, cost: Floats, settings: Settings) -> None:
        rows = np.flatnonzero(cost < branch.cost)
        strategy = branch.traits[STRATEGY][rows].astype(np.int64) if STRATEGY in branch.traits else 0
        latest = state.successful[:, state.generation % LEARNING_PERIOD]
        latest[:] = np.nan
        latest[strategy, rows] = state.drawn[rows]
        state.generation += 1
        if state.generation >= LEARNING_PERIOD:
            for index, rates in enumerate(state.successful):
                if len(ordered := np.sort(rates[~np.isnan(rates)])):
                    state.medians[index] = ordered[len(ordered) // 2]

    def microseconds(self, dimension: int) -> float:
        return 1.0 + 0.01 * dimension


class CodeBinomial(DifferentialCrossover):
    """Binomial crossover with a Cr of 0.1, 0.2 or 0.9: the one that `code` paired with F, else any."""

    name = "code_binomial"
    source = "Wang et al. 2011"
    parameters = (RATE_OFFSET,)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        stream = branch.arena.stream
        rates = _unless_prescribed(branch, normal_draws(stream, CODE_RATES, len(x), 0.0, 0.0))
        return binomial(stream, x, branch.x, rates + settings["Cr_offset"])


def _unless_prescribed(branch: Branch, rates: Floats) -> Floats:
    prescribed = branch.traits.get(PRESCRIBED_RATE)
    return rates if prescribed is None else np.where(np.isnan(prescribed), rates, prescribed)
