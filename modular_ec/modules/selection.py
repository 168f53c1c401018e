"""Selection: who survives a generation. Displaced parents go to the archive, if the run keeps one."""

from __future__ import annotations

import math
from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Flags, Floats, Integers, kernel, summing_kernel
from modular_ec.evaluator import FAILED
from modular_ec.module_types import DifferentialSelection, GeneticSelection, Replacement
from modular_ec.modules.ranks import best_first
from modular_ec.randomness import Stream, below, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_LEAST_WEIGHT = 1e-8
"""The worst candidate's share of the roulette wheel, relative to the best one's."""


class OneToOne(DifferentialSelection):
    """A child replaces its own parent if it is better."""

    name = "one_to_one"
    source = "Storn and Price 1997"

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        if _keeps_archive(branch):
            _archive(branch, cost < branch.cost)
        _replace_parents(branch.x, branch.cost, x, cost)


class Crowding(DifferentialSelection):
    """Each child in turn replaces the nearest member if it is better."""

    name = "crowding"
    source = "Thomsen 2004"

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        members, member_cost = branch.x.copy(), branch.cost.copy()
        _replace_nearest(members, member_cost, x, cost)
        if _keeps_archive(branch):
            _archive(branch, member_cost < branch.cost)
        branch.x, branch.cost = members, member_cost


class ReplaceAll(Replacement):
    """The offspring replace their parents."""

    name = "replace_all"
    source = "Kennedy and Eberhart 1995; Schwefel 1977"

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        if _keeps_archive(branch):
            branch.arena.archive.add(branch.x, branch.cost)
        branch.x, branch.cost = x, cost


class Pooled(GeneticSelection):
    """Chooses as many as there were parents, from parents and offspring together, none of them twice."""

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        size, cost = len(branch.x), np.concatenate((branch.cost, cost))
        order = self.order(branch.arena.stream, cost)
        if _keeps_archive(branch):
            _archive(branch, order[size:][order[size:] < size])
        branch.x, branch.cost = np.concatenate((branch.x, x)).take(order[:size], axis=0), cost[order[:size]]

    @abstractmethod
    def order(self, stream: Stream, cost: Floats) -> Integers:
        """Every candidate, in the order of being chosen."""


class Ranking(Pooled):
    """The best of parents and offspring survive."""

    name = "ranking"
    source = "Schwefel 1977"

    def order(self, stream: Stream, cost: Floats) -> Integers:
        return best_first(cost)


class Tournament(Pooled):
    """The better of two random candidates survives and leaves the draw, until the population is full."""

    name = "tournament"
    source = "Goldberg and Deb 1991"

    def order(self, stream: Stream, cost: Floats) -> Integers:
        return _tournament_order(stream, cost)


class Roulette(Pooled):
    """Survivors are drawn without replacement, in proportion to their lead over the worst candidate."""

    name = "roulette"
    source = "Holland 1975"

    def order(self, stream: Stream, cost: Floats) -> Integers:
        return best_first(_waiting_times(stream, cost))


class ReplaceOldest(DifferentialSelection):
    """A child that is no worse than its parent replaces the oldest member, however good that is."""

    name = "replace_oldest"
    source = "Stanovov and Semenkin 2024"

    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        if "birth" not in branch.traits:
            branch.traits["birth"] = np.zeros(len(cost))
        birth, accepted = branch.traits["birth"], np.flatnonzero(cost <= branch.cost)
        oldest = best_first(birth)[: len(accepted)]
        if _keeps_archive(branch):
            _archive(branch, oldest)
        branch.x[oldest], branch.cost[oldest] = x.take(accepted, axis=0), cost[accepted]
        birth[oldest] = birth.max() + 1.0


def _keeps_archive(branch: Branch) -> bool:
    return len(branch.arena.archive.cost) > 0


def _archive(branch: Branch, rows: Flags | Integers) -> None:
    branch.arena.archive.add(branch.x[rows], branch.cost[rows])


@kernel
def _replace_parents(members: Floats, member_cost: Floats, x: Floats, cost: Floats) -> None:
    for i in range(len(x)):
        if cost[i] < member_cost[i]:
            member_cost[i] = cost[i]
            for j in range(x.shape[1]):
                members[i, j] = x[i, j]


@summing_kernel
def _replace_nearest(members: Floats, member_cost: Floats, x: Floats, cost: Floats) -> None:
    for i in range(len(x)):
        nearest, least = 0, math.inf
        for k in range(len(members)):
            distance = 0.0
            for j in range(x.shape[1]):
                distance += (members[k, j] - x[i, j]) ** 2
            if distance < least:
                nearest, least = k, distance
        if cost[i] < member_cost[nearest]:
            member_cost[nearest] = cost[i]
            for j in range(x.shape[1]):
                members[nearest, j] = x[i, j]


@kernel
def _tournament_order(stream: Stream, cost: Floats) -> Integers:
    order = np.arange(len(cost))
    for chosen in range(len(cost) - 1):
        left = len(cost) - chosen
        first = below(stream, left)
        a, b = chosen + first, chosen + (first + 1 + below(stream, left - 1)) % left
        winner = a if cost[order[a]] <= cost[order[b]] else b
        order[chosen], order[winner] = order[winner], order[chosen]
    return order


@kernel
def _waiting_times(stream: Stream, cost: Floats) -> Floats:
    """Sorting exponential times with these rates draws without replacement (Efraimidis and Spirakis 2006)."""
    best, worst = math.inf, -math.inf
    for value in cost:
        if value < FAILED:
            best, worst = min(best, value), max(worst, value)
    times = np.empty(len(cost))
    for i in range(len(cost)):
        weight = (worst - cost[i]) / (worst - best) + _LEAST_WEIGHT if worst > best else 1.0
        times[i] = -math.log(1.0 - uniform(stream)) / weight if cost[i] < FAILED else math.inf
    return times
