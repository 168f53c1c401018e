"""Scalarised Q-learning (Van Moffaert et al., 2013) on a table, replaying its whole buffer in each sweep."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from designer.morl.decomposition import Round
from designer.morl.goals import Goal
from designer.morl.learners.transitions import ENDED, Transitions
from designer.morl.policies import Policy, Table, nested, policies_from_arrays, policies_to_arrays, unnested
from designer.morl.probe import Profile
from designer.training.checkpoint import Arrays
from modular_ec.compiled import Floats, Integers

_SETTLED = 1e-5
# Each step pays for this many backups, so that a large table is swept only in some rounds, and in the last.
_BACKUPS_PER_STEP = 600
# Without any discount, waiting would be as good as moving on. This much is lost over the longest episode.
_LEAST_IMPATIENCE = 0.01


class QLearning:
    """Q(s, a) is a vector. The greedy action is judged by the whole episode: the way to s, then Q.

    That is exact for linear weights, and for any goal if each state is reached with one return. Otherwise a
    non-linear goal has no guarantee.
    """

    def __init__(self, transitions: Transitions, profile: Profile, *, owns_buffer: bool) -> None:
        self.transitions, self._owns_buffer = transitions, owns_buffer
        self._horizon = profile.horizon
        self._gamma = min(transitions.task.gamma, 1 - _LEAST_IMPATIENCE / profile.horizon)
        self._guides: list[Policy] = []
        self._unpaid_backups = 0

    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        task, generator = self.transitions.task, turn.generator
        guide = self._guides[0].begin() if self._guides else None
        self._unpaid_backups = 0 if turn.is_last else self._unpaid_backups - _BACKUPS_PER_STEP * turn.steps
        end = task.steps + turn.steps
        while task.steps < end:
            # Log-uniform, since neither short nor long episodes may be left unexplored.
            self.transitions.explore(generator, guide, int(self._horizon ** generator.random()) - 1)

    def policy(self, goal: Goal) -> Policy:
        if self._unpaid_backups > 0:
            return self._guides[0]
        model = _MeanModel(self.transitions)
        actions = self._greedy_actions(model, goal)
        reached = model.reached_by(actions)
        self._guides = [
            Table(np.array([self.transitions.observations[s] for s in reached]), actions[reached])
        ]
        return self._guides[0]

    def snapshot(self) -> Arrays:
        buffer = self.transitions.snapshot() if self._owns_buffer else {}
        work = {"unpaid": np.array(self._unpaid_backups)}
        return nested({"guides": policies_to_arrays(self._guides), "buffer": buffer, "work": work})

    def restore(self, arrays: Arrays) -> None:
        groups = unnested(arrays)
        self._guides = policies_from_arrays(groups["guides"])
        self._unpaid_backups = int(groups["work"]["unpaid"])
        if self._owns_buffer:
            self.transitions.restore(groups["buffer"])

    def _greedy_actions(self, model: "_MeanModel", goal: Goal) -> Integers:
        states = np.arange(model.states)
        accrued, discounts = model.first_arrivals(self._gamma)
        values = np.zeros_like(accrued)
        tolerance = _SETTLED * np.abs(model.rewards).max(axis=0)
        for _ in range(self._horizon):
            q = (model.rewards + self._gamma * (model.chances @ values)).reshape(*model.is_tried.shape, -1)
            scores = goal(accrued[:, None] + discounts[:, None, None] * q)
            actions = np.where(model.is_tried, scores, -np.inf).argmax(axis=1)
            earlier, values = values, q[states, actions]
            self._unpaid_backups += model.is_tried.size
            if (np.abs(values - earlier) <= tolerance).all():
                break
        return actions


class _MeanModel:
    """For each pair of state and action, its mean reward and the `chances` of each next state."""

    def __init__(self, transitions: Transitions) -> None:
        self.states, self._width, self._starts = (
            len(transitions),
            transitions.width,
            sorted(transitions.starts),
        )
        pairs, successors, counts, rewards = transitions.columns()
        tries = np.bincount(pairs, counts, self.states * self._width)
        shares = counts / tries[pairs]
        self.is_tried = tries.reshape(self.states, -1) > 0
        self.rewards = np.column_stack([np.bincount(pairs, shares * each, len(tries)) for each in rewards.T])
        goes_on = successors != ENDED
        self._pairs, self._successors = pairs[goes_on], successors[goes_on]
        entries = shares[goes_on], (self._pairs, self._successors)
        self.chances = sparse.csr_array(entries, shape=(len(tries), self.states))

    def first_arrivals(self, gamma: float) -> tuple[Floats, Floats]:
        """The discounted reward and the discount on a shortest way to each state."""
        accrued, discounts = np.zeros((self.states, self.rewards.shape[1])), np.ones(self.states)
        is_reached = np.isin(np.arange(self.states), self._starts)
        origins, discount = self._pairs // self._width, 1.0
        while len(rows := np.flatnonzero(is_reached[origins] & ~is_reached[self._successors])):
            targets, firsts = np.unique(self._successors[rows], return_index=True)
            accrued[targets] = (
                accrued[origins[rows[firsts]]] + discount * self.rewards[self._pairs[rows[firsts]]]
            )
            discount *= gamma
            discounts[targets], is_reached[targets] = discount, True
        return accrued, discounts

    def reached_by(self, actions: Integers) -> Integers:
        is_taken = actions[self._pairs // self._width] == self._pairs % self._width
        before_the_start = self.states
        origins = np.append(self._pairs[is_taken] // self._width, [before_the_start] * len(self._starts))
        targets = np.append(self._successors[is_taken], self._starts)
        graph = sparse.csr_matrix((np.ones(len(origins)), (origins, targets)), (self.states + 1,) * 2)
        return np.sort(breadth_first_order(graph, before_the_start, return_predecessors=False)[1:])
