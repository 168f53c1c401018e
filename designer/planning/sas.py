"""The reader of SAS files, version 3."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from designer.planning.limits import Limits
from designer.planning.task import Operator, Task

FORMAT_VERSION = 3
LARGEST_COST = 2**31 - 1
_ANY_VALUE = -1
_NOT_DERIVED = -1
_PREDICATE = re.compile(r"Atom ([^\s(]+)")
_AXIOMS = (
    "axioms are not supported. In PDDL they come from derived predicates, from forall in a condition, "
    "and from a goal that is more than a conjunction"
)


class UnsupportedTaskError(ValueError):
    """A sound task with axioms or conditional effects."""


def read_sas(path: str | os.PathLike[str], limits: Limits | None = None) -> Task:
    with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        return parse_sas(file, str(path), limits)


def parse_sas(lines: Iterable[str], source: str, limits: Limits | None = None) -> Task:
    """`source` names the text in messages."""
    return _Reader((limits or Limits()).watch(lines), source).task()


class _Reader:
    def __init__(self, lines: Iterator[str], source: str) -> None:
        self._lines, self._source, self._line_number = lines, source, 0
        self._sizes: list[int] = []
        self._first_fact = [0]
        self._predicates: set[str] = set()

    def task(self) -> Task:
        if self._line("begin_version") != "begin_version":
            raise ValueError(
                f"{self._source} is no SAS file, since it does not start with begin_version. "
                "For PDDL, give the domain file and then the problem file"
            )
        if (version := self._count("the version")) != FORMAT_VERSION:
            raise self._fault(f"this is version {version} of the format, and only {FORMAT_VERSION} is read")
        self._expect("end_version", "begin_metric")
        has_costs = self._count("the metric") != 0
        self._expect("end_metric")
        for _ in range(self._count("the number of variables")):
            self._variable()
        for _ in range(self._count("the number of mutex groups")):
            self._expect("begin_mutex_group")
            self._pairs("a mutex group")
            self._expect("end_mutex_group")
        self._expect("begin_state")
        initial = tuple(self._fact(v, self._count("an initial value")) for v in range(len(self._sizes)))
        self._expect("end_state", "begin_goal")
        goals = self._facts(self._pairs("the goal"), "the goal")
        self._expect("end_goal")
        operators = tuple(self._operator(has_costs) for _ in range(self._count("the number of operators")))
        if self._count("the number of axioms"):
            raise UnsupportedTaskError(f"{self._source}: {_AXIOMS}")
        return Task(tuple(self._sizes), initial, goals, operators, frozenset(self._predicates))

    def _variable(self) -> None:
        self._expect("begin_variable")
        self._line("a variable's name")
        if self._numbers("an axiom layer", 1) != [_NOT_DERIVED]:
            raise UnsupportedTaskError(f"{self._source}: {_AXIOMS}")
        size = self._count("a variable's number of values")
        for _ in range(size):
            self._predicates.update(_PREDICATE.findall(self._line("a value's name")))
        self._expect("end_variable")
        self._sizes.append(size)
        self._first_fact.append(self._first_fact[-1] + size)

    def _operator(self, has_costs: bool) -> Operator:
        self._expect("begin_operator")
        name = self._line("an operator's name")
        conditions, effects = self._pairs("an operator's conditions"), []
        for _ in range(self._count("an operator's number of effects")):
            numbers = self._numbers("an effect")
            if numbers[0] > 0 and len(numbers) == 4 + 2 * numbers[0]:
                raise UnsupportedTaskError(
                    f"{self._source}: conditional effects are not supported, and ({name}) has one"
                )
            if numbers[0] or len(numbers) != 4:
                raise self._fault("expected an effect: 0, a variable, its old value and its new value")
            _, variable, old, new = numbers
            effects.append((variable, self._fact(variable, new)))
            if old != _ANY_VALUE:
                conditions.append((variable, self._fact(variable, old)))
        cost = self._count("an operator's cost")
        if cost > LARGEST_COST:
            raise self._fault(f"({name}) costs {cost}, and the limit is {LARGEST_COST}")
        self._expect("end_operator")
        facts = self._facts(conditions, name), self._facts(effects, name)
        return Operator(name, *facts, cost if has_costs else 1)

    def _pairs(self, what: str) -> list[tuple[int, int]]:
        """Each variable with its fact."""
        pairs = []
        for _ in range(self._count(f"the size of {what}")):
            variable, value = self._numbers("a variable and a value", 2)
            pairs.append((variable, self._fact(variable, value)))
        return pairs

    def _facts(self, pairs: list[tuple[int, int]], owner: str) -> tuple[int, ...]:
        facts = dict(pairs)
        if len(facts) < len(set(pairs)):
            raise self._fault(f"{owner} names two values of one variable")
        return tuple(sorted(facts.values()))

    def _fact(self, variable: int, value: int) -> int:
        if not 0 <= variable < len(self._sizes):
            raise self._fault(f"there is no variable {variable}")
        if not 0 <= value < self._sizes[variable]:
            raise self._fault(f"variable {variable} has no value {value}")
        return self._first_fact[variable] + value

    def _count(self, what: str) -> int:
        (count,) = self._numbers(what, 1)
        if count < 0:
            raise self._fault(f"{what} must not be negative")
        return count

    def _numbers(self, what: str, count: int | None = None) -> list[int]:
        line = self._line(what)
        try:
            numbers = list(map(int, line.split()))
        except ValueError:
            numbers = []
        if not numbers or count not in (None, len(numbers)):
            raise self._fault(f"expected {what}, found {line[:60]!r}")
        return numbers

    def _expect(self, *words: str) -> None:
        for word in words:
            if (line := self._line(word)) != word:
                raise self._fault(f"expected {word}, found {line[:60]!r}")

    def _line(self, what: str) -> str:
        for line in self._lines:
            self._line_number += 1
            if text := line.strip():
                return text
        raise ValueError(
            f"{self._source} is truncated: it ends after line {self._line_number}, before {what}"
        )

    def _fault(self, message: str) -> ValueError:
        return ValueError(f"{self._source}, line {self._line_number}: {message}")
