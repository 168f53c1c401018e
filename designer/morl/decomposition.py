"""MORL/D (Felten et al., 2024): a learner for each weight vector, and an archive of their snapshots."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from designer.morl.candidates import Candidates
from designer.morl.goals import Goal, TradeOff
from designer.morl.policies import Policy, nested, unnested
from designer.morl.schedules import adapted_weights, supporting_weights
from designer.training.checkpoint import Arrays
from modular_ec.multiobjective.weights import neighbourhoods, spread_weights


class Round(NamedTuple):
    """`steps` to train for, and the share of all training that is done."""

    steps: int
    progress: float
    generator: np.random.Generator
    is_last: bool = False


class Resumable(Protocol):
    def snapshot(self) -> Arrays: ...

    def restore(self, arrays: Arrays) -> None: ...


class Search(Resumable, Protocol):
    def advance(self, turn: Round) -> None:
        """Train, and offer the resulting policies to the candidates."""


class Learner(Resumable, Protocol):
    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        """Only a conditioned learner gets more than one goal."""

    def policy(self, goal: Goal) -> Policy: ...


class Parts(NamedTuple):
    scalarisation: str
    weights: str
    cooperation: str
    trade_offs: int


class Decomposition:
    """`new_learner` takes a number. Learners that share a buffer come with it, and `buffer` is saved once."""

    def __init__(
        self,
        parts: Parts,
        candidates: Candidates,
        new_learner: Callable[[int], Learner],
        buffer: Resumable | None = None,
    ) -> None:
        self.parts, self.candidates = parts, candidates
        self.weights = spread_weights(candidates.task.objectives, parts.trade_offs)
        count = 1 if parts.cooperation == "conditioned" else parts.trade_offs
        self.learners = [new_learner(number) for number in range(count)]
        self._saved: dict[str, Resumable] = {str(number): each for number, each in enumerate(self.learners)}
        if buffer is not None:
            self._saved["buffer"] = buffer
        # In the rewards' own units, since the spans change.
        self._tried = self.weights[:0]

    def advance(self, turn: Round) -> None:
        ideal, span = self.candidates.frame()
        utility = self.candidates.utility
        goals = [utility or TradeOff(self.parts.scalarisation, each, ideal, span) for each in self.weights]
        if self.parts.cooperation == "conditioned":
            self.learners[0].train(goals, turn)
        else:
            self._train_in_turn(goals, turn)
        points = [
            self.candidates.offer(self.learners[number % len(self.learners)].policy(goal))
            for number, goal in enumerate(goals)
        ]
        new_span = self.candidates.frame()[1]
        front = self.candidates.points / new_span
        if self.parts.weights == "adapted":
            self.weights = adapted_weights(self.weights, np.array(points) / new_span, front)
        elif self.parts.weights == "ols":
            self._tried = np.unique(np.vstack([self._tried, self.weights / span]), axis=0)
            self.weights = supporting_weights(self.weights, self._tried * new_span, front, turn.generator)

    def snapshot(self) -> Arrays:
        groups = {name: each.snapshot() for name, each in self._saved.items()}
        return nested(groups | {"schedule": {"weights": self.weights, "tried": self._tried}})

    def restore(self, arrays: Arrays) -> None:
        groups = unnested(arrays)
        self.weights, self._tried = groups["schedule"]["weights"], groups["schedule"]["tried"]
        for name, each in self._saved.items():
            each.restore(groups[name])

    def _train_in_turn(self, goals: Sequence[Goal], turn: Round) -> None:
        share = turn._replace(steps=max(turn.steps // len(goals), 1))
        nearest = neighbourhoods(self.weights, len(goals))
        for number, (learner, goal) in enumerate(zip(self.learners, goals, strict=True)):
            if self.parts.cooperation == "transfer" and not turn.progress and number:
                trained = next(other for other in nearest[number] if other < number)
                learner.restore(self.learners[trained].snapshot())
            learner.train([goal], share)
