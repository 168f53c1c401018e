"""The gradient step that all learners take, and their state as arrays for a checkpoint."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from designer.training.checkpoint import Arrays


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, largest_gradient: float = 1.0) -> None:
    optimiser.zero_grad()
    loss.backward()
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    torch.nn.utils.clip_grad_norm_(parameters, largest_gradient, error_if_nonfinite=True)
    optimiser.step()


def weights_of(network: nn.Module) -> Arrays:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def moments_of(optimiser: torch.optim.Optimizer) -> Arrays:
    """Under the keys `parameter index.moment`."""
    return {
        f"{index}.{moment}": tensor.cpu().numpy().copy()
        for index, state in optimiser.state_dict()["state"].items()
        for moment, tensor in state.items()
    }


def load_moments(optimiser: torch.optim.Optimizer, moments: Mapping[str, np.ndarray]) -> None:
    document = optimiser.state_dict()
    for key, array in moments.items():
        index, moment = key.split(".")
        document["state"].setdefault(int(index), {})[moment] = torch.tensor(array)
    optimiser.load_state_dict(document)
