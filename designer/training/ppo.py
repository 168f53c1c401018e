"""Agent-2's learner: PPO (Schulman et al. 2017) with generalised advantage estimation."""

from collections import defaultdict

import numpy as np
import torch
from torch import Tensor

from designer.policies.controller import EXPLORATION, OFFSETS, OPTION_PRIOR, OPTIONS, SCORE
from designer.training.descent import descend
from designer.training.experience import Trajectory
from designer.training.networks import MASKED, Agent2, Critic
from designer.training.policy_gradient import CLIP, clipped_gain, generalised_advantages
from modular_ec.compiled import Floats

GAE_LAMBDA = 0.92
MINIBATCH = 512

_LARGEST_ADVANTAGE = 6.0
# Where a parameter hardly matters, this keeps it at the module's own default instead of drifting.
_OFFSET_PENALTY = 0.02
_VALUE_SCALE = 4.0

Steps = dict[str, Tensor]


def improve(
    agent: Agent2,
    critic: Critic,
    optimisers: tuple[torch.optim.Optimizer, torch.optim.Optimizer],
    trajectories: list[Trajectory],
    entropy_bonus: float,
    epochs: int,
    generator: np.random.Generator,
) -> dict[str, float]:
    """`optimisers` are the agent's and the critic's. Returns diagnostics."""
    # Trajectories with as many tokens go together, so that no step is padded.
    by_length = defaultdict(list)
    for trajectory in trajectories:
        by_length[trajectory.steps["tokens"].shape[1]].append(trajectory)
    tables = [_table(critic, members) for members in by_length.values()]
    returns, values = (torch.cat([table[name] for table in tables]) for name in ("returns", "values"))
    spread = torch.cat([table["advantages"] for table in tables]).square().mean().sqrt() + 1e-8

    log = defaultdict(list)
    for _ in range(epochs):
        for steps in _minibatches(tables, generator):
            share = len(steps["returns"]) / MINIBATCH
            outputs = agent(steps["context"], steps["tokens"], steps["branches"], steps["observation"])
            log_probability, entropy = policy_terms(outputs, steps)
            log_ratio = log_probability - steps["old_log_probability"]
            advantage = (steps["advantages"] / spread).clamp(-_LARGEST_ADVANTAGE, _LARGEST_ADVANTAGE)
            gain = clipped_gain(log_ratio, advantage)
            drift = (outputs[:, :, OFFSETS].square() * steps["offset_mask"]).sum((1, 2))
            descend(optimisers[0], share * (_OFFSET_PENALTY * drift - gain - entropy_bonus * entropy).mean())
            descend(
                optimisers[1],
                share * (_values(critic, steps) - steps["returns"]).square().mean() / _VALUE_SCALE,
            )
            ratio = log_ratio.detach().exp()
            log["agent2_entropy"].append(entropy.detach())
            log["agent2_kl"].append((ratio - 1 - log_ratio).detach())
            log["agent2_clipped"].append(((ratio - 1).abs() > CLIP).float())
    explained = 1 - (returns - values).var(correction=0) / (returns.var(correction=0) + 1e-8)
    diagnostics = {name: torch.cat(parts).mean().item() for name, parts in log.items()}
    return diagnostics | {"critic_explained_variance": explained.item()}


def policy_terms(outputs: Tensor, steps: Steps) -> tuple[Tensor, Tensor]:
    """The log-probability of each step's action, up to a constant, and the entropy of its discrete parts."""
    branches = (
        (outputs[:, :, SCORE] + steps["scores"]).masked_fill(~steps["candidates"], MASKED).log_softmax(1)
    )
    options = outputs[:, :, OPTIONS] + torch.as_tensor(OPTION_PRIOR)
    options = options.masked_fill(~steps["option_mask"], MASKED).log_softmax(2) * steps["option_mask"]
    deviations = (steps["offsets"] - outputs[:, :, OFFSETS]) / EXPLORATION
    log_probability = (
        (branches * steps["chosen"]).sum(1)
        + options.gather(2, steps["options"][:, :, None]).sum((1, 2))
        - 0.5 * (deviations.square() * steps["offset_mask"]).sum((1, 2))
    )
    entropy = -(branches.exp() * branches * steps["candidates"]).sum(1) - (options.exp() * options).sum(
        (1, 2)
    )
    return log_probability, entropy


def advantages_of(rewards: Floats, values: Floats, smoothing: float = GAE_LAMBDA) -> Floats:
    """GAE for one whole episode. There is no discount: the reward itself favours early progress."""
    errors = rewards + np.append(values[1:], 0.0) - values
    return generalised_advantages(errors, np.full(len(errors), smoothing))


def _values(critic: Critic, steps: Steps) -> Tensor:
    return _VALUE_SCALE * critic(steps["context"], steps["tokens"], steps["observation"], steps["hints"])


@torch.no_grad()
def _table(critic: Critic, trajectories: list[Trajectory]) -> Steps:
    table = {
        name: torch.as_tensor(np.concatenate([each.steps[name] for each in trajectories]))
        for name in trajectories[0].steps
    }
    table["values"] = _values(critic, table)
    ends = np.cumsum([len(each.rewards) for each in trajectories])
    advantages, returns = [], []
    for trajectory, values in zip(trajectories, np.split(table["values"].numpy(), ends[:-1]), strict=True):
        advantage = advantages_of(trajectory.rewards, values)
        advantages.append(trajectory.weight * advantage)
        returns.append(advantage + values)
    table["advantages"] = torch.as_tensor(np.concatenate(advantages), dtype=torch.float32)
    table["returns"] = torch.as_tensor(np.concatenate(returns), dtype=torch.float32)
    table["old_log_probability"] = policy_terms(table.pop("old_outputs"), table)[0]
    return table


def _minibatches(tables: list[Steps], generator: np.random.Generator) -> list[Steps]:
    batches = []
    for table in tables:
        count = len(table["returns"])
        for rows in np.array_split(generator.permutation(count), -(-count // MINIBATCH)):
            batches.append({name: values[rows] for name, values in table.items()})
    return [batches[index] for index in generator.permutation(len(batches))]
