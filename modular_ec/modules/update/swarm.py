"""Particle swarms. Random weights are drawn for each gene, and speeds are limited to 20% of the box."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.module_types import Swarm
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import Stream, below, uniform, uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

SPEED_LIMIT = 0.2
REFRESHING_GAP = 7
"""Generations without a new personal best after which a particle of `clpso` picks new exemplars."""


@dataclass
class Record:
    """The swarm's best point, as one row, which outlives the particle that found it."""

    x: Floats
    cost: Floats
    launch_size: int


class ParticleSwarm(Swarm):
    """All swarms keep the same traits, so that they can take turns in a set."""

    def start(self, branch: Branch) -> Record:
        size, dimension = branch.x.shape
        branch.traits.update(
            velocity=SPEED_LIMIT * (2.0 * uniforms(branch.arena.stream, size, dimension) - 1.0),
            personal_best=branch.x.copy(),
            personal_cost=branch.cost.copy(),
            stale_generations=np.full(size, math.inf),
            # Exemplars are named by number, since a reduction moves particles to other rows.
            number=np.arange(size, dtype=float),
            exemplars=np.zeros((size, dimension)),
        )
        best = np.argmin(branch.cost, keepdims=True)
        return Record(branch.x[best], branch.cost[best], size)

    def vary(self, branch: Branch, state: Record, x: Floats, settings: Settings) -> Floats:
        # Bests are noted here, not on learning the costs, so that a migrant counts too.
        traits = branch.traits
        own, own_cost = traits["personal_best"], traits["personal_cost"]
        _note_bests(x, branch.cost, own, own_cost, traits["stale_generations"], state.x, state.cost)
        inertia, weights, attractors = self.pulls(branch, state, settings)
        return _fly(branch.arena.stream, x, traits["velocity"], inertia, weights, attractors)

    def pulls(
        self, branch: Branch, state: Record, settings: Settings
    ) -> tuple[float, tuple[float, ...], tuple[Floats, ...]]:
        """The inertia, and the weights and attractors: each of those is one row, or one for each particle."""
        weights = (settings["cognitive"], settings["social"])
        return settings["inertia"], weights, (branch.traits["personal_best"], state.x)


class Pso(ParticleSwarm):
    """Each particle is pulled towards its own best point and the swarm's."""

    name = "pso"
    source = "Kennedy and Eberhart 1995; Shi and Eberhart 1998"
    parameters = (
        Range("inertia", 0.0, 1.0, 0.7),
        Range("cognitive", 0.0, 2.0, 1.49445),
        Range("social", 0.0, 2.0, 1.49445),
    )


class FdrPso(ParticleSwarm):
    """Each gene is also pulled towards the personal best that offers the most gain for its distance."""

    name = "fdr_pso"
    source = "Peram et al. 2003"
    parameters = (
        Range("inertia", 0.0, 1.0, 0.729),
        Range("cognitive", 0.0, 2.0, 1.0),
        Range("social", 0.0, 2.0, 1.0),
        Range("neighbour", 0.0, 2.0, 2.0),
    )

    def pulls(
        self, branch: Branch, state: Record, settings: Settings
    ) -> tuple[float, tuple[float, ...], tuple[Floats, ...]]:
        inertia, weights, attractors = super().pulls(branch, state, settings)
        traits = branch.traits
        near = _fittest_neighbours(branch.x, branch.cost, traits["personal_best"], traits["personal_cost"])
        return inertia, (*weights, settings["neighbour"]), (*attractors, near)

    def microseconds(self, dimension: int) -> float:
        return 0.5 + 0.1 * dimension


class Clpso(ParticleSwarm):
    """Each gene is pulled towards the personal best of its own exemplar, while the inertia falls.

    The paper skips the evaluation of a particle outside the box; here the boundary module repairs it.
    """

    name = "clpso"
    source = "Liang et al. 2006"
    parameters = (
        Range("first_inertia", 0.0, 1.0, 0.9),
        Range("last_inertia", 0.0, 1.0, 0.4),
        Range("cognitive", 0.0, 2.0, 1.49445),
    )

    def pulls(
        self, branch: Branch, state: Record, settings: Settings
    ) -> tuple[float, tuple[float, ...], tuple[Floats, ...]]:
        traits, first = branch.traits, settings["first_inertia"]
        genes = _exemplar_genes(
            branch.arena.stream,
            traits["personal_best"],
            traits["personal_cost"],
            traits["stale_generations"],
            traits["number"],
            traits["exemplars"],
            state.launch_size,
        )
        return (
            first + (settings["last_inertia"] - first) * branch.arena.progress,
            (settings["cognitive"],),
            (genes,),
        )


