"""EUPG (Roijers et al., 2018) and PPO for the expected goal of a whole episode.

Both see the reward accrued so far and the time, without which a non-linear goal has no Markov policy.
EUPG takes one step on Monte Carlo returns, less two baselines: a critic, and other episodes with the same
luck. PPO takes several steps, clipped, on GAE.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from designer.morl.decomposition import Round
from designer.morl.goals import Goal, TradeOff
from designer.morl.learners import networks
from designer.morl.learners.actor_critic import ActorCritic, Batch, Update
from designer.morl.policies import Network
from designer.morl.probe import Profile
from designer.morl.task import SEED_RANGE, Episode, Task
from designer.training.checkpoint import Arrays
from designer.training.policy_gradient import generalised_advantages
from modular_ec.compiled import Floats


class _Variant(NamedTuple):
    """`siblings` are episodes that share the environment's seed, and so most of their luck."""

    update: Update
    trace_decay: float
    siblings: int


_VARIANTS = {
    "eupg": _Variant(Update(1, 1, 5e-3, 0.01), 1.0, 4),
    "ppo": _Variant(Update(4, 2, 2e-3, 0.01), 0.95, 1),
}
# A batch has this many episodes, as far as that keeps it within these steps.
_BATCH_EPISODES, _FEWEST_BATCH_STEPS, _MOST_BATCH_STEPS = 32, 200, 1500
_LAST_RATE_SHARE = 0.1
_LEAST_VARIANCE = 0.005


def _is_full(episodes: int, steps: int) -> bool:
    enough = _FEWEST_BATCH_STEPS if episodes >= _BATCH_EPISODES else _MOST_BATCH_STEPS
    return episodes >= 2 and steps >= enough


