"""The four differential crossovers whose rate `Cr` is a parameter. Each takes at least one mutant gene."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.module_types import DifferentialCrossover
from modular_ec.modules.ranks import elite_rows
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import Stream, below, next_word, uniform, uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_RATE = Range("Cr", 0.0, 1.0, 0.9)
_ELITE_SHARE = Range("p", 0.0, 1.0, 0.5)


class Binomial(DifferentialCrossover):
    """Take each gene from the mutant with probability `Cr`, and the others from the parent."""

    name = "binomial"
    source = "Storn and Price 1997"
    parameters = (_RATE,)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return binomial(branch.arena.stream, x, branch.x, np.array([settings["Cr"]]))


class Exponential(DifferentialCrossover):
    """Take one run of genes from the mutant, which wraps round and goes on with probability `Cr`."""

    name = "exponential"
    source = "Storn and Price 1995"
    parameters = (_RATE,)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _exponential(branch.arena.stream, x, branch.x, settings["Cr"])


class PbestBinomial(DifferentialCrossover):
    """Binomial crossover with one of the best share `p` of the population in place of the parent."""

    name = "pbest_binomial"
    source = "Islam et al. 2012"
    parameters = (_RATE, _ELITE_SHARE)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        stream, archive, pool, cost = branch.arena.stream, branch.arena.archive, branch.x, branch.cost
        if self.uses_archive:
            pool = np.concatenate((pool, archive.x[: archive.count]))
            cost = np.concatenate((cost, archive.cost[: archive.count]))
        partners = pool.take(pick(stream, elite_rows(cost, settings["p"]), len(x)), axis=0)
        return binomial(stream, x, partners, np.array([settings["Cr"]]))


class PbestBinomialArchive(PbestBinomial):
    """Binomial crossover with one of the best share `p` of the population and the archive together."""

    name = "pbest_binomial_archive"
    source = "Biswas et al. 2021"
    uses_archive = True


def pick(stream: Stream, rows: Integers, count: int) -> Integers:
    """Draw among `rows`, with replacement."""
    return rows[(len(rows) * uniforms(stream, 1, count)[0]).astype(np.int64)]


@kernel
def binomial(stream: Stream, mutants: Floats, partners: Floats, rates: Floats) -> Floats:
    """`rates` has one entry for all members, or one for each; beyond [0, 1] it acts as 0 or 1."""
    size, dimension = mutants.shape
    children = np.empty((size, dimension))
    # Each random word decides four genes, at 16 bits each.
    words = np.empty((dimension + 3) // 4, np.uint64)
    draws = words.view(np.uint16)
    for i in range(size):
        for k in range(len(words)):
            words[k] = next_word(stream)
        threshold = int(rates[min(i, len(rates) - 1)] * 2.0**16)
        for j in range(dimension):
            mutant, partner = mutants[i, j], partners[i, j]
            children[i, j] = mutant if draws[j] < threshold else partner
        forced = below(stream, dimension)
        children[i, forced] = mutants[i, forced]
    return children


@kernel
def _exponential(stream: Stream, mutants: Floats, parents: Floats, rate: float) -> Floats:
    size, dimension = mutants.shape
    children = parents.copy()
    for i in range(size):
        j = below(stream, dimension)
        for _ in range(dimension):
            children[i, j] = mutants[i, j]
            j = j + 1 if j + 1 < dimension else 0
            if uniform(stream) >= rate:
                break
    return children
