"""What the four agents may choose at each generation. Actions are indices, in the order of `AGENTS`."""

from typing import NamedTuple

from modular_ec.multiobjective.variation import OPERATORS

AGENTS = ("weights", "neighbourhood", "operator", "scale")
WEIGHTS, NEIGHBOURHOOD, OPERATOR, SCALE = range(len(AGENTS))
KEEP, ADAPT = range(2)


class Menu(NamedTuple):
    """Each agent's options. `resting` holds the action of an agent that is frozen."""

    weights: tuple[str, ...]
    neighbourhood: tuple[int, ...]
    operator: tuple[str, ...]
    scale: tuple[float, ...]
    resting: tuple[int, int, int, int]

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(len(getattr(self, agent)) for agent in AGENTS)


PUBLISHED = Menu(("keep", "adapt"), (15, 20, 25, 30), OPERATORS[:4], (0.4, 0.5, 0.6, 0.7), (KEEP, 1, 1, 1))
DEFAULT = Menu(
    ("keep", "adapt"), (8, 20, 50, 210), (*OPERATORS, "mixture"), (0.3, 0.5, 0.7, 0.9), (KEEP, 1, 7, 1)
)
# The best fixed policy for the default algorithm, on the training problems.
STEADY = (ADAPT, *DEFAULT.resting[1:])