@kernel
def _note_bests(
    x: Floats, cost: Floats, own: Floats, own_cost: Floats, stale: Floats, record: Floats, record_cost: Floats
) -> None:
    for i in range(len(x)):
        if cost[i] >= own_cost[i]:
            stale[i] += 1.0
            continue
        own_cost[i] = cost[i]
        if stale[i] < math.inf:  # infinite until the particle first has exemplars
            stale[i] = 0.0
        for j in range(x.shape[1]):
            own[i, j] = x[i, j]
        if cost[i] < record_cost[0]:
            record_cost[0] = cost[i]
            for j in range(x.shape[1]):
                record[0, j] = x[i, j]


@kernel
def _fly(
    stream: Stream,
    x: Floats,
    velocity: Floats,
    inertia: float,
    weights: tuple[float, ...],
    attractors: tuple[Floats, ...],
) -> Floats:
    size, dimension = x.shape
    for k in range(len(weights)):
        attractor, weight, kept = attractors[k], weights[k], inertia if k == 0 else 1.0
        for i in range(size):
            row = min(i, len(attractor) - 1)
            for j in range(dimension):
                velocity[i, j] = kept * velocity[i, j] + weight * uniform(stream) * (
                    attractor[row, j] - x[i, j]
                )
    moved = np.empty((size, dimension))
    for i in range(size):
        for j in range(dimension):
            velocity[i, j] = min(max(velocity[i, j], -SPEED_LIMIT), SPEED_LIMIT)
            moved[i, j] = x[i, j] + velocity[i, j]
    return moved


@kernel
def _fittest_neighbours(x: Floats, cost: Floats, own: Floats, own_cost: Floats) -> Floats:
    """For each gene, that of the other personal best with the greatest ratio of gain to distance."""
    size, dimension = x.shape
    near = x.copy()
    greatest = np.empty(dimension)
    for i in range(size):
        for j in range(dimension):
            greatest[j] = -math.inf
        for k in range(size):
            if k == i:
                continue
            gain = cost[i] - own_cost[k]
            for j in range(dimension):
                ratio = gain / abs(own[k, j] - x[i, j])
                if greatest[j] < ratio < math.inf:
                    greatest[j], near[i, j] = ratio, own[k, j]
    return near


@kernel
def _exemplar_genes(
    stream: Stream,
    own: Floats,
    own_cost: Floats,
    stale: Floats,
    number: Floats,
    exemplars: Floats,
    count: int,
) -> Floats:
    """`count` is how many numbers were given out. A particle stands in for an exemplar that has left."""
    size, dimension = own.shape
    row_of = np.full(count, -1)
    for i in range(size):
        row_of[int(number[i])] = i
    genes = np.empty((size, dimension))
    for i in range(size):
        if stale[i] >= REFRESHING_GAP:
            stale[i] = 0.0
            chance = 0.05 + 0.45 * math.expm1(10.0 * number[i] / max(count - 1, 1)) / math.expm1(10.0)
            learns = False
            for j in range(dimension):
                exemplars[i, j] = number[i]
                if uniform(stream) < chance:
                    exemplars[i, j], learns = number[_fitter_other(stream, own_cost, i)], True
            if not learns:
                exemplars[i, below(stream, dimension)] = number[_fitter_other(stream, own_cost, i)]
        for j in range(dimension):
            row = row_of[int(exemplars[i, j])]
            genes[i, j] = own[row if row >= 0 else i, j]
    return genes


@kernel
def _fitter_other(stream: Stream, cost: Floats, particle: int) -> int:
    size = len(cost)
    a = (particle + 1 + below(stream, size - 1)) % size
    b = (particle + 1 + below(stream, size - 1)) % size
    return a if cost[a] <= cost[b] else b
