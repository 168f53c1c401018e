"""Agent-1's learner: REINFORCE on several workflows a problem, after a supervised warm start."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from designer.training.descent import descend
from designer.training.experience import Composition, Group
from designer.training.networks import MASKED, Agent1

_IMITATION_TEMPERATURE = 0.7
_IMITATION_SMOOTHING = 0.01
_LARGEST_ADVANTAGE = 4.0


def reinforce(
    agent: Agent1, optimiser: torch.optim.Optimizer, groups: list[Group], entropy_bonus: float
) -> dict[str, float]:
    """One gradient step. A workflow's baseline is the mean return of the others on its problem."""
    advantages = []
    for group in groups:
        earned = np.array([each.earned for each in group.compositions])
        advantages.append(group.weight * (earned - earned.mean()) * len(earned) / (len(earned) - 1))
    advantage = torch.as_tensor(np.concatenate(advantages).clip(-_LARGEST_ADVANTAGE, _LARGEST_ADVANTAGE))
    chosen, log_policy, legal = _evaluate(agent, [each for group in groups for each in group.compositions])
    entropy = -(log_policy.exp() * log_policy * legal).sum((1, 2)).mean()
    descend(optimiser, -(advantage.to(chosen) * chosen).mean() - entropy_bonus * entropy)
    return {"agent1_entropy": entropy.item()}


def imitate(agent: Agent1, optimiser: torch.optim.Optimizer, groups: list[Group]) -> dict[str, float]:
    """One gradient step toward the best workflows on each problem, leaving every legal module some chance."""
    returns = [torch.tensor([each.earned for each in group.compositions]) for group in groups]
    weights = torch.cat([(earned / _IMITATION_TEMPERATURE).softmax(0) for earned in returns])
    chosen, log_policy, legal = _evaluate(agent, [each for group in groups for each in group.compositions])
    any_legal = ((log_policy * legal).sum(2) / legal.sum(2).clamp(min=1)).sum(1)
    loss = -(weights.to(chosen) * (chosen + _IMITATION_SMOOTHING * any_legal)).sum() / len(groups)
    descend(optimiser, loss)
    return {"agent1_imitation_loss": loss.item()}


def _evaluate(agent: Agent1, compositions: list[Composition]) -> tuple[Tensor, Tensor, Tensor]:
    """Each workflow's log-probability (B,), the masked log-policy (B, T, V), and the mask."""
    context = torch.as_tensor(np.array([each.context for each in compositions]))
    tokens = pad_sequence([torch.as_tensor(each.tokens) for each in compositions], batch_first=True)
    legal = pad_sequence([torch.as_tensor(each.masks) for each in compositions], batch_first=True)
    log_policy = agent(context, tokens[:, :-1]).masked_fill(~legal, MASKED).log_softmax(2)
    written = tokens[:, 1:, None]
    # Padding is never legal, and nor is a proposed module that this model's vocabulary lacks.
    return (log_policy.gather(2, written) * legal.gather(2, written)).sum((1, 2)), log_policy, legal
