"""The choice of each core run's exploration, as a Gymnasium environment."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from designer.permutation.problems import FlowShop, OrderProblem
from designer.permutation.solving import Front, front_of, start_run
from designer.permutation.taillard import taillard_times
from modular_ec.bandits import ESTIMATE, PLAYS
from modular_ec.evaluator import checked_count
from modular_ec.permutation.compiled_run import CompiledRun
from modular_ec.permutation.settings import STUDY, Settings, settings_from

Observation = NDArray[np.float32]

_RANDOM_SHOP = 20, 10
_SEEDS = 2**31 - 1


class LocalSearchEnvironment(gymnasium.Env[Observation, int]):
    """An action is an index into `arms`, a step one core run, and the reward the front's gain in hypervolume.

    The observation is the share of the budget spent, the front's hypervolume, the logarithm of its size,
    each arm's recent reward, and each arm's share of the steps. An episode ends with the budget.
    Without a `problem`, each episode draws a flow shop of 20 jobs and 10 machines.
    """

    def __init__(
        self, problem: OrderProblem | None = None, budget: int = 100_000, settings: Settings | str = STUDY
    ) -> None:
        settings = settings_from(settings)
        if settings.arms is None:
            raise ValueError("the settings must name the arms to choose from")
        self.arms = tuple(settings.arms)
        self._settings = replace(settings, exhaustive=False)
        self._given, self._budget = problem, checked_count(budget, "budget")
        self._episode: tuple[OrderProblem, CompiledRun, int] | None = None
        self.action_space = gymnasium.spaces.Discrete(len(self.arms))  # type: ignore[assignment]
        largest = np.finfo(np.float32).max
        self.observation_space = gymnasium.spaces.Box(-largest, largest, (3 + 2 * len(self.arms),))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        time_seed, run_seed = self.np_random.integers(1, _SEEDS, 2).tolist()
        problem = self._given or FlowShop(taillard_times(*_RANDOM_SHOP, time_seed))
        run = start_run(problem, self._budget, run_seed, self._settings)
        if run.left <= 0:
            raise ValueError("nothing is left to search after the first orders: give more items or budget")
        self._episode = problem, run, run_seed
        return _observe(run), {"evaluations": run.spent}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        run = self._episode[1] if self._episode else None
        if run is None or run.left <= 0:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        if not self.action_space.contains(action):
            raise ValueError(f"an action is an index into {self.arms}, not {action!r}")
        reward = run.step(int(action))
        return _observe(run), reward, run.left <= 0, False, {"evaluations": run.spent}

    def front(self) -> Front:
        """What the episode has found so far."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        return front_of(*self._episode)


def _observe(run: CompiledRun) -> Observation:
    loop, arms = run.loop, run.loop.bandit.arms
    overall = [run.spent / loop.budget, loop.volume, np.log(len(loop.front))]
    return np.concatenate([overall, arms[ESTIMATE], arms[PLAYS] / max(loop.core_runs, 1)], dtype=np.float32)


gymnasium.register("evodesigner/LocalSearch-v0", f"{__name__}:LocalSearchEnvironment")
