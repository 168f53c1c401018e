"""Every module by name, with its id and what may follow it."""

import difflib
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import modular_ec.modules  # noqa: F401  (defining the built-in modules registers them)
from modular_ec.grammar import Position
from modular_ec.module import REGISTER, Module, Role
from modular_ec.parameters import Range

_TYPE_BITS, _VARIANT_BITS = 6, 9


def modules() -> list[type[Module]]:
    return list(REGISTER.values())


def lookup(name: str) -> type[Module]:
    if name not in REGISTER:
        close = difflib.get_close_matches(name[:100], REGISTER, n=3)
        raise ValueError(
            f"unknown module {name[:100]!r}" + (f"; did you mean {', '.join(close)}?" if close else "")
        )
    return REGISTER[name]


def ids() -> dict[str, int]:
    """16 bits each, from the top: controllable (1), type (6), variant within the type, counted from 1 (9)."""
    variants: dict[int, int] = defaultdict(int)
    numbered = {}
    for module in modules():
        prefix = module.controllable << _TYPE_BITS | module.type_number
        variants[prefix] += 1
        numbered[module.name] = prefix << _VARIANT_BITS | variants[prefix]
    return numbered


def legal_next(position: Position) -> list[type[Module]]:
    allowed = position.allowed()
    return [module for module in modules() if module.role in allowed]


def successor_roles() -> dict[Role, set[Role]]:
    """For each role, the roles that follow it in at least one legal workflow."""
    successors: dict[Role, set[Role]] = defaultdict(set)
    seen: set[Position] = set()
    frontier = [Position()]
    while frontier:
        position = frontier.pop()
        for following in {position.after(module) for module in legal_next(position)} - seen:
            seen.add(following)
            frontier.append(following)
            assert following.previous is not None
            successors[following.previous] |= following.allowed()
    return successors


def entries() -> list[dict[str, Any]]:
    """The catalogue as plain data."""
    numbered, successors = ids(), successor_roles()
    return [
        {
            "name": module.name,
            "id": numbered[module.name],
            "type": module.type_name,
            "role": module.role.value,
            "controllable": module.controllable,
            "summary": (module.__doc__ or "").strip().partition("\n")[0],
            "source": module.source,
            "parameters": [
                {"kind": "range" if isinstance(parameter, Range) else "choice", **asdict(parameter)}
                for parameter in module.parameters
            ],
            "members": [member.name for member in module.members],
            "successors": [other.name for other in modules() if other.role in successors[module.role]],
        }
        for module in modules()
    ]
