"""Several actors and critics side by side, and the policy-gradient update that trains them all at once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from designer.morl.learners.networks import HIDDEN
from designer.training.descent import descend
from designer.training.policy_gradient import clipped_gain
from designer.training.q.networks import Perceptrons

_FIRST_LOG_DEVIATION = -0.5
_VALUE_WEIGHT = 0.8
_LARGEST_GRADIENT = 0.5


class Batch(NamedTuple):
    """Every field starts with the axes (trade-offs, steps). `views` and `actions` go on with the agents'."""

    views: Tensor
    actions: Tensor
    states: Tensor
    advantages: Tensor
    value_targets: Tensor


class Update(NamedTuple):
    """One epoch of one minibatch is the plain policy gradient, since nothing is clipped in a first step."""

    epochs: int
    minibatches: int
    rate: float
    entropy_weight: float


class ActorCritic(nn.Module):
    """An actor gives logits, or the mean of a Gaussian. All agents of a team share it."""

    def __init__(self, count: int, view: int, state: int, outputs: int, *, is_discrete: bool) -> None:
        super().__init__()
        self.is_discrete = is_discrete
        self.actor = Perceptrons(count, (view, *HIDDEN, outputs))
        self.critic = Perceptrons(count, (state, *HIDDEN, 1))
        self.log_deviations = nn.Parameter(torch.full((count, 1, 1, outputs), _FIRST_LOG_DEVIATION))
        self.actor.weights[-1].data *= 0.1

    def outputs(self, views: Tensor) -> Tensor:
        return self.actor(views.flatten(1, 2)).unflatten(1, views.shape[1:3])

    def values(self, states: Tensor) -> Tensor:
        return self.critic(states)[..., 0]

    def improve(
        self, optimiser: torch.optim.Optimizer, batch: Batch, update: Update, generator: np.random.Generator
    ) -> None:
        optimiser.param_groups[0]["lr"] = update.rate
        with torch.no_grad():
            old = self._log_chances(batch.views, batch.actions)[0]
        deviations, means = torch.std_mean(batch.advantages, dim=1, correction=0, keepdim=True)
        advantages = ((batch.advantages - means) / (deviations + 1e-8))[..., None]
        count, steps = batch.advantages.shape
        for _ in range(update.epochs):
            order = torch.from_numpy(generator.permutation(steps)).to(old.device)
            for rows in order.chunk(update.minibatches):
                new, entropy = self._log_chances(batch.views[:, rows], batch.actions[:, rows])
                gain = clipped_gain(new - old[:, rows], advantages[:, rows]).mean()
                error = nn.functional.mse_loss(
                    self.values(batch.states[:, rows]), batch.value_targets[:, rows]
                )
                loss = _VALUE_WEIGHT * error - gain - update.entropy_weight * entropy
                descend(optimiser, count * loss, _LARGEST_GRADIENT * count**0.5)

    def _log_chances(self, views: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Each action's log-probability, and the mean entropy, both up to a constant."""
        outputs = self.outputs(views)
        if self.is_discrete:
            logs = outputs.log_softmax(-1)
            return logs.gather(-1, actions[..., None])[..., 0], -(logs.exp() * logs).sum(-1).mean()
        standard = (actions - outputs) * (-self.log_deviations).exp()
        return -(standard.square() / 2 + self.log_deviations).sum(-1), self.log_deviations.sum(-1).mean()
