"""Policies as plain arrays. Playing one needs no torch, and storing one no pickle."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from designer.morl.spaces import Choice, joint_index
from designer.morl.task import Actor
from designer.policies.q_policy import Singles, action_values
from designer.training.checkpoint import Arrays
from modular_ec.compiled import Floats, Integers


class Policy(ABC):
    """A dataclass whose fields are arrays or numbers, and perhaps `parts`: other policies."""

    @abstractmethod
    def begin(self, seed: int = 0) -> Actor:
        """The actor for one episode. The seed decides the policy's own random choices, if it makes any."""


@dataclass(frozen=True, eq=False)
class Plan(Policy):
    """A fixed sequence of actions, whose last is repeated."""

    actions: Integers

    def begin(self, seed: int = 0) -> Actor:
        actions = self.actions.tolist()
        return lambda observation, accrued, step: actions[min(step, len(actions) - 1)]


@dataclass(eq=False)
class Table(Policy):
    """An action for each of these observations, and the first action for any other."""

    observations: Floats
    actions: Integers

    def __post_init__(self) -> None:
        keys = (row.tobytes() for row in self.observations)
        self._lookup = dict(zip(keys, self.actions.tolist(), strict=True))

    def begin(self, seed: int = 0) -> Actor:
        return lambda observation, accrued, step: self._lookup.get(observation.tobytes(), 0)


@dataclass(eq=False)
class Network(Policy):
    """A ReLU perceptron on the observation, the reward so far and the step, less `centre`, over `scale`.

    With `agents` above 0 it is a team's: it acts for each agent on that one's observation and one-hot number.
    If `is_sampled`, it draws its discrete action from the softmax of the outputs.
    """

    parameters: Singles
    sizes: Integers
    centre: Floats
    scale: Floats
    is_discrete: bool
    agents: int = 0
    is_sampled: bool = False

    def __post_init__(self) -> None:
        # The kernel checks no bounds.
        sizes = self.sizes.tolist()
        if len(sizes) < 2 or min(sizes) < 1 or self.parameters.shape != (parameter_count(sizes),):
            raise ValueError("a network's parameters do not fit its layers")
        if not self.centre.shape == self.scale.shape == (sizes[0],):
            raise ValueError("a network's inputs do not fit its layers")
        self._scratch = np.empty((2, max(sizes)), np.float32)

    @classmethod
    def of_layers(cls, layers: Sequence[tuple[np.ndarray, np.ndarray]], *rest: Any) -> Self:
        """From each layer's weights (inputs, outputs) and biases; `rest` are the fields from `centre` on."""
        parameters = np.concatenate([each.ravel() for layer in layers for each in layer], dtype=np.float32)
        sizes = [len(layers[0][0]), *(biases.size for _, biases in layers)]
        return cls(parameters, np.array(sizes), *rest)

    def outputs(self, *inputs: Any) -> Singles:
        """Valid until the next call."""
        signal = (np.concatenate(inputs) - self.centre) / self.scale
        return action_values(self.parameters, self.sizes, signal, self._scratch)

    def begin(self, seed: int = 0) -> Actor:
        if self.is_sampled:
            return partial(self._draw, _own_generator(seed))
        return self._act_for_team if self.agents else self._act

    def _draw(
        self, generator: np.random.Generator, observation: Floats, accrued: Floats, step: int
    ) -> Choice:
        outputs = self.outputs(observation, accrued, (step,))
        return int((outputs + generator.gumbel(size=len(outputs))).argmax())

    def _act(self, observation: Floats, accrued: Floats, step: int) -> Choice:
        outputs = self.outputs(observation, accrued, (step,))
        return int(outputs.argmax()) if self.is_discrete else outputs.copy()

    def _act_for_team(self, observation: Floats, accrued: Floats, step: int) -> Choice:
        views = zip(observation.reshape(self.agents, -1), np.eye(self.agents), strict=True)
        outputs = np.array([self.outputs(*view).copy() for view in views])
        if self.is_discrete:
            return joint_index(outputs.argmax(1), [self.sizes[-1]] * self.agents)
        return outputs.ravel()


@dataclass(frozen=True, eq=False)
class Relay(Policy):
    """The first of two parts until step `switch`, then the second."""

    parts: list[Policy]
    switch: int

    def begin(self, seed: int = 0) -> Actor:
        actors = [part.begin(seed) for part in self.parts]
        return lambda observation, accrued, step: actors[step >= self.switch](observation, accrued, step)


@dataclass(frozen=True, eq=False)
class Lottery(Policy):
    """Draws one of its parts for each episode."""

    parts: list[Policy]
    chances: Floats

    def begin(self, seed: int = 0) -> Actor:
        generator = _own_generator(seed)
        return self.parts[generator.choice(len(self.parts), p=self.chances)].begin(seed)


_KINDS: dict[str, Any] = {
    "plan": Plan,
    "table": Table,
    "network": Network,
    "relay": Relay,
    "lottery": Lottery,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def _own_generator(seed: int) -> np.random.Generator:
    """The environment's starts from the same seed, and must not draw the same numbers."""
    return np.random.default_rng([seed, 1])


def parameter_count(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def nested(groups: Mapping[str, Arrays]) -> Arrays:
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def unnested(arrays: Arrays) -> dict[str, Arrays]:
    """The inverse of `nested`. A group that is absent reads as empty."""
    groups: dict[str, Arrays] = defaultdict(dict)
    for key, array in arrays.items():
        group, _, name = key.partition("/")
        groups[group][name] = array
    return groups


def policies_to_arrays(policies: Sequence[Any]) -> Arrays:
    """Under keys such as `0/table/actions` and `1/lottery/parts/0/plan/actions`."""
    groups = {}
    for number, policy in enumerate(policies):
        group = f"{number}/{_NAMES[type(policy)]}"
        members = {field.name: getattr(policy, field.name) for field in fields(policy)}
        groups[f"{group}/parts"] = policies_to_arrays(members.pop("parts", []))
        groups[group] = {name: np.asarray(value, order="C") for name, value in members.items()}
    return nested(groups)


def policies_from_arrays(arrays: Arrays) -> list[Policy]:
    numbered = unnested(arrays)
    policies = []
    for number in range(len(numbered)):
        ((kind, members),) = unnested(numbered[str(number)]).items()
        values: dict[str, Any] = {
            name: array if array.ndim else array.item() for name, array in members.items() if "/" not in name
        }
        if parts := unnested(members)["parts"]:
            values["parts"] = policies_from_arrays(parts)
        policies.append(_KINDS[kind](**values))
    return policies
