"""Agent-1: writes a workflow token by token, under the grammar's mask."""

import numpy as np
from numpy.typing import NDArray

from designer.policies.model import Model
from designer.policies.vocabulary import UNKNOWN
from modular_ec import Workflow, catalogue
from modular_ec.grammar import Position

_MOST_MICROSECONDS = 300
"""Of modelled CPU time per evaluation. No module needs more at the sizes that the agents are trained on."""


def compose(
    model: Model,
    context: NDArray[np.float32],
    generator: np.random.Generator | None = None,
    dimension: int = 1,
) -> Workflow:
    """The likeliest module at each step; or, with a generator, a draw from the policy.

    Modules that would be too slow at this `dimension` are masked as well, unless all legal ones are.
    """
    vocabulary, position, tokens = model.vocabulary, Position(), [UNKNOWN]
    is_quick = vocabulary.microseconds(dimension) <= _MOST_MICROSECONDS
    while not position.is_complete:
        mask = vocabulary.mask(position.allowed())
        legal = np.flatnonzero(mask & is_quick if (mask & is_quick).any() else mask)
        token = legal[0]
        if len(legal) > 1:
            inputs = {"context": context[None, :], "tokens": np.array([tokens])}
            logits = model.agent1.run(None, inputs)[0][0, -1, legal]
            token = legal[pick(logits, generator)]
        tokens.append(token)
        position = position.after(catalogue.lookup(vocabulary.names[token]))
    return Workflow(vocabulary.names[token] for token in tokens[1:])


def pick(logits: NDArray[np.floating], generator: np.random.Generator | None) -> int:
    """The arg-max; with a generator, a draw from the softmax (the Gumbel-max trick)."""
    return int((logits if generator is None else logits + generator.gumbel(size=len(logits))).argmax())
