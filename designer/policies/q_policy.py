"""A trained Q-network for each agent of a team, as plain arrays that kernels can use."""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from designer.policies.card import CARD, WEIGHTS, read_card, read_files, write_card
from modular_ec.compiled import Flags, Floats, Integers, summing_kernel

Singles = NDArray[np.float32]


class QPolicy:
    """ReLU perceptrons that all read the same `inputs`. Agent k chooses among `actions[k]` actions.

    `weights` has `weights.N` (agents, inputs, outputs) and `biases.N` (agents, 1, outputs) for each layer N.
    Every agent's last layer is as wide as the most actions. `parameters` and `sizes` are for `action_values`.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        actions: Sequence[int],
        weights: Mapping[str, Singles],
        card: Mapping[str, Any] | None = None,
    ) -> None:
        self.inputs, self.actions, self.weights = tuple(inputs), tuple(actions), dict(weights)
        self.card = dict(card or {})
        layers = [(weights[f"weights.{n}"], weights[f"biases.{n}"]) for n in range(len(weights) // 2)]
        sizes = [len(inputs), *(bias.shape[-1] for _, bias in layers[:-1]), max(actions)]
        shapes = [((len(actions), a, b), (len(actions), 1, b)) for a, b in pairwise(sizes)]
        if shapes != [(weight.shape, bias.shape) for weight, bias in layers]:
            raise ValueError("the model's weights do not fit its inputs and actions")
        self.sizes = np.array(sizes)
        self.parameters = np.concatenate(
            [each.reshape(len(actions), -1) for layer in layers for each in layer], axis=1, dtype=np.float32
        )
        self._is_action = np.arange(max(actions)) < np.array(actions)[:, None]

    def scratch(self) -> Singles:
        """Working memory for `action_values`."""
        return np.empty((2, self.sizes.max()), np.float32)

    def values(self, state: Floats) -> Singles:
        """(agents, most actions), with −inf beyond an agent's own actions."""
        if len(state) != len(self.inputs):
            raise ValueError(f"the policy reads {len(self.inputs)} inputs, not {len(state)}")
        values = _team_values(self.parameters, self.sizes, np.asarray(state, float), self.scratch())
        return np.where(self._is_action, values, -np.inf)

    def act(
        self,
        state: Floats,
        legal: Flags | None = None,
        epsilon: float = 0.0,
        generator: np.random.Generator | None = None,
    ) -> Integers:
        """Each agent's best legal action or, with probability `epsilon`, any legal one."""
        values = self.values(state)
        legal = self._is_action if legal is None else legal & self._is_action
        if generator is not None:
            is_random = generator.random((len(values), 1)) < epsilon
            values = np.where(is_random, generator.random(values.shape), values)
        return np.where(legal, values, -np.inf).argmax(1)

    def files(self, target: str, **facts: Any) -> dict[str, bytes]:
        card = write_card(target, inputs=self.inputs, actions=self.actions, **facts)
        return {WEIGHTS: safetensors.numpy.save(self.weights), CARD: card}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], target: str) -> Self:
        card = read_card(files, target)
        try:
            return cls(card["inputs"], card["actions"], safetensors.numpy.load(files[WEIGHTS]), card)
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ValueError(f"this model is damaged: {error!r}") from None

    @classmethod
    def load(cls, folder: str | os.PathLike[str], target: str) -> Self:
        return cls.from_files(read_files(folder, target, [WEIGHTS]), target)

    def check_fits(self, inputs: Sequence[str], actions: Sequence[int]) -> None:
        """Call before a kernel gets `parameters`, since kernels check no bounds."""
        if (self.inputs, self.actions) != (tuple(inputs), tuple(actions)):
            raise ValueError("this model was trained on other inputs or actions than are in use here")


@summing_kernel
def action_values(parameters: Singles, sizes: Integers, state: Floats, scratch: Singles) -> Singles:
    """One agent's values, as a view of `scratch`. `parameters` is its row of `QPolicy.parameters`."""
    for i in range(sizes[0]):
        scratch[0, i] = state[i]
    start = 0
    for layer in range(len(sizes) - 1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        before, after = scratch[layer % 2], scratch[1 - layer % 2]
        biases = parameters[start + inputs * outputs :]
        for j in range(outputs):
            after[j] = biases[j]
        for i in range(inputs):
            signal = before[i]
            if signal > 0 or layer == 0:
                row = parameters[start + i * outputs :]
                for j in range(outputs):
                    after[j] += signal * row[j]
        start += (inputs + 1) * outputs
    return scratch[(len(sizes) - 1) % 2, : sizes[-1]]


@summing_kernel
def _team_values(parameters: Singles, sizes: Integers, state: Floats, scratch: Singles) -> Singles:
    values = np.empty((len(parameters), sizes[-1]), np.float32)
    for agent in range(len(parameters)):
        own = action_values(parameters[agent], sizes, state, scratch)
        for action in range(len(own)):
            values[agent, action] = own[action]
    return values
