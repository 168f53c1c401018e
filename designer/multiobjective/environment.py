"""The control of MOEA/D as a Gymnasium environment. Importing this registers `evodesigner/Moead-v0`."""

from collections.abc import Collection
from typing import Any, get_args

import gymnasium
import numpy as np
from numpy.typing import NDArray

from designer.multiobjective.default_run import DefaultRun
from designer.multiobjective.problems import Problem, benchmark
from designer.multiobjective.published_run import Override, PublishedRun
from designer.multiobjective.rewards import REWARDS, Course, RewardName
from designer.multiobjective.team import INPUTS, MENUS, Algorithm, legal_actions
from modular_ec.compiled import Floats, Integers
from modular_ec.evaluator import checked_count
from modular_ec.multiobjective.controls import ADAPT, WEIGHTS
from modular_ec.multiobjective.indicators import normalised_igd
from modular_ec.multiobjective.published import POPULATION

Observation = NDArray[np.float32]
_GENERATIONS_PER_OBJECTIVE = 100
_LARGEST_INPUT = 10.0


class MoeadEnvironment(gymnasium.Env[Observation, Integers]):
    """Four agents share the state and the reward. An action has an entry for each.

    `problem` is a `Problem`, or the name of a benchmark with that many `objectives`. The published algorithm
    steps a generation at a time, for `budget` / 210 of them; the default one steps through the budget in up
    to 30 slices. `info` has `igd`, `best_igd` and `action_mask`, which is (agents, most actions). An action
    that the mask forbids is replaced by the agent's resting one.
    """

    def __init__(
        self,
        problem: Problem | str = "DTLZ2",
        objectives: int = 3,
        *,
        algorithm: Algorithm = "published",
        budget: int | None = None,
        reward: RewardName = "triangle",
        frozen: Collection[str] = (),
        override: Override | None = None,
    ) -> None:
        for name, value, options in [
            ("algorithm", algorithm, tuple(MENUS)),
            ("reward", reward, tuple(REWARDS)),
            ("override", override, (None, *(get_args(Override) if algorithm == "published" else ()))),
        ]:
            if value not in options:
                raise ValueError(f"{name} must be one of {', '.join(map(repr, options))} here, not {value!r}")
        self.problem = benchmark(problem, objectives) if isinstance(problem, str) else problem
        published_budget = POPULATION * _GENERATIONS_PER_OBJECTIVE * self.problem.objectives
        self.budget = published_budget if budget is None else checked_count(budget, "budget")
        self.algorithm, self.menu = algorithm, MENUS[algorithm]
        self._reward, self._override = REWARDS[reward], override
        self._legal = legal_actions(self.menu, [frozen] if isinstance(frozen, str) else frozen)
        self.action_space = gymnasium.spaces.MultiDiscrete(list(self.menu.counts))
        self.observation_space = gymnasium.spaces.Box(
            -_LARGEST_INPUT, _LARGEST_INPUT, (len(INPUTS[algorithm]),)
        )
        self._run: DefaultRun | PublishedRun | None = None

    @property
    def evaluated(self) -> Floats:
        """The costs of all that was evaluated in this episode, in order."""
        return np.vstack(self._running().evaluated)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**63)) if seed is None else seed
        if self.algorithm == "default":
            self._run = DefaultRun(self.problem, self.budget, seed)
        else:
            generations, adapts = max(self.budget // POPULATION, 1), bool(self._legal[WEIGHTS, ADAPT])
            self._run = PublishedRun(self.problem, generations, seed, self._override, adapts)
        self._first = self._best = self._igd = normalised_igd(self._run.costs, self.problem.front)
        return self._observe(has_improved=True)

    def step(self, action: Integers) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        run, action = self._running(), np.asarray(action)
        if run.progress >= 1:
            raise gymnasium.error.ResetNeeded("the episode is over: call reset")
        if action not in self.action_space:
            raise ValueError(
                f"an action is four whole numbers below {self.menu.counts}, not {action.tolist()}"
            )
        run.play(np.where(self._mask[np.arange(len(action)), action], action, self.menu.resting).tolist())
        course = Course(self._first, self._best, self._igd, normalised_igd(run.costs, self.problem.front))
        self._igd, self._best = course.present, min(course.best, course.present)
        state, info = self._observe(course.present < course.best)
        return state, self._reward(course), run.progress >= 1, False, info

    def _running(self) -> DefaultRun | PublishedRun:
        if self._run is None:
            raise gymnasium.error.ResetNeeded("no episode has begun: call reset")
        return self._run

    def _observe(self, has_improved: bool) -> tuple[Observation, dict[str, Any]]:
        run, self._mask = self._running(), self._legal.copy()
        self._mask[WEIGHTS, ADAPT] &= run.may_adapt
        info = {"igd": self._igd, "best_igd": self._best, "action_mask": self._mask.copy()}
        return run.observe(has_improved).astype(np.float32), info


gymnasium.register("evodesigner/Moead-v0", f"{__name__}:MoeadEnvironment")
