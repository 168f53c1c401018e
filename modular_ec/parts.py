"""How the algorithms that are no workflow describe their parts to the catalogue."""

from typing import NamedTuple

from modular_ec.parameters import Parameter


class Part(NamedTuple):
    """`name` is unique in the whole catalogue. `type` groups the parts that can replace one another."""

    name: str
    type: str
    description: str
    source: str = ""
    parameters: tuple[Parameter, ...] = ()
