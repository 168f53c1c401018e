"""Envelope Q-learning (Yang et al., 2019): one network gives Q(s, w), a vector for each action."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from designer.morl.decomposition import Round
from designer.morl.goals import Goal, TradeOff
from designer.morl.learners import networks
from designer.morl.policies import Network
from designer.morl.probe import Profile
from designer.morl.spaces import Choice
from designer.morl.task import SEED_RANGE, Task
from designer.training.checkpoint import Arrays
from designer.training.descent import descend
from designer.training.q.networks import Perceptrons
from designer.training.q.replay import Replay
from modular_ec.compiled import Floats

REPLAY_SIZE = 100_000
_BATCH, _WEIGHTS_PER_BATCH = 32, 4
_STEPS_PER_UPDATE = 4
_RATE = 2e-3
_TARGET_RATE = 0.03
_EXPLORING_SHARE, _LEAST_EPSILON = 0.6, 0.05


class Envelope:
    """With a single goal it is double DQN on vectors. Q is in units of the range of random returns."""

    def __init__(self, task: Task, profile: Profile, seed: int, replay: Replay) -> None:
        self.task, self.profile, self.replay = task, profile, replay
        spread = np.ptp(profile.returns, axis=0)
        self._unit = np.where(spread > 0, spread, np.maximum(np.abs(profile.returns[0]), 1.0))
        self._discount = min(task.gamma, networks.LARGEST_DISCOUNT)
        sizes = (task.observed + task.objectives, *networks.HIDDEN, task.actions.width * task.objectives)
        with networks.seeded(seed):
            self.network = Perceptrons(1, sizes)
        self._target = copy.deepcopy(self.network).requires_grad_(False)
        self._optimiser = torch.optim.Adam(self.network.parameters(), _RATE, fused=True)
        self._follow = torch.optim.swa_utils.get_ema_multi_avg_fn(1 - _TARGET_RATE)

    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        generator, weights = turn.generator, np.array([self._weights(goal) for goal in goals], np.float32)
        epsilon = max(1 - turn.progress / _EXPLORING_SHARE, _LEAST_EPSILON)
        end, owed = self.task.steps + turn.steps, 0
        while self.task.steps < end:
            owed += self._play(goals[int(generator.integers(len(goals)))], epsilon, generator)
            updates, owed = divmod(owed, _STEPS_PER_UPDATE)
            for _ in range(updates):
                drawn = torch.from_numpy(generator.permutation(weights)[:_WEIGHTS_PER_BATCH])
                self._learn(self.replay.sample(generator, _BATCH), drawn, turn.progress)

    def policy(self, goal: Goal) -> Network:
        weights, objectives = self._weights(goal), self.task.objectives
        layers = networks.with_last_inputs(networks.layers_of(self.network), weights)
        (first, biases), *middle, (last, last_biases) = layers
        # A policy is also given the reward so far and the time, which Q does not read.
        first = np.vstack([first, np.zeros((objectives + 1, len(biases)))])
        scalarised = (
            last.reshape(len(last), -1, objectives) @ weights,
            last_biases.reshape(-1, objectives) @ weights,
        )
        return Network.of_layers(
            [(first, biases), *middle, scalarised], self.profile.centre, self.profile.scale, True
        )

    def snapshot(self) -> Arrays:
        return networks.training_state(self.network, self._optimiser)

    def restore(self, arrays: Arrays) -> None:
        networks.load_training_state(self.network, self._optimiser, arrays)
        self._target.load_state_dict(self.network.state_dict())

    def _weights(self, goal: Goal) -> Floats:
        assert isinstance(goal, TradeOff)
        weights = goal.weights * self._unit / goal.span
        return weights / weights.sum()

    def _play(self, goal: Goal, epsilon: float, generator: np.random.Generator) -> int:
        greedy = self.policy(goal).begin()

        def act(observation: Floats, accrued: Floats, step: int) -> Choice:
            if generator.random() < epsilon:
                return self.task.actions.draw(generator)
            return greedy(observation, accrued, step)

        episode = self.task.play(act, int(generator.integers(SEED_RANGE)))
        observed = slice(self.task.observed)
        states = (np.array(episode.observations) - self.profile.centre[observed]) / self.profile.scale[
            observed
        ]
        decays = np.full(len(episode.choices), self._discount)
        decays[-1] *= not episode.is_terminal
        self.replay.add(
            states=states[:-1],
            actions=np.array(episode.choices),
            rewards=np.array(episode.rewards) / self._unit,
            decays=decays,
            later_states=states[1:],
        )
        return len(decays)

    def _learn(self, batch: dict[str, Tensor], weights: Tensor, homotopy: float) -> None:
        rows = torch.arange(_BATCH)
        with torch.no_grad():
            options = self._q(self.network, batch["later_states"], weights).flatten(1, 2)
            best = (options @ weights.T).argmax(1)
            later = self._q(self._target, batch["later_states"], weights).flatten(1, 2)[rows[:, None], best]
            wanted = batch["rewards"][:, None] + batch["decays"][:, None, None] * later
        errors = self._q(self.network, batch["states"], weights)[rows, :, batch["actions"]] - wanted
        loss = torch.lerp(errors.square().mean(), (errors * weights).sum(-1).square().mean(), homotopy)
        descend(self._optimiser, loss)
        self._follow(list(self._target.parameters()), list(self.network.parameters()), None)

    def _q(self, network: nn.Module, states: Tensor, weights: Tensor) -> Tensor:
        """(states, weights, actions, objectives)."""
        inputs = torch.cat([states.repeat_interleave(len(weights), 0), weights.repeat(len(states), 1)], 1)
        return network(inputs).view(len(states), len(weights), -1, self.task.objectives)
