"""The networks and their optimisers: everything that an iteration of training changes."""

import numpy as np
import torch
from torch import nn

from designer.policies.vocabulary import Vocabulary
from designer.training import ppo
from designer.training.checkpoint import Arrays
from designer.training.descent import load_moments, load_weights, moments_of, weights_of
from designer.training.experience import HINTS, Group
from designer.training.networks import Agent1, Agent2, Critic
from designer.training.recipe import Recipe
from designer.training.reinforce import imitate, reinforce

_IMITATION_RATE = 2e-3
_IMITATION_STEPS = 4
_CRITIC_RATE = 1e-3


class Learner:
    def __init__(self, vocabulary: Vocabulary, recipe: Recipe) -> None:
        self.recipe = recipe
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            self.agent1, self.agent2, self.critic = (
                Agent1(vocabulary),
                Agent2(vocabulary),
                Critic(vocabulary, HINTS),
            )
        self.networks = nn.ModuleDict({"agent1": self.agent1, "agent2": self.agent2, "critic": self.critic})
        self._optimisers = {
            name: torch.optim.Adam(network.parameters(), _CRITIC_RATE, fused=True)
            for name, network in self.networks.items()
        }

    def is_warming_up(self, iteration: int) -> bool:
        return iteration < self.recipe.warm_start_iterations and self.recipe.agents != "agent2"

    def learn(self, groups: list[Group], iteration: int) -> dict[str, float]:
        """Both agents learn from the same episodes."""
        recipe, optimisers = self.recipe, self._optimisers
        metrics: dict[str, float] = {}
        # The large steps of imitation would only fill the shortcut with noise.
        self.agent1.shortcut.requires_grad_(not self.is_warming_up(iteration))
        if self.is_warming_up(iteration):
            optimisers["agent1"].param_groups[0]["lr"] = _IMITATION_RATE
            for part in range(min(_IMITATION_STEPS, len(groups))):
                metrics |= imitate(self.agent1, optimisers["agent1"], groups[part::_IMITATION_STEPS])
        elif recipe.agents != "agent2":
            optimisers["agent1"].param_groups[0]["lr"] = recipe.at(recipe.agent1_rate, iteration)
            metrics |= reinforce(
                self.agent1, optimisers["agent1"], groups, recipe.at(recipe.agent1_entropy, iteration)
            )
        if trajectories := [each for group in groups for each in group.trajectories]:
            optimisers["agent2"].param_groups[0]["lr"] = recipe.at(recipe.agent2_rate, iteration)
            metrics |= ppo.improve(
                self.agent2,
                self.critic,
                (optimisers["agent2"], optimisers["critic"]),
                trajectories,
                recipe.at(recipe.agent2_entropy, iteration),
                recipe.ppo_epochs,
                np.random.default_rng([recipe.seed, iteration]),
            )
        return metrics

    def weights(self) -> Arrays:
        return weights_of(self.networks)

    def arrays(self) -> dict[str, Arrays]:
        moments = {f"{name}_moments": moments_of(each) for name, each in self._optimisers.items()}
        return {"weights": self.weights(), **moments}

    def restore(self, arrays: dict[str, Arrays]) -> None:
        """Optimisers whose moments are missing start afresh."""
        load_weights(self.networks, arrays["weights"])
        for name, optimiser in self._optimisers.items():
            load_moments(optimiser, arrays.get(f"{name}_moments", {}))
