"""The networks and their optimisers: everything that an iteration of training changes."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from designer.policies.vocabulary import Vocabulary
from designer.training import ppo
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

    def weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.networks.state_dict().items()}

    def moments(self) -> dict[str, Tensor]:
        """The optimisers' state, under the keys `network.parameter index.moment`."""
        return {
            f"{network}.{index}.{moment}": tensor
            for network, optimiser in self._optimisers.items()
            for index, state in optimiser.state_dict()["state"].items()
            for moment, tensor in state.items()
        }

    def restore(self, weights: Mapping[str, Tensor], moments: Mapping[str, Tensor]) -> None:
        self.networks.load_state_dict(weights)
        documents = {network: optimiser.state_dict() for network, optimiser in self._optimisers.items()}
        for key, tensor in moments.items():
            network, index, moment = key.split(".")
            documents[network]["state"].setdefault(int(index), {})[moment] = tensor
        for network, document in documents.items():
            self._optimisers[network].load_state_dict(document)
