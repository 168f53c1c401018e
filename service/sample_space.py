"""The search space that a table's samples belong to, when no space file gives it."""

import math
from collections.abc import Sequence

import numpy as np

from designer.variables import Categorical, Integer, Real, Variable
from service.tables import Samples
from service.tables.table import listed

LARGEST_WHOLE_NUMBER = 2**53


def space_of(
    samples: Samples, bounds: Sequence[str], option_mark: str = "--"
) -> tuple[dict[str, Variable], list[str]]:
    """The space and notes on it. Each of `bounds` is LOW:HIGH for all, or NAME=LOW:HIGH for one.

    `option_mark` precedes the name of an option in a message.
    """
    try:
        given = _given_bounds(samples, bounds)
    except ValueError as error:
        raise ValueError(f"{option_mark}bounds {error}") from None
    advice = f"Set them with {option_mark}bounds or {option_mark}space."
    space: dict[str, Variable] = {}
    spanned, whole = [], []
    for name, column in zip(samples.names, samples.x.T, strict=True):
        if name in samples.choices:
            space[name] = Categorical(samples.choices[name])
        elif variable := given.get(name) or given.get(None):
            space[name] = variable
        else:
            low, high = column.min().item(), column.max().item()
            spanned.append(name)
            if low < high and max(-low, high) <= LARGEST_WHOLE_NUMBER and (column == np.floor(column)).all():
                whole.append(name)
            space[name] = Integer(int(low), int(high)) if name in whole else Real(low, high)
    findings = {
        "The bounds are the samples' range for {}. " + advice: spanned,
        "Taken as integers, since every value is whole: {}.": whole,
        "Taken as fixed, since the value never changes: {}.": [
            name for name in spanned if isinstance(each := space[name], Real) and each.low == each.high
        ],
    }
    return space, [
        note.format(listed("variable", [repr(name) for name in names]))
        for note, names in findings.items()
        if names
    ]


def _given_bounds(samples: Samples, bounds: Sequence[str]) -> dict[str | None, Real]:
    """By variable; under None, those for all others."""
    numeric = [name for name in samples.names if name not in samples.choices]
    given: dict[str | None, Real] = {}
    for text in bounds:
        name, equals, span = text.rpartition("=")
        key = _matching_name(name.strip(), numeric) if equals else None
        if key in given:
            raise ValueError(f"is given twice for {key or 'all variables'}. Use NAME=LOW:HIGH for each.")
        given[key] = _span(span, text)
    return given


def _matching_name(name: str, names: list[str]) -> str:
    matches = [name] if name in names else [each for each in names if each.casefold() == name.casefold()]
    if len(matches) != 1:
        raise ValueError(f"names {name!r}, but the numeric variables are {', '.join(names):.300}.")
    return matches[0]


def _span(span: str, text: str) -> Real:
    try:
        low, high = map(float, span.split(":"))
    except ValueError:
        raise ValueError(f"{text!r} is not LOW:HIGH or NAME=LOW:HIGH, such as -5:5.") from None
    if not (math.isfinite(high - low) and low <= high):
        raise ValueError(f"{text!r} must be finite, with LOW no higher than HIGH.")
    return Real(low, high)
