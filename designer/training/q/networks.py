"""Networks that evaluate several perceptrons in one matrix product, and QMIX's mixer."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

_MIXER_WIDTH = 32
_HYPERNETWORK_WIDTH = 64


class Perceptrons(nn.Module):
    """`count` separate ReLU perceptrons: (B, inputs) or (count, B, inputs) → (count, B, outputs)."""

    def __init__(self, count: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            torch.empty(count, a, b).uniform_(-(a**-0.5), a**-0.5) for a, b in pairwise(sizes)
        )
        self.biases = nn.ParameterList(torch.zeros(count, 1, size) for size in sizes[1:])
        # Reading a ParameterList costs more than a small layer does.
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, signal: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(self._layers):
            signal = signal.relu() if depth else signal.expand(len(weight), -1, -1)
            signal = torch.baddbmm(bias, signal, weight)
        return signal


class Mixer(nn.Module):
    """The team's value, rising with each agent's (Rashid et al. 2018): (B, inputs), (B, agents) → (B, 1)."""

    def __init__(self, inputs: int, agents: int) -> None:
        super().__init__()
        self.first_weights = Perceptrons(1, (inputs, _HYPERNETWORK_WIDTH, agents * _MIXER_WIDTH))
        self.first_biases = nn.Linear(inputs, _MIXER_WIDTH)
        self.second_weights = Perceptrons(1, (inputs, _HYPERNETWORK_WIDTH, _MIXER_WIDTH))
        self.state_value = Perceptrons(1, (inputs, _MIXER_WIDTH, 1))

    def forward(self, states: Tensor, values: Tensor) -> Tensor:
        first = self.first_weights(states).abs().view(len(states), -1, _MIXER_WIDTH)
        hidden = nn.functional.elu((values[:, :, None] * first).sum(1) + self.first_biases(states))
        return (hidden * self.second_weights(states)[0].abs()).sum(1, True) + self.state_value(states)[0]
