"""Which column is the objective, and which are variables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from service.tables.history_columns import column_name, value_columns
from service.tables.numbers import is_blank, is_number, is_text
from service.tables.table import Table

CUSTOMARY_OBJECTIVE = re.compile(
    r"(y|f|fx|f\(x\)|fun|fval|obj|objective([ _]value)?|loss|cost|energy|fitness|value|result|score"
    r"|error|target|response|output)( ?[(\[].*[)\]])?"
)
# After its predecessor in the alphabet, a letter is just the next variable.
PRECEDING_LETTER = {"y": "x", "f": "e"}
BOOKKEEPING = re.compile(
    r"unnamed:.*|level_\d+|#|(.*[ _])?id|index|idx|n[or]\.?|number"
    r"|seed|timestamp|date|status|notes?|comments?"
    r"|(row|run|trial|sample|iter(ation)?|eval(uation)?|experiment)([ _]?(id|#|n[or]\.?|number|index))?"
)
NUMBER_WITH_UNIT = re.compile(r"[^\w\s]{0,2}\s?[-+]?\d[\d.,]*([eE][-+]?\d+)?\s?[^\d\s]{0,8}")
MOST_LABELS = 30


class Roles(NamedTuple):
    """Indices of columns. `labelled` are those of the variables whose cells are text."""

    objective: int
    variables: list[int]
    labelled: list[int]
    guessed: bool  # whether the variables were chosen by their looks


def choose_columns(table: Table, objective: str | None, variables: Sequence[str] | None) -> Roles:
    """Adds notes on the choice to the table."""
    target = _find(table, objective) if objective is not None else None
    chosen = [_find_variable(table, name) for name in variables] if variables is not None else None
    if values := value_columns([_key(name) for name in table.names]):
        return _history_roles(table, values, target, chosen)
    if target is None:
        target = _default_objective(table, [i for i in range(len(table.names)) if i not in (chosen or ())])
    else:
        table.notes.append(f"The objective is {table.names[target]!r}, as named.")

    others = [index for index in range(len(table.names)) if index != target and _has_content(table, index)]
    if chosen is None:
        chosen = _default_variables(table, others)
    elif unused := [table.names[index] for index in others if index not in chosen]:
        table.notes.append(f"Ignored the columns that were not named: {', '.join(map(repr, unused))}.")
    _check_choice(table, target, chosen)
    return Roles(target, chosen, [index for index in chosen if _holds_text(table, index)], variables is None)


def has_column(table: Table, name: str) -> bool:
    return _key(name) in map(_key, table.names)


def _find_variable(table: Table, name: str) -> int:
    """A history puts a prefix before a variable's name that is one of its own."""
    return _find(table, column_name(name) if has_column(table, column_name(name)) else name)


def _history_roles(table: Table, values: range, target: int | None, chosen: list[int] | None) -> Roles:
    if target is None:
        target = _only_objective(table, values)
    if chosen is None:
        chosen = [index for index in range(1, values.start) if index != target]
    _check_choice(table, target, chosen)
    unused = ", ".join(repr(name) for index, name in enumerate(table.names) if index not in (target, *chosen))
    table.notes.append(f"Read a run's history: the objective is {table.names[target]!r}. Ignored {unused}.")
    labelled = [index for index in chosen if any(map(is_text, table.columns[index]))]
    return Roles(target, chosen, labelled, guessed=False)


def _check_choice(table: Table, target: int, chosen: list[int]) -> None:
    if len({target, *chosen}) <= len(chosen):
        twice = next(index for index in chosen if [target, *chosen].count(index) > 1)
        raise ValueError(f"the column {table.names[twice]!r} is named twice. Give it one role.")
    if not chosen:
        raise ValueError(f"no column is left as a variable. The columns are {_all_names(table)}: name some.")
    for index in (target, *chosen):
        _find(table, table.names[index])


