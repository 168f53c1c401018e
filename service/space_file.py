"""A search space from a TOML or JSON file, with one entry a variable."""

import json
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from designer.domain import Domain
from designer.variables import Categorical, Integer, Real, Variable
from modular_ec.workflow import check_version
from service.json_text import without_repeated_keys

FORMAT_VERSION = 1
# No variable's name starts with this mark, so the file's own keys cannot clash with one.
RESERVED_MARK = "$"
VERSION_KEY = f"{RESERVED_MARK}version"
KEYS_BY_TYPE = {
    "real": ("type", "low", "high", "log"),
    "integer": ("type", "low", "high"),
    "categorical": ("type", "choices"),
}


def read_space(path: str | PathLike[str]) -> dict[str, Variable]:
    """The variables in the file's order. A fixed value becomes a `Categorical` with that one choice."""
    path = Path(path)
    try:
        space = space_in(_document_in(path))
        Domain(space)
    except RecursionError as error:
        raise ValueError(f"{path.name}: the file is nested too deeply to be a search space.") from error
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error
    return space


def space_document(space: Mapping[str, Variable]) -> dict[str, Any]:
    """What `read_space` reads back as this space, once it is written as JSON."""
    entries = {name: {"type": type(each).__name__.lower(), **asdict(each)} for name, each in space.items()}
    return {VERSION_KEY: FORMAT_VERSION, **entries}


def _document_in(path: Path) -> object:
    suffix = path.suffix.lower()
    if suffix not in (".toml", ".json"):
        raise ValueError(f"the type {path.suffix!r} is not read. Write the space as .toml or .json.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if suffix == ".toml":
            return tomllib.loads(text)
        return json.loads(text, object_pairs_hook=without_repeated_keys)
    except UnicodeDecodeError as error:
        raise ValueError("the text is not UTF-8. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, json.JSONDecodeError) as error:
        raise ValueError(f"this is not valid {suffix[1:].upper()}: {error}.") from error


def space_in(document: object) -> dict[str, Variable]:
    """The variables that a space file's content, or the same object in a request, describes."""
    if not isinstance(document, dict) or not document.keys() - {VERSION_KEY}:
        raise ValueError("there are no variables. Give each by name, such as  x = [0, 1].")
    check_version({"version": document.get(VERSION_KEY, FORMAT_VERSION)}, "space", FORMAT_VERSION)
    space = {}
    for name, entry in document.items():
        if name == VERSION_KEY:
            continue
        if not name.strip() or name.startswith(RESERVED_MARK):
            raise ValueError(f"{name!r} cannot name a variable: it is empty or starts with {RESERVED_MARK}.")
        try:
            space[name] = _variable(entry)
        except ValueError as error:
            raise ValueError(f"variable {name!r}: {error}") from error
    return space


def _variable(entry: object) -> Variable:
    if isinstance(entry, dict):
        return _described_variable(entry)
    if not isinstance(entry, list):
        return Categorical([_choice(entry)])
    if len(entry) != 2 or not all(map(_is_finite_number, entry)):
        raise ValueError(
            f"{entry!r:.60} is not [low, high] with two finite numbers. For a list of choices, write "
            "{ choices = [...] }."
        )
    return Real(*entry)


def _described_variable(entry: dict[str, Any]) -> Variable:
    kind = entry.get("type", "categorical" if "choices" in entry else "real")
    if not isinstance(kind, str) or kind not in KEYS_BY_TYPE:
        raise ValueError(f"the type {kind!r:.60} is unknown. Use one of {', '.join(KEYS_BY_TYPE)}.")
    for key in entry:
        if key not in KEYS_BY_TYPE[kind]:
            raise ValueError(
                f"the key {key!r} is unknown: the type {kind} takes {', '.join(KEYS_BY_TYPE[kind])}. "
                "(In TOML, variables written on one line go above the first [table].)"
            )
    if kind == "categorical":
        if not isinstance(entry.get("choices"), list):
            raise ValueError('"choices" must be a list, such as ["a", "b"].')
        return Categorical(map(_choice, entry["choices"]))
    for key in ("low", "high"):
        if not _is_finite_number(entry.get(key)):
            found = f"is {entry[key]!r:.60}" if key in entry else "is missing"
            raise ValueError(f'"{key}" must be a finite number, but {found}.')
    if kind == "integer":
        return Integer(entry["low"], entry["high"])
    if not isinstance(log := entry.get("log", False), bool):
        raise ValueError(f'"log" must be true or false, but is {log!r:.60}.')
    return Real(entry["low"], entry["high"], log)


def _choice(value: object) -> object:
    if not isinstance(value, str | bool) and not _is_finite_number(value):
        raise ValueError(f"{value!r:.60} is not a string, a finite number, true or false.")
    return value


def _is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max