class PolicyGradient:
    """A conditioned learner also sees the weights.

    A policy for a trade-off takes the likeliest action, since means over random choices would hide concave
    points. One for a known utility keeps drawing its discrete actions, as it did in training.
    """

    def __init__(self, name: str, task: Task, profile: Profile, seed: int, *, is_conditioned: bool) -> None:
        self.task, self.profile, self._is_conditioned = task, profile, is_conditioned
        self._update, self._trace_decay, self._siblings = _VARIANTS[name]
        # A batch holds too few weights to show how they vary.
        self._whitens = name == "eupg" and not is_conditioned
        inputs = len(profile.centre) + task.objectives * is_conditioned
        with networks.seeded(seed):
            self.network = ActorCritic(
                1, inputs, inputs, task.actions.width, is_discrete=task.actions.is_discrete
            )
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        # An affine map, which takes the inputs followed by a 1.
        self._whitening = np.eye(inputs + 1)

    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        update = self._update._replace(
            rate=self._update.rate * max(1 - turn.progress, _LAST_RATE_SHARE),
            entropy_weight=self._update.entropy_weight * (1 - turn.progress) * self.task.actions.is_discrete,
        )
        end, must_whiten = self.task.steps + turn.steps, self._whitens
        while self.task.steps < end:
            played: list[tuple[Episode, Goal]] = []
            start = self.task.steps
            while not _is_full(len(played), self.task.steps - start):
                goal, seed = (
                    goals[int(turn.generator.integers(len(goals)))],
                    int(turn.generator.integers(SEED_RANGE)),
                )
                played += [(self._play(goal, seed, turn.generator), goal) for _ in range(self._siblings)]
            if must_whiten:
                self._whiten(np.concatenate([self._inputs(*each) for each in played]))
                must_whiten = False
            self.network.improve(self._optimiser, self._batch(played), update, turn.generator)

    def policy(self, goal: Goal) -> Network:
        (weights, biases), *rest = networks.layers_of(self.network.actor)
        folded = self._whitening @ np.vstack([weights, biases])
        layers = networks.with_last_inputs([(folded[:-1], folded[-1]), *rest], self._condition(goal))
        policy = Network.of_layers(layers, self.profile.centre, self.profile.scale, self.network.is_discrete)
        return replace(policy, is_sampled=policy.is_discrete and not isinstance(goal, TradeOff))

    def snapshot(self) -> Arrays:
        return networks.training_state(self.network, self._optimiser) | {"whitening": self._whitening}

    def restore(self, arrays: Arrays) -> None:
        networks.load_training_state(self.network, self._optimiser, arrays)
        self._whitening = arrays["whitening"]

    def _condition(self, goal: Goal) -> Floats:
        if self._is_conditioned and isinstance(goal, TradeOff):
            return 2 * (len(goal.weights) * goal.weights - 1)
        return np.empty(0)

    def _play(self, goal: Goal, seed: int, generator: np.random.Generator) -> Episode:
        policy = self.policy(goal)
        if policy.is_discrete:
            return self.task.play(
                replace(policy, is_sampled=True).begin(int(generator.integers(SEED_RANGE))), seed
            )
        mean, deviations = policy.begin(), self.network.log_deviations.exp().numpy(force=True).ravel()
        return self.task.play(
            lambda *given: mean(*given) + deviations * generator.standard_normal(len(deviations)), seed
        )

    def _inputs(self, episode: Episode, goal: Goal) -> Floats:
        features = (episode.features() - self.profile.centre) / self.profile.scale
        return np.column_stack([features, np.tile(np.append(self._condition(goal), 1.0), (len(features), 1))])

    def _whiten(self, inputs: Floats) -> None:
        """Decorrelate the inputs, while the networks keep computing the same.

        Rewards so far and time rise together, and what a policy must react to is their small difference.
        """
        variances, axes = np.linalg.eigh(np.cov(inputs[:, :-1].T))
        whitening = np.eye(inputs.shape[1])
        whitening[:-1, :-1] = axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE)) @ axes.T
        whitening[-1, :-1] = -inputs[:, :-1].mean(axis=0) @ whitening[:-1, :-1]
        change = torch.from_numpy(np.linalg.solve(whitening, self._whitening)).float()
        for network in (self.network.actor, self.network.critic):
            weights, biases = network.weights[0].data[0], network.biases[0].data[0]
            weights[:], biases[:] = (change @ torch.cat([weights, biases])).split([len(weights), 1])
        self._whitening = whitening

    def _batch(self, played: Sequence[tuple[Episode, Goal]]) -> Batch:
        inputs, actions, gains, goes_on = [], [], [], []
        for episode, goal in played:
            steps = len(episode.choices)
            inputs.append(self._inputs(episode, goal) @ self._whitening[:, :-1])
            actions += episode.choices
            gains.append(self._gains(episode, goal))
            goes_on.append(np.arange(steps) < steps - 1)
        states = torch.tensor(np.concatenate(inputs), dtype=torch.float32)[None]
        values, is_inner = self.network.values(states)[0].numpy(force=True), np.concatenate(goes_on)
        errors = np.concatenate(gains) + is_inner * np.roll(values, -1) - values
        advantages = generalised_advantages(errors, self._trace_decay * is_inner)
        rows = np.array(
            [advantages - self._siblings_mean(advantages, list(map(len, gains))), values + advantages]
        )
        kind = torch.int64 if self.network.is_discrete else torch.float32
        taken = torch.tensor(np.array(actions), dtype=kind)[None, :, None]
        return Batch(states[:, :, None], taken, states, *torch.tensor(rows[:, None], dtype=torch.float32))

    def _siblings_mean(self, advantages: Floats, lengths: list[int]) -> Floats:
        """For each step, the mean advantage of the same step in the other episodes with its seed."""
        places = np.concatenate(
            [
                number // self._siblings * max(lengths) + np.arange(length)
                for number, length in enumerate(lengths)
            ]
        )
        return (np.bincount(places, advantages)[places] - advantages) / np.maximum(
            np.bincount(places)[places] - 1, 1
        )

    def _gains(self, episode: Episode, goal: Goal) -> Floats:
        """What each step adds to the goal. The user's utility may be undefined for part of an episode."""
        if isinstance(goal, TradeOff):
            return np.diff(goal(np.array(episode.accrued)))
        by_chance = goal(self.profile.returns[:_BATCH_EPISODES])
        gains = np.zeros(len(episode.choices))
        gains[-1] = (goal(episode.total) - by_chance.mean()) / (np.ptp(by_chance) or 1.0)
        return gains
