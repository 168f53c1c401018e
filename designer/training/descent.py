"""The gradient step that all learners take."""

import torch
from torch import Tensor

_LARGEST_GRADIENT = 1.0


def descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    torch.nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT, error_if_nonfinite=True)
    optimiser.step()
