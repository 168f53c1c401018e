"""Learning the planner's choice of heuristic from a folder of problems, by double DQN."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from designer.planning.heuristics import HEURISTICS, Heuristics, prepare
from designer.planning.limits import Limits
from designer.planning.memo import Memo, empty_memo
from designer.planning.policies import TARGET, Learned, default_policy
from designer.planning.problems import Problem, problems_in
from designer.planning.search import Search
from designer.planning.steering import CHOICES, INPUTS, Steering
from designer.planning.task import Task
from designer.policies.q_policy import QPolicy
from designer.training.q.task import Experience, QRecipe
from designer.training.q.trainer import QTrainer
from designer.training.settings import Schedule

_GOAL_REWARD = 3.0
_WASTE_PENALTY = 0.05
# A choice shows its worth only if it is kept up, so exploration keeps one for this many decisions.
_EXPLORING_SPELLS = (1, 4, 16, 64)
# An unsolved problem counts as this many times the cap: the first if it was all but solved.
_FAILURE_FACTORS = (2, 10)
_MEMO_SLOTS = 2**22


@dataclass(frozen=True)
class PlanningControl:
    """A decision earns the share of the heuristics that reach a new best value in its stretch, less a little
    for the share of its steps that pop a closed state. `versions` tell the caches of a changed file.
    """

    problems: tuple[Problem, ...]
    versions: tuple[float, ...]
    episode_steps: int
    validation_steps: int
    inputs: tuple[str, ...] = INPUTS
    actions: tuple[int, ...] = (len(CHOICES),)

    def play(self, policy: QPolicy, epsilon: float, index: int, generator: np.random.Generator) -> Experience:
        """Episodes go through the problems from the last, and validation from the first."""
        search = self._search(-1 - index)
        steering = Steering(search)
        states, choices, rewards, spell = [steering.observe()], [], [], 0
        while not search.is_over and search.steps < self.episode_steps:
            if spell == 0:
                spell = generator.choice(_EXPLORING_SPELLS)
                explored = generator.integers(len(CHOICES)) if generator.random() < epsilon else None
            spell -= 1
            choices.append(int(policy.values(states[-1]).argmax() if explored is None else explored))
            steps, expansions = search.steps, search.expansions
            search.advance(steering.schedule(choices[-1]))
            states.append(steering.observe())
            waste = 1 - (search.expansions - expansions) / (search.steps - steps)
            progress = _GOAL_REWARD if search.is_solved else steering.has_progressed.mean()
            rewards.append(progress - _WASTE_PENALTY * waste)
        return Experience(np.array(states), np.array(choices)[:, None], np.array(rewards), search.is_over)

    def score(self, policy: QPolicy | None, index: int) -> float:
        """Minus the decimal logarithm of the steps that the problem takes."""
        search = self._search(index)
        steering = Steering(search)
        (default_policy(search.task) if policy is None else Learned(policy)).drive(
            search, self.validation_steps
        )
        steering.observe()
        factor = 1 if search.is_over else np.interp(steering.remaining().mean(), (0, 1), _FAILURE_FACTORS)
        return -math.log10(factor * max(search.steps, 1))

    def tasks(self) -> list[Task]:
        return list(map(_read, self.problems, self.versions))

    def _search(self, index: int) -> Search:
        index %= len(self.problems)
        search = Search(*_prepared(self.problems[index], self.versions[index]), memo=_memo())
        search.start()
        return search


@lru_cache(128)
def _read(problem: Problem, version: float) -> Task:
    return problem.read()


@lru_cache(32)
def _prepared(problem: Problem, version: float) -> tuple[Task, Heuristics]:
    task = _read(problem, version)
    return task, prepare(task, HEURISTICS, Limits())


@cache
def _memo() -> Memo:
    return empty_memo(_MEMO_SLOTS)


@dataclass(frozen=True, kw_only=True)
class PlanningRecipe(QRecipe):
    """`episode_steps` and `validation_steps` cap the search's steps. The learner's steps are decisions."""

    JOB_LIMITS: ClassVar[dict[str, int]] = QRecipe.JOB_LIMITS | {
        "episode_steps": 100_000,
        "validation_steps": 100_000,
    }
    LOCAL_FIELDS: ClassVar[tuple[str, ...]] = ("problems",)
    PATH_FIELDS: ClassVar[tuple[str, ...]] = ("problems",)

    problems: str | None = None
    episode_steps: int = 2500
    validation_steps: int = 5000
    iterations: int = 12
    validate_every: int = 3
    episodes_per_iteration: int = 8
    validation_problems: int = 16
    hidden: tuple[int, ...] = (32, 32)
    rate: Schedule = (1e-3, 3e-4)
    epsilon: Schedule = (1.0, 0.4)
    discount: float = 0.9
    return_steps: int = 10
    batch: int = 128
    updates_per_step: float = 0.12
    target_rate: float = 0.02

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_counts("episode_steps", "validation_steps")

    @classmethod
    def fine_tuning(cls) -> dict[str, Any]:
        return {"epsilon": (0.4, 0.4), "rate": (3e-4, 3e-4)}

    def task(self) -> PlanningControl:
        if self.problems is None:
            raise ValueError("training the planner needs a folder of problems: give --problems FOLDER")
        found = problems_in(self.problems)
        # Names often go by size, so they are shuffled, and alike for every seed.
        problems = tuple(found[index] for index in np.random.default_rng(0).permutation(len(found)))
        versions = tuple(max(path.stat().st_mtime for path in problem if path) for problem in problems)
        return PlanningControl(problems, versions, self.episode_steps, self.validation_steps)


class PlanningTrainer(QTrainer):
    target = TARGET
    task: PlanningControl

    def card_facts(self) -> dict[str, Any]:
        return {"problems": len(self.task.problems), "vocabulary": self._vocabulary}

    def _start(self, start_from: Path | None) -> None:
        super()._start(start_from)
        # Reading every problem now also reports a broken one before any training.
        self._vocabulary = sorted({word for task in self.task.tasks() for word in task.vocabulary})
