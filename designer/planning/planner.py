"""From files to a plan."""

import os
import time
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from designer.planning.heuristics import prepare
from designer.planning.limits import Limits, OutOfTimeError
from designer.planning.pddl import read_pddl
from designer.planning.policies import PolicyChoice, default_policy, resolve_policy
from designer.planning.sas import read_sas
from designer.planning.search import Search
from designer.planning.states import doubled
from designer.planning.task import Operator, Task
from modular_ec.evaluator import checked_count


class Outcome(StrEnum):
    SOLVED = "solved"
    UNSOLVABLE = "unsolvable"
    OUT_OF_TIME = "out of time"
    OUT_OF_STEPS = "out of steps"
    OUT_OF_MEMORY = "out of memory"
    GAVE_UP = "gave up"
    """cg or cea alone has run out of states, which proves nothing."""


@dataclass(frozen=True)
class PlanResult:
    """Without a plan, `actions` and `cost` are None. So is `policy`, if a limit came before its choice."""

    outcome: Outcome
    actions: list[str] | None
    cost: int | None
    policy: str | None
    steps: int
    expansions: int
    states: int
    seconds: float


def plan(
    source: Task | str | os.PathLike[str],
    problem: str | os.PathLike[str] | None = None,
    *,
    policy: PolicyChoice | None = None,
    time_limit: float | None = None,
    step_limit: int | None = None,
    memory_limit: float | None = None,
    seed: int = 0,
) -> PlanResult:
    """Solve a PDDL domain's `problem` or, without one, a SAS file or a task. Bad input raises ValueError.

    `policy` is a name or a model folder; the default is the domain's shipped policy, or else alternation.
    `time_limit` is in seconds, translation included. `memory_limit` is in megabytes for this whole process
    and the translator's; by default they may take 4,096 more than now.
    """
    began, limits = time.monotonic(), Limits(time_limit, memory_limit)
    step_limit = None if step_limit is None else checked_count(step_limit, "the step limit")
    chosen, search, operators = None if policy is None else resolve_policy(policy), None, None
    try:
        task = _read(source, problem, limits)
        chosen = chosen or default_policy(task)
        with limits.clock_stopped():
            load_kernels()
        search = Search(task, prepare(task, chosen.heuristics, limits), limits=limits, seed=seed)
        chosen.drive(search, step_limit, seed)
    except OutOfTimeError:
        outcome = Outcome.OUT_OF_TIME
    except MemoryError:
        outcome = Outcome.OUT_OF_MEMORY
    else:
        outcome, operators = _outcome(search), search.plan() if search.is_solved else None
    return PlanResult(
        outcome,
        actions=None if operators is None else [f"({operator.name})" for operator in operators],
        cost=None if operators is None else sum(operator.cost for operator in operators),
        policy=chosen.name if chosen else None,
        steps=search.steps if search else 0,
        expansions=search.expansions if search else 0,
        states=search.states if search else 0,
        seconds=time.monotonic() - began,
    )


@cache
def load_kernels() -> None:
    """The first search after an installation compiles them, which no limit can interrupt."""
    search = Search(Task(sizes=(2,), initial=(0,), goals=(1,), operators=(Operator("act", (), (1,), 1),)))
    resolve_policy("blocksworld").drive(search)
    doubled(search.space.states)


def _read(
    source: Task | str | os.PathLike[str], problem: str | os.PathLike[str] | None, limits: Limits
) -> Task:
    if not isinstance(source, Task):
        return read_sas(source, limits) if problem is None else read_pddl(source, problem, limits)
    if problem is not None:
        raise ValueError("a task is a whole problem already, and takes no problem file")
    return source


def _outcome(search: Search) -> Outcome:
    if search.is_solved:
        return Outcome.SOLVED
    if search.is_proved_unsolvable:
        return Outcome.UNSOLVABLE
    return Outcome.GAVE_UP if search.is_over else Outcome.OUT_OF_STEPS
