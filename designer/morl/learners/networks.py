"""What the torch learners share: seeded perceptrons, their export as a policy, and their checkpoints."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from designer.morl.policies import nested, unnested
from designer.training.checkpoint import Arrays
from designer.training.descent import load_moments, load_weights, moments_of, weights_of
from designer.training.q.networks import Perceptrons
from modular_ec.compiled import Floats

HIDDEN = (64, 64)
# Where the past is cut off and not seen, values would grow without bound under a discount of 1.
LARGEST_DISCOUNT = 0.995

Layers = list[tuple[np.ndarray, np.ndarray]]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def layers_of(network: Perceptrons, number: int = 0) -> Layers:
    return [
        (weights[number].numpy(force=True), biases[number, 0].numpy(force=True))
        for weights, biases in zip(network.weights, network.biases, strict=True)
    ]


def with_last_inputs(layers: Layers, inputs: Floats) -> Layers:
    """The layers of a network whose last inputs are held at these values."""
    (weights, biases), *rest = layers
    free = len(weights) - len(inputs)
    return [(weights[:free], biases + inputs @ weights[free:]), *rest]


def training_state(network: nn.Module, optimiser: torch.optim.Optimizer) -> Arrays:
    return nested({"weights": weights_of(network), "moments": moments_of(optimiser)})


def load_training_state(network: nn.Module, optimiser: torch.optim.Optimizer, arrays: Arrays) -> None:
    groups = unnested(arrays)
    load_weights(network, groups["weights"])
    load_moments(optimiser, groups["moments"])
