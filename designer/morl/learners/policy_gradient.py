"""EUPG (Roijers et al., 2018) and PPO for the expected goal of a whole episode.

Both see the reward accrued so far and the time, without which a non-linear goal has no Markov policy.
EUPG takes one step on Monte Carlo returns, less a learned baseline. PPO takes several, clipped, on GAE.
"""

from collections.abc import Sequence

import numpy as np
import torch

from designer.morl.decomposition import Round
from designer.morl.goals import Goal, TradeOff
from designer.morl.learners import networks
from designer.morl.learners.actor_critic import ActorCritic, Batch, Update
from designer.morl.policies import Network
from designer.morl.probe import Profile
from designer.morl.spaces import Choice
from designer.morl.task import SEED_RANGE, Episode, Task
from designer.training.checkpoint import Arrays
from designer.training.policy_gradient import generalised_advantages
from modular_ec.compiled import Floats

_UPDATES = {"eupg": Update(1, 1, 5e-3, 0.01), "ppo": Update(4, 2, 2e-3, 0.01)}
_TRACE_DECAYS = {"eupg": 1.0, "ppo": 0.95}
# A batch is full at the first of these two limits.
_BATCH_EPISODES, _BATCH_STEPS = 32, 1500
_LAST_RATE_SHARE = 0.1


class PolicyGradient:
    """A conditioned learner also sees the weights. Its policy is the most likely action, without noise."""

    def __init__(self, name: str, task: Task, profile: Profile, seed: int, *, is_conditioned: bool) -> None:
        self.task, self.profile, self._is_conditioned = task, profile, is_conditioned
        self._update, self._trace_decay = _UPDATES[name], _TRACE_DECAYS[name]
        inputs = len(profile.centre) + task.objectives * is_conditioned
        with networks.seeded(seed):
            self.network = ActorCritic(
                1, inputs, inputs, task.actions.width, is_discrete=task.actions.is_discrete
            )
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)

    def train(self, goals: Sequence[Goal], turn: Round) -> None:
        update = self._update._replace(
            rate=self._update.rate * max(1 - turn.progress, _LAST_RATE_SHARE),
            entropy_weight=self._update.entropy_weight * (1 - turn.progress) * self.task.actions.is_discrete,
        )
        end = self.task.steps + turn.steps
        while self.task.steps < end:
            played: list[tuple[Episode, Goal]] = []
            full = self.task.steps + _BATCH_STEPS
            while len(played) < 2 or (self.task.steps < full and len(played) < _BATCH_EPISODES):
                goal = goals[turn.generator.integers(len(goals))]
                played.append((self._play(goal, turn.generator), goal))
            self.network.improve(self._optimiser, self._batch(played), update, turn.generator)

    def policy(self, goal: Goal) -> Network:
        layers = networks.with_last_inputs(networks.layers_of(self.network.actor), self._condition(goal))
        return Network.of_layers(layers, self.profile.centre, self.profile.scale, self.network.is_discrete)

    def snapshot(self) -> Arrays:
        return networks.training_state(self.network, self._optimiser)

    def restore(self, arrays: Arrays) -> None:
        networks.load_training_state(self.network, self._optimiser, arrays)

    def _condition(self, goal: Goal) -> Floats:
        if self._is_conditioned and isinstance(goal, TradeOff):
            return 2 * (len(goal.weights) * goal.weights - 1)
        return np.empty(0)

    def _play(self, goal: Goal, generator: np.random.Generator) -> Episode:
        policy, width = self.policy(goal), self.task.actions.width
        deviations = self.network.log_deviations.exp().numpy(force=True).ravel()

        def act(observation: Floats, accrued: Floats, step: int) -> Choice:
            outputs = policy.outputs(observation, accrued, (step,))
            if policy.is_discrete:
                return int((outputs + generator.gumbel(size=width)).argmax())
            return outputs + deviations * generator.standard_normal(width)

        return self.task.play(act, int(generator.integers(SEED_RANGE)))

    def _batch(self, played: Sequence[tuple[Episode, Goal]]) -> Batch:
        inputs, actions, gains, goes_on = [], [], [], []
        for episode, goal in played:
            steps = len(episode.choices)
            features = (episode.features() - self.profile.centre) / self.profile.scale
            inputs.append(np.column_stack([features, np.tile(self._condition(goal), (steps, 1))]))
            actions += episode.choices
            gains.append(self._gains(episode, goal))
            goes_on.append(np.arange(steps) < steps - 1)
        states = torch.tensor(np.concatenate(inputs), dtype=torch.float32)[None]
        values = self.network.values(states).detach()
        now, is_inner = values[0].numpy(), np.concatenate(goes_on)
        errors = np.concatenate(gains) + is_inner * np.roll(now, -1) - now
        advantages = torch.tensor(generalised_advantages(errors, self._trace_decay * is_inner)).float()
        kind = torch.int64 if self.network.is_discrete else torch.float32
        taken = torch.tensor(np.array(actions), dtype=kind)[None, :, None]
        return Batch(states[:, :, None], taken, states, advantages[None], values)

    def _gains(self, episode: Episode, goal: Goal) -> Floats:
        """What each step adds to the goal. The user's utility may be undefined for part of an episode."""
        if isinstance(goal, TradeOff):
            return np.diff(goal(np.array(episode.accrued)))
        by_chance = goal(self.profile.returns[:_BATCH_EPISODES])
        gains = np.zeros(len(episode.choices))
        gains[-1] = (goal(episode.total) - by_chance.mean()) / (np.ptp(by_chance) or 1.0)
        return gains
