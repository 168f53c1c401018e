"""A command with `{name}` placeholders."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

TRIAL = "trial"
_BRACES = re.compile(r"\{\{|\}\}|\{(?P<name>[^{}]*)\}|[{}]")
_LITERAL_BRACES = "For a literal brace, write {{ or }}."
_SMALLEST_WITHOUT_EXPONENT = 1e-20


class Template:
    def __init__(self, arguments: Sequence[str], names: Sequence[str]) -> None:
        self._arguments = arguments
        used = set()
        for argument in arguments:
            for match in _BRACES.finditer(argument):
                if match[0] in ("{", "}"):
                    raise ValueError(f"the argument {argument!r:.100} has a lone brace. {_LITERAL_BRACES}")
                if match["name"] not in (None, TRIAL, *names):
                    raise ValueError(
                        f"the placeholder {match[0]:.100} is not a variable; the space has "
                        f"{', '.join(names):.300}. {_LITERAL_BRACES}"
                    )
                used.add(match["name"])
        if unused := [f"{{{name}}}" for name in names if name not in used]:
            raise ValueError(
                f"the command never uses {', '.join(unused):.300}. Add each, or drop it from the space."
            )
        if not _BRACES.search(program := arguments[0]) and shutil.which(program) is None:
            raise ValueError(
                f"the program {program!r} is not found, or is not executable. "
                "One in this folder needs ./ before its name."
            )

    def fill(self, trial: int, point: Mapping[str, Any]) -> list[str]:
        values = {TRIAL: trial, **point}

        def replace(match: re.Match[str]) -> str:
            return match[0][0] if match["name"] is None else as_text(values[match["name"]])

        return [_BRACES.sub(replace, argument) for argument in self._arguments]


def as_text(value: Any) -> str:
    """Floats keep every digit. Parsers such as argparse take -1e-05 for an option, but not -0.00001."""
    if isinstance(value, float) and _SMALLEST_WITHOUT_EXPONENT < abs(value) < 1:
        return np.format_float_positional(value)
    if isinstance(value, list):
        return ",".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value)
