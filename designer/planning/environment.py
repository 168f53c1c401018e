"""The published control problem as a Gymnasium environment."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium
import numpy as np

from designer.planning.heuristics import LISTS
from designer.planning.open_lists import STATISTICS
from designer.planning.policies import PolicyChoice, resolve_policy
from designer.planning.problems import Problem, problems_in
from designer.planning.search import Search
from designer.planning.task import Task
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count


class PlanningEnv(gymnasium.Env[Floats, Any]):
    """An action names the open list for one step: ff, cg, cea or add. Every step earns −1.

    An observation is the last step's change in each list's mean, maximum, minimum, count and variance.
    Episodes go through `problems`, a folder or tasks, in turn. A seed starts again from the first, and
    `options={"problem": k}` goes to problem k. `search` is the episode's search.
    """

    search: Search

    def __init__(self, problems: Sequence[Task] | str | os.PathLike[str], max_steps: int = 7500) -> None:
        found = problems_in(problems) if isinstance(problems, str | os.PathLike) else problems
        self._problems: list[Task | Problem] = list(found)
        if not self._problems:
            raise ValueError("the environment needs at least one problem")
        self.max_steps = checked_count(max_steps, "max_steps")
        self.action_space = gymnasium.spaces.Discrete(LISTS)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (LISTS * len(STATISTICS),), np.float64)
        self._index = -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        following = self._index + 1 if seed is None else 0
        self._index = (options or {}).get("problem", following) % len(self._problems)
        problem = self._problems[self._index]
        task = self._problems[self._index] = problem if isinstance(problem, Task) else problem.read()
        self.search = Search(task, seed=int(self.np_random.integers(2**32)))
        self.search.start()
        self._statistics = self.search.statistics().ravel()
        return np.zeros_like(self._statistics), self._info()

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        self.search.advance(np.array([int(action)]))
        before, self._statistics = self._statistics, self.search.statistics().ravel()
        is_cut_off = not self.search.is_over and self.search.steps >= self.max_steps
        return self._statistics - before, -1.0, self.search.is_over, is_cut_off, self._info()

    def actions(self, policy: PolicyChoice) -> Iterator[int]:
        """What the policy does in this episode. Take each action before asking for the next."""
        for schedule in resolve_policy(policy).schedules(self.search, self.np_random):
            yield from schedule.tolist()

    def _info(self) -> dict[str, Any]:
        return {
            "problem": self._index,
            "expansions": self.search.expansions,
            "is_solved": self.search.is_solved,
        }
