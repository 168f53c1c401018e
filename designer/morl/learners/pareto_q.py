"""Pareto Q-learning (Van Moffaert and Nowé, 2014): the whole front of a deterministic environment at once."""

import sys

import numpy as np

from designer.morl.candidates import Candidates
from designer.morl.decomposition import Round
from designer.morl.learners.q_sets import UNTRIED, pareto_plans
from designer.morl.learners.transitions import Transitions
from designer.morl.policies import Plan
from designer.training.checkpoint import Arrays

_FEW_STATES = 3000


class ParetoQ:
    """It explores until every action was tried in every state, setting out from the best plans so far.

    Should an action turn out to have several outcomes, the most frequent one counts. If the sets outgrow the
    memory, only the states that were visited last are backed up, which are those around the best plans.
    """

    def __init__(self, candidates: Candidates, transitions: Transitions) -> None:
        self.candidates, self.transitions = candidates, transitions
        self._most_states = sys.maxsize

    def advance(self, turn: Round) -> None:
        task, transitions, generator = self.candidates.task, self.transitions, turn.generator
        guides = self.candidates.entries
        if turn.progress and transitions.is_complete:
            return
        end = task.steps + turn.steps
        while task.steps < end and not transitions.is_complete:
            if guides:
                guide = guides[generator.integers(len(guides))]
                transitions.explore(generator, guide.policy.begin(), int(generator.integers(guide.length)))
            else:
                transitions.explore(generator)
        for actions in self._plans():
            self.candidates.offer(Plan(actions))

    def snapshot(self) -> Arrays:
        return self.transitions.snapshot() | {"most_states": np.array(self._most_states)}

    def restore(self, arrays: Arrays) -> None:
        self.transitions.restore(arrays)
        self._most_states = int(arrays["most_states"])

    def _plans(self) -> list[np.ndarray]:
        task, shape = self.candidates.task, (len(self.transitions), self.transitions.width)
        columns = self.transitions.columns()
        by_count = np.argsort(-columns.counts, kind="stable")
        pairs, firsts = np.unique(columns.pairs[by_count], return_index=True)
        successors, rewards = np.full(shape, UNTRIED), np.zeros((*shape, task.objectives))
        places, rows = np.unravel_index(pairs, shape), by_count[firsts]
        successors[places], rewards[places] = columns.successors[rows], columns.rewards[rows]
        start, horizon = min(self.transitions.starts), self.candidates.profile.horizon
        latest_first = np.argsort(self.transitions.last_visits, kind="stable")[::-1]
        while True:
            successors[latest_first[self._most_states :]] = UNTRIED
            states = min(len(successors), self._most_states)
            # The latest episode stays whole, so there is always a plan.
            may_thin = states <= max(_FEW_STATES, 3 * horizon)
            plans = pareto_plans(successors, rewards, float(task.gamma), start, horizon, may_thin=may_thin)
            if plans or may_thin:
                return plans
            self._most_states = states // 2