def _key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _all_names(table: Table) -> str:
    return ", ".join(repr(name) for name in table.names if name)


def _find(table: Table, name: str) -> int:
    """An exact match comes first, since T and t may both be variables."""
    exact = [index for index, candidate in enumerate(table.names) if candidate == name.strip()]
    matches = exact or [index for index, candidate in enumerate(table.names) if _key(candidate) == _key(name)]
    if not matches:
        raise ValueError(f"there is no column {name!r}. Choose from {_all_names(table)}.")
    if len(matches) > 1:
        raise ValueError(f"{len(matches)} columns are called {name!r}. Give each its own name.")
    return matches[0]


def _has_content(table: Table, index: int) -> bool:
    return bool(table.names[index]) or not all(map(is_blank, table.columns[index]))


def _is_bookkeeping(table: Table, index: int) -> bool:
    """An index that pandas writes has no name, and comes before all named columns."""
    return not any(table.names[: index + 1]) or bool(BOOKKEEPING.fullmatch(_key(table.names[index])))


def _holds_text(table: Table, index: int) -> bool:
    """Numbers with units do not count as text: dropping those would lose a variable."""
    cells = table.columns[index]
    if any(is_number(cell) or NUMBER_WITH_UNIT.fullmatch(str(cell).strip()) for cell in cells):
        return False
    return any(map(is_text, cells))


def _holds_categories(table: Table, index: int) -> bool:
    """A few labels that recur, in nearly every row: remarks are rarer, and names do not recur."""
    cells = table.whole_column(index)
    labels = [str(cell).strip() for cell in cells if not is_blank(cell)]
    return 1 < len(set(labels)) <= min(MOST_LABELS, len(labels) / 2) and 10 * len(labels) >= 9 * len(cells)


def _only_objective(table: Table, candidates: Sequence[int]) -> int:
    if len(candidates) > 1:
        names = " or ".join(repr(table.names[index]) for index in candidates)
        raise ValueError(f"the objective could be {names}. Name it (the option 'objective').")
    return candidates[0]


def _default_objective(table: Table, free: list[int]) -> int:
    keys = [_key(name) for name in table.names]
    usable = [
        index
        for index in free
        if _has_content(table, index) and not _is_bookkeeping(table, index) and not _holds_text(table, index)
    ]
    customary = [
        index
        for index in usable
        if CUSTOMARY_OBJECTIVE.fullmatch(keys[index])
        and PRECEDING_LETTER.get(keys[index]) not in keys[:index]
    ]
    if not usable:
        raise ValueError(f"no column of numbers is left as the objective among {_all_names(table)}. Name it.")
    target = _only_objective(table, customary) if customary else usable[-1]
    _require_name(table, target)
    reason = "by its customary name" if customary else "the last column of numbers"
    table.notes.append(f"The objective is {table.names[target]!r}, {reason}.")
    return target


def _default_variables(table: Table, candidates: list[int]) -> list[int]:
    variables = []
    for index in candidates:
        label = repr(table.names[index]) if table.names[index] else f"{index + 1}, which has no name"
        if _is_bookkeeping(table, index):
            table.notes.append(f"Ignored column {label}: it looks like an index or a label.")
        elif _holds_text(table, index) and not (table.names[index] and _holds_categories(table, index)):
            table.notes.append(f"Ignored column {label}: it holds text. Name the variables to keep it.")
        elif all(map(is_blank, table.columns[index])):
            table.notes.append(f"Ignored column {label}: it is empty.")
        else:
            _require_name(table, index)
            variables.append(index)
    return variables


def _require_name(table: Table, index: int) -> None:
    if not table.names[index]:
        row, cell = next((row, cell) for row, cell in enumerate(table.columns[index]) if not is_blank(cell))
        raise ValueError(
            f"{table.place(row)} has {cell!r} in column {index + 1}, which has no name. Name that column in "
            "the header, or delete it."
        )
