"""Information sharing: what a branch takes from the others."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modular_ec.grammar import MOST_BRANCHES
from modular_ec.module import Role
from modular_ec.module_types import Sharing
from modular_ec.parameters import Choice, Settings
from modular_ec.randomness import below

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_SMALLEST_STEP = 1e-9


class Migration(Sharing):
    """The best member of branch `target` (modulo the number of branches) replaces this one's worst."""

    name = "migration"
    source = "Guo et al. 2025"
    role = Role.MIGRATION
    parameters = (Choice("target", tuple(str(index) for index in range(MOST_BRANCHES))),)

    def share(self, branch: Branch, settings: Settings) -> None:
        branches, target = branch.arena.branches, settings["target"]
        index = below(branch.arena.stream, len(branches)) if target is None else int(target)
        donor = branches[index % len(branches)]
        if donor is not branch and len(donor.x) and len(branch.x):
            best = np.argmin(donor.cost)
            branch.replace_worst(donor.x[best], float(donor.cost[best]))


class HandOver(Sharing):
    """Go on from a better point that another branch found: with its step and curvature, or with one's own.

    A population has neither, and takes the point in place of its worst member.
    """

    name = "hand_over"
    source = "Schröder et al. 2022"
    role = Role.HAND_OVER
    parameters = (Choice("take", ("everything", "point", "nothing"), "everything"),)

    def share(self, branch: Branch, settings: Settings) -> None:
        evaluator, leader = branch.arena.evaluator, branch.arena.leader
        if settings["take"] == "nothing" or not has_offer(branch):
            return
        branch.ledger.best_cost = cost = evaluator.best_cost
        if branch.is_population:
            branch.replace_worst(evaluator.best_point, cost)
            return
        step, shape = branch.current_step(), branch.current_shape()
        if settings["take"] == "everything" and leader is not None:
            step, learned = leader.metric_at_best()
            shape = shape if learned is None else learned
        branch.begin(evaluator.best_point[None, :].copy(), np.array([cost]), max(step, _SMALLEST_STEP), shape)


def has_offer(branch: Branch) -> bool:
    """Whether the run's best point is better than any that this branch has found or taken."""
    return branch.arena.evaluator.best_cost < branch.ledger.best_cost and len(branch.x) > 0
