"""The parts of every kind of optimiser, as plain data, for `evodesigner modules` and the HTTP service."""

import difflib
from dataclasses import asdict
from functools import cache
from typing import Any

from modular_ec import catalogue, preset
from modular_ec.multiobjective.catalogue import PARTS as MOEAD_PARTS
from modular_ec.parameters import Range
from modular_ec.parts import Part
from modular_ec.permutation.catalogue import PARTS as PERMUTATION_PARTS
from modular_ec.presets import PRESETS

WORKFLOW_TARGET = "designer"
PARTS_BY_TARGET = {"moead": MOEAD_PARTS, "permutation": PERMUTATION_PARTS}


@cache
def entries() -> list[dict[str, Any]]:
    """`target` says which optimiser a part belongs to. Only a workflow's modules have an id and a role."""
    modules = [entry | {"target": WORKFLOW_TARGET} for entry in catalogue.entries()]
    return modules + [_entry(part, target) for target, parts in PARTS_BY_TARGET.items() for part in parts]


def presets() -> list[dict[str, Any]]:
    return [
        {"name": name, "target": WORKFLOW_TARGET, "type": "preset", "workflow": preset(name).to_dict()}
        for name in PRESETS
    ]


def filtered(candidates: list[dict[str, Any]], **wanted: str | None) -> list[dict[str, Any]]:
    """Those with these values, in any letter case. A value that none has is a mistake, and is refused."""
    found = candidates
    for key, value in wanted.items():
        if value is not None:
            known = dict.fromkeys(entry[key] for entry in candidates if entry.get(key))
            if value.casefold() not in known:
                raise ValueError(f"unknown {key} {value!r:.60}; the {key}s are {', '.join(known)}")
            found = [entry for entry in found if entry.get(key) == value.casefold()]
    return found


def named(name: str, candidates: list[dict[str, Any]]) -> dict[str, Any]:
    """The exact spelling comes first, since pso is a module and PSO a preset."""
    if alike := [entry for entry in candidates if entry["name"].casefold() == name.casefold()]:
        return max(alike, key=lambda entry: entry["name"] == name)
    close = difflib.get_close_matches(name[:100], [entry["name"] for entry in candidates], n=3)
    raise ValueError(
        f"unknown module {name[:100]!r}" + (f"; did you mean {', '.join(close)}?" if close else "")
    )


def _entry(part: Part, target: str) -> dict[str, Any]:
    return {
        "name": part.name,
        "target": target,
        "id": None,
        "type": part.type,
        "role": None,
        "controllable": bool(part.parameters),
        "summary": part.description,
        "source": part.source,
        "parameters": [
            {"kind": "range" if isinstance(each, Range) else "choice", **asdict(each)}
            for each in part.parameters
        ],
        "members": [],
        "successors": [],
    }
