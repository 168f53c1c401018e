"""Direct policy search: mutate the best policy for a goal, and keep whatever is not dominated.

Whole episodes are judged, so sparse rewards and non-linear goals need no special care. The policies are
small networks and, where actions are discrete, fixed plans.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from designer.morl.candidates import Candidates, Entry
from designer.morl.decomposition import Round
from designer.morl.goals import Goal
from designer.morl.policies import Network, Plan, Policy
from designer.training.checkpoint import Arrays
from modular_ec.compiled import Integers

_HIDDEN = 8
_FRESH_SHARE_AT_FIRST, _FRESH_UNTIL = 0.8, 0.4
_SHARE_OF_PLANS = 0.4
_SHARE_OF_ANY_PARENT = 0.5
_FIRST_GAINS, _MUTATION_SIZES = (0.1, 8.0), (0.02, 1.0)


class Evolution:
    """Learners that share a buffer have the same `pool`."""

    def __init__(self, pool: Candidates, *, owns_pool: bool) -> None:
        self.pool, self._owns_pool = pool, owns_pool

    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        pool, generator = self.pool, turn.generator
        fresh_share = _FRESH_SHARE_AT_FIRST * (1 - turn.progress / _FRESH_UNTIL)
        end = pool.task.steps + turn.steps
        while pool.task.steps < end:
            if not (entries := pool.entries) or generator.random() < fresh_share:
                pool.audition(self._fresh(generator))
            elif generator.random() < _SHARE_OF_ANY_PARENT:
                pool.audition(self._mutant(entries[generator.integers(len(entries))], generator))
            else:
                pool.audition(self._mutant(self._best(goals[0]), generator))

    def policy(self, goal: Goal) -> Policy:
        return self._best(goal).policy

    def snapshot(self) -> Arrays:
        return self.pool.snapshot() if self._owns_pool else {}

    def restore(self, arrays: Arrays) -> None:
        if self._owns_pool:
            self.pool.restore(arrays)

    def _best(self, goal: Goal) -> Entry:
        return self.pool.entries[goal(self.pool.points).argmax()]

    def _fresh(self, generator: np.random.Generator) -> Policy:
        task, profile = self.pool.task, self.pool.profile
        if task.actions.is_discrete and generator.random() < _SHARE_OF_PLANS:
            return Plan(
                self._random_actions(min(profile.horizon, self.pool.limit or profile.horizon), generator)
            )
        sizes = [len(profile.centre), *[_HIDDEN] * generator.integers(2), task.actions.width]
        layers = [
            (generator.normal(0.0, inputs**-0.5, (inputs, outputs)), generator.normal(0.0, 0.5, outputs))
            for inputs, outputs in pairwise(sizes)
        ]
        # At first a policy reacts to the observation alone, and not to the time or the reward so far.
        layers[0][0][task.observed :] = 0.0
        layers[-1][0][:] *= _log_uniform(_FIRST_GAINS, generator)
        if not task.actions.is_discrete:
            layers[-1][1][:] = task.actions.draw(generator)
        return Network.of_layers(layers, profile.centre, profile.scale, task.actions.is_discrete)

    def _mutant(self, parent: Entry, generator: np.random.Generator) -> Policy:
        policy = parent.policy
        if isinstance(policy, Plan):
            return Plan(self._edited(policy.actions, parent.length, generator))
        if not isinstance(policy, Network) or policy.agents:
            return self._fresh(generator)
        count = len(policy.parameters)
        size = _log_uniform(_MUTATION_SIZES, generator)
        changed = generator.permutation(count)[: round(count ** generator.random())]
        parameters = policy.parameters.copy()
        parameters[changed] += generator.normal(0.0, size, len(changed))
        return replace(policy, parameters=parameters)

    def _edited(self, actions: Integers, played: int, generator: np.random.Generator) -> Integers:
        """One stretch of what was played is cut out, repeated, replaced, or preceded by new actions."""
        first = generator.integers(min(played, len(actions)))
        length = int((1 + played / 2) ** generator.random())
        stretch, new = actions[first : first + length], self._random_actions(length, generator)
        edits = (stretch[:0], np.tile(stretch, 2), new, np.append(new, stretch))
        edited = np.concatenate([actions[:first], edits[generator.integers(4)], actions[first + length :]])
        return edited[: self.pool.profile.horizon] if len(edited) else new

    def _random_actions(self, count: int, generator: np.random.Generator) -> Integers:
        """Some actions are favoured, and each is held for a while."""
        width = self.pool.task.actions.width
        draws = generator.choice(width, count, p=generator.dirichlet(np.ones(width)))
        return np.repeat(draws, generator.geometric(30.0 ** -generator.random(), count))[:count]


def _log_uniform(bounds: tuple[float, float], generator: np.random.Generator) -> float:
    return np.exp(generator.uniform(*np.log(bounds)))
