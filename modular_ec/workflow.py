"""A legal sequence of modules, and its JSON form."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Self

from modular_ec import catalogue, grammar
from modular_ec.module import Module, Role
from modular_ec.module_types import Initialisation, Niching

FORMAT_VERSION = 1

Item = str | Module | type[Module] | Mapping[str, Any]


def first_of(modules: Iterable[Module], kind: type) -> Any:
    return next((module for module in modules if isinstance(module, kind)), None)


class Workflow:
    """Built from names in one string, or from a sequence of names, module classes and module instances."""

    def __init__(self, items: str | Iterable[Item]) -> None:
        # One more than the longest legal workflow is enough for the validator to refuse it.
        items = islice(items.split() if isinstance(items, str) else items, grammar.LONGEST_WORKFLOW + 1)
        self.modules = tuple(_module(item) for item in items)
        grammar.validate(self.modules)
        self.initialisation: Initialisation = first_of(self.modules, Initialisation)
        self.niching: Niching | None = first_of(self.modules, Niching)
        ends = [index for index, module in enumerate(self.modules) if module.role is Role.END]
        starts = [2 if self.niching else 1] + [end + 1 for end in ends[:-1]]
        self.branches = [self.modules[start:end] for start, end in zip(starts, ends, strict=True)]

    @property
    def names(self) -> list[str]:
        return [module.name for module in self.modules]

    def to_dict(self) -> dict[str, Any]:
        items = [
            {"name": each.name, "parameters": each.pinned} if each.pinned else each.name
            for each in self.modules
        ]
        return {"version": FORMAT_VERSION, "modules": items}

    @classmethod
    def from_dict(cls, document: object) -> Self:
        if not isinstance(document, Mapping) or not isinstance(document.get("modules"), list):
            raise ValueError('a workflow is an object with "version" and a list of "modules"')
        check_version(document, "workflow", FORMAT_VERSION)
        return cls(document["modules"])

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return cls.from_dict(json.loads(text))

    def tree(self) -> str:
        """The workflow drawn as text: one line for each branch under the common start."""
        lines = [" → ".join(repr(module) for module in self.modules[: 2 if self.niching else 1])]
        for number, branch in enumerate(self.branches, 1):
            joint = "└──" if number == len(self.branches) else "├──"
            lines.append(f"{joint} {' → '.join(repr(module) for module in branch)}")
        return "\n".join(lines)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Workflow) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, so that results can pass between processes: generated classes cannot be imported."""
        return Workflow.from_dict, (self.to_dict(),)

    def __hash__(self) -> int:
        return hash(tuple(self.names))

    def __repr__(self) -> str:
        return f"Workflow({' '.join(map(repr, self.modules))})"


def check_version(document: Mapping[str, Any], what: str, newest: int) -> None:
    """Refuse a stored document that this release cannot read."""
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f'this {what} has no valid "version" (found {version!r})')
    if version > newest:
        raise ValueError(f"this {what} has version {version}; this release reads up to {newest}: upgrade it")


def _module(item: Item) -> Module:
    """Always a new instance: a run tells the modules of a workflow apart by identity."""
    if isinstance(item, str):
        return catalogue.lookup(item)()
    if isinstance(item, Module):
        return type(item)(**item.pinned)
    if isinstance(item, type) and issubclass(item, Module):
        return item()
    if (
        isinstance(item, Mapping)
        and isinstance(item.get("name"), str)
        and set(item) <= {"name", "parameters"}
    ):
        parameters = item.get("parameters", {})
        if isinstance(parameters, Mapping):
            return catalogue.lookup(item["name"])(**parameters)
    raise ValueError(f'a module is a name or an object with "name" and "parameters", not {item!r:.100}')
