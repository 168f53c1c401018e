"""Gymnasium's spaces as the learners see them: an observation is a vector, an action an index or a vector."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from modular_ec.compiled import Floats

Choice = Any
"""The index of a discrete action, or a vector of unbounded numbers that stands for a continuous one."""

_MOST_ONE_HOT = 64
_LARGEST_EXPONENT = 20.0


def observation_reader(space: spaces.Space) -> Callable[[Any], Floats]:
    if parts := _parts(space):
        readers = [(key, observation_reader(part)) for key, part in parts.items()]
        return lambda observation: np.concatenate([read(observation[key]) for key, read in readers])
    if isinstance(space, spaces.Discrete) and space.n <= _MOST_ONE_HOT:
        one_hot, start = np.eye(int(space.n)), int(space.start)
        return lambda observation: one_hot[int(observation) - start]
    if isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return lambda observation: np.array(observation, float).ravel()
    raise ValueError(f"observations must be numbers, or tuples or dicts of them, not {space!r:.200}")


def is_integral(space: spaces.Space) -> bool:
    if parts := _parts(space):
        return all(map(is_integral, parts.values()))
    return np.dtype(space.dtype).kind in "iub"


def _parts(space: spaces.Space) -> dict[Any, spaces.Space]:
    if isinstance(space, spaces.Tuple):
        return dict(enumerate(space.spaces))
    return dict(space.spaces) if isinstance(space, spaces.Dict) else {}


def joint_index(digits: Iterable[int], sizes: Iterable[int]) -> int:
    """The index of several simultaneous choices. A large team's exceeds 64 bits, hence no numpy."""
    index = 0
    for digit, size in zip(digits, sizes, strict=True):
        index = index * int(size) + int(digit)
    return index


class DiscreteActions:
    """`width` is how many actions there are: for several simultaneous choices, how many combinations."""

    is_discrete = True

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary) -> None:
        self._space = space
        sizes = space.n if isinstance(space, spaces.Discrete) else getattr(space, "nvec", 2)
        self.sizes: list[int] = np.broadcast_to(sizes, space.shape or ()).ravel().tolist()
        self.width = math.prod(self.sizes)
        self._start: Any = getattr(space, "start", 0)

    def decode(self, choice: Choice) -> Any:
        if not self._space.shape:
            return int(choice + self._start)
        digits = []
        for size in reversed(self.sizes):
            choice, digit = divmod(choice, size)
            digits.append(digit)
        return (np.reshape(digits[::-1], self._space.shape) + self._start).astype(self._space.dtype)

    def draw(self, generator: np.random.Generator) -> Choice:
        return joint_index((int(generator.integers(size)) for size in self.sizes), self.sizes)


class ContinuousActions:
    """−1 … 1 spans a bounded axis. An open one grows exponentially, since its scale is unknown."""

    is_discrete = False

    def __init__(self, space: spaces.Box) -> None:
        self._space, self.width = space, space.low.size
        self._low, self._high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        has_low, has_high = np.isfinite(self._low), np.isfinite(self._high)
        self._is_bounded = has_low & has_high
        self._has_open_axis = not self._is_bounded.all()
        low, high = np.where(has_low, self._low, 0.0), np.where(has_high, self._high, 0.0)
        self._origin = (low + high) / (1 + self._is_bounded)
        self._radius = (high - low) / 2 * self._is_bounded
        self._is_open_above, self._is_open_below = ~has_high, ~has_low

    def decode(self, choice: Choice) -> Any:
        action = self._origin + self._radius * choice
        if self._has_open_axis:
            growth = np.exp(np.minimum(np.maximum(choice, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))
            action += growth * self._is_open_above - self._is_open_below / growth
        action = np.minimum(np.maximum(action, self._low), self._high)
        return action.astype(self._space.dtype).reshape(self._space.shape)

    def draw(self, generator: np.random.Generator) -> Choice:
        return generator.uniform(-1.0, 1.0, self.width) * np.where(self._is_bounded, 1.0, 5.0)


def actions_of(space: spaces.Space) -> DiscreteActions | ContinuousActions:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return DiscreteActions(space)
    if isinstance(space, spaces.Box) and not is_integral(space):
        return ContinuousActions(space)
    raise ValueError(
        f"the action space {space!r:.200} is not supported: "
        "use Discrete, MultiDiscrete, MultiBinary or a Box of floats"
    )
