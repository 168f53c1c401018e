"""Double Q-learning (van Hasselt et al. 2016) with n-step returns, for agents that share state and reward."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from scipy.signal import lfilter
from torch import Tensor, nn

from designer.policies.q_policy import QPolicy
from designer.training.checkpoint import Arrays
from designer.training.descent import descend, load_moments, load_weights, moments_of, weights_of
from designer.training.q.networks import Mixer, Perceptrons
from designer.training.q.replay import Replay
from designer.training.q.task import Experience, QRecipe

_LARGEST_GRADIENT = 10.0


class _Team(nn.Module):
    def __init__(self, inputs: int, actions: Sequence[int], recipe: QRecipe) -> None:
        super().__init__()
        self.mixing = recipe.mixing
        self.agents = Perceptrons(len(actions), (inputs, *recipe.hidden, max(actions)))
        self.mixer = Mixer(inputs, len(actions)) if recipe.mixing == "qmix" else None

    def forward(self, states: Tensor, actions: Tensor) -> Tensor:
        """The value of the (B, K) actions: (B, K) for independent learners, else the team's (B, 1)."""
        values = self.agents(states).gather(2, actions.T[:, :, None])[:, :, 0].T
        if self.mixer is not None:
            return self.mixer(states, values)
        return values.sum(1, True) if self.mixing == "vdn" else values


class QLearner:
    """Rewards are taken as they are, so a task should scale them to make values of order 1."""

    def __init__(self, inputs: Sequence[str], actions: Sequence[int], recipe: QRecipe) -> None:
        self.inputs, self.actions, self.recipe = inputs, actions, recipe
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.team = _Team(len(inputs), actions, recipe)
        self.target = copy.deepcopy(self.team).requires_grad_(False)
        self.replay = Replay(recipe.replay)
        self._optimiser = torch.optim.Adam(self.team.parameters(), fused=True)
        self._is_action = np.arange(max(actions)) < np.array(actions)[:, None]
        self._follow = torch.optim.swa_utils.get_ema_multi_avg_fn(1 - recipe.target_rate)
        self._pair = list(self.target.parameters()), list(self.team.parameters())

    def policy(self) -> QPolicy:
        return QPolicy(self.inputs, self.actions, weights_of(self.team.agents))

    def adopt(self, policy: QPolicy) -> None:
        policy.check_fits(self.inputs, self.actions)
        if (hidden := policy.sizes[1:-1].tolist()) != list(self.recipe.hidden):
            raise ValueError(f"to go on from this model, the recipe's hidden must be {hidden}")
        for team in (self.team, self.target):
            load_weights(team.agents, policy.weights)

    def remember(self, episode: Experience) -> None:
        steps, discount = len(episode.rewards), self.recipe.discount
        if not steps:
            return
        now = np.arange(steps)
        later = np.minimum(now + self.recipe.return_steps, steps)
        to_the_end = np.append(lfilter([1.0], [1.0, -discount], episode.rewards[::-1])[::-1], 0.0)
        decay = discount ** (later - now)
        legal = np.ones((steps, 1, 1), bool) if episode.legal is None else episode.legal[later]
        self.replay.add(
            states=episode.states[:-1],
            actions=episode.actions.astype(np.int64),
            returns=(to_the_end[now] - decay * to_the_end[later])[:, None],
            decay=np.where((later == steps) & episode.is_terminal, 0.0, decay)[:, None],
            later_states=episode.states[later],
            later_illegal=~(legal & self._is_action),
        )

    def learn(self, updates: int, rate: float, generator: np.random.Generator) -> dict[str, float]:
        if not updates or not len(self.replay):
            return {}
        self._optimiser.param_groups[0]["lr"] = rate
        losses = []
        for _ in range(updates):
            batch = self.replay.sample(generator, self.recipe.batch)
            with torch.no_grad():
                later = self.team.agents(batch["later_states"]).transpose(0, 1)
                best = later.masked_fill(batch["later_illegal"], -torch.inf).argmax(2)
                wanted = batch["returns"] + batch["decay"] * self.target(batch["later_states"], best)
            values = self.team(batch["states"], batch["actions"])
            loss = nn.functional.mse_loss(values, wanted)
            descend(self._optimiser, loss, _LARGEST_GRADIENT)
            self._follow(*self._pair, None)
            losses.append(loss.item())
        return {"loss": float(np.mean(losses)), "mean_value": values.mean().item()}

    def arrays(self) -> dict[str, Arrays]:
        moments = moments_of(self._optimiser)
        return {"weights": weights_of(self.team), "target": weights_of(self.target), "moments": moments}

    def restore(self, arrays: dict[str, Arrays]) -> None:
        load_weights(self.team, arrays["weights"])
        load_weights(self.target, arrays["target"])
        load_moments(self._optimiser, arrays["moments"])
