"""From an environment to a measured set of policies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from designer.morl.candidates import Candidates
from designer.morl.decomposition import Round
from designer.morl.goals import KnownUtility, Utility
from designer.morl.learners.transitions import ENDED
from designer.morl.methods import choose_method
from designer.morl.mixtures import best_lottery, relays
from designer.morl.policies import Network, Policy
from designer.morl.policy_set import PolicySet
from designer.morl.probe import probe
from designer.morl.recipe import MorlSettings
from designer.morl.searches import searches_for
from designer.morl.task import Purpose, Task, episode_seeds
from modular_ec.compiled import Floats
from modular_ec.multiobjective.pareto import non_dominated, well_spread

Criterion = Literal["esr", "ser"]

_MOST_POLICIES, _MOST_NOISY_POLICIES = 256, 32
# Each is (steps, fewest episodes, most episodes). Validation is for one policy, the others for all together.
_VALIDATION, _AUDITION = (2500, 5, 250), (600, 4, 40)
_CONFIRMATION, _MEASUREMENT = (10_000, 2, 50), (250_000, 20, 2000)
_DISCOUNT_THAT_ENDS_AN_AUDITION = 1e-3


def solve(
    environment: Any,
    *,
    utility: Utility | None = None,
    criterion: Criterion = "esr",
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> PolicySet:
    """The Pareto set of policies or, given a `utility` of the return vector, the one best policy.

    `environment` is an id, `module:name`, an environment or a function that makes one from `options`.
    The criterion "esr" raises the mean utility of single episodes, "ser" the utility of the mean return.
    `settings` are the fields of `MorlSettings`, such as `gamma`, `seed`, `steps` and `learner`.
    """
    solver = Solver(environment, MorlSettings.from_dict(settings), utility, criterion, options)
    for iteration in range(solver.settings.iterations):
        solver.advance(iteration)
    return solver.result()


class Solver:
    """The environment is checked and probed, and the method chosen, before any training."""

    def __init__(
        self,
        environment: Any,
        settings: MorlSettings,
        utility: Utility | None = None,
        criterion: str = "esr",
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if criterion not in ("esr", "ser"):
            raise ValueError(f"criterion must be esr or ser, not {criterion!r}")
        if utility is None and criterion == "ser":
            raise ValueError("the criterion ser needs a utility")
        if utility is not None and not callable(utility):
            raise ValueError(f"utility must be a function of the return vector, not {utility!r:.100}")
        self.settings, self._utility = settings, KnownUtility(utility) if utility else None
        self.task = task = Task(environment, settings.gamma, settings.max_steps, options)
        self.profile = profile = probe(task, settings.seed, settings.steps and 1 + settings.steps // 2)
        if self._utility:
            self._utility(profile.returns[:1])
        goal = self._utility if criterion == "esr" else None
        self.method = choose_method(settings, task, profile, has_one_goal=goal is not None)
        evolves = self.method.learner == "evolution"
        episodes = _episodes(_AUDITION if evolves else _VALIDATION, profile.mean_length)
        seeds = episode_seeds(settings.seed, Purpose.VALIDATION, 1 if profile.is_deterministic else episodes)
        limit = task.steps_until(_DISCOUNT_THAT_ENDS_AN_AUDITION) if evolves else None
        self.candidates = Candidates(task, profile, seeds, goal, limit)
        self.searches = searches_for(self.method, self.candidates, settings)

    def advance(self, iteration: int) -> None:
        iterations = self.settings.iterations
        generator = np.random.default_rng([self.settings.seed, Purpose.TRAINING, iteration + 1])
        steps = max(self.method.steps // (iterations * len(self.searches)), 1)
        turn = Round(steps, iteration / iterations, generator, iteration + 1 == iterations)
        for search in self.searches:
            search.advance(turn)
        explored = self.profile.transitions
        if (
            turn.is_last
            and self.method.adds_relays
            and explored is not None
            and ENDED not in explored.columns().successors
        ):
            for policy in list(relays(self.candidates)):
                self.candidates.offer(policy)

    def result(self) -> PolicySet:
        """The candidates are chosen on earlier episodes, and measured on fresh ones."""
        most = _MOST_POLICIES if self.profile.is_deterministic else _MOST_NOISY_POLICIES
        entries = self.candidates.entries
        finalists = [entries[row] for row in well_spread(-self.candidates.scores, most)]
        policies = [entry.policy for entry in finalists]
        length = float(np.mean([entry.length for entry in finalists]))
        if self._utility:
            policies = [self._best_for(self._utility, policies, length)]
        returns = self._measure(policies, length, Purpose.MEASUREMENT)
        points = returns.mean(axis=1)
        # Rounded, so that the order of additions makes no two points of one.
        rows = non_dominated(-(points / self.candidates.frame()[1]).round(10))
        rows = rows[np.lexsort(points[rows].T[::-1])]
        facts: dict[str, Any] = {
            "environment": self.task.name,
            "method": str(self.method),
            "steps": self.task.steps,
            "episodes": returns.shape[1],
        }
        if self._utility:
            is_esr = self.candidates.utility is not None
            facts["utility"] = float(self._utility(returns[0] if is_esr else points[0]).mean())
        return PolicySet.measured(
            [policies[row] for row in rows], returns[rows], self.task, self.settings.seed, facts
        )

    def _best_for(self, utility: KnownUtility, policies: list[Policy], length: float) -> Policy:
        if self.candidates.utility is None:
            points = self._measure(policies, length, Purpose.SELECTION).mean(axis=1)
            generator = np.random.default_rng([self.settings.seed, Purpose.SELECTION, 1])
            return best_lottery(policies, points, utility, generator)
        # The best of many noisy validations may have been lucky, and the last policy trained longest.
        latest = self.candidates.latest or policies[0]
        rivals = list({id(each): each for each in (*policies, latest)}.values())
        if isinstance(latest, Network) and latest.is_sampled:
            rivals.append(replace(latest, is_sampled=False))
        if len(rivals) == 1:
            return latest
        return rivals[utility(self._measure(rivals, length, Purpose.SELECTION)).mean(axis=1).argmax()]

    def _measure(self, policies: Sequence[Policy], length: float, purpose: Purpose) -> Floats:
        """(policies, episodes, objectives). What looked deterministic gets few episodes, if they agree."""

        def returns(allowance: tuple[int, int, int]) -> Floats:
            count = self.settings.episodes or _episodes(allowance, length * len(policies))
            seeds = episode_seeds(self.settings.seed, purpose, count)
            return np.array(
                [[self.task.play(each.begin(seed), seed).total for seed in seeds] for each in policies]
            )

        if self.profile.is_deterministic and not self.settings.episodes:
            few = returns(_CONFIRMATION)
            if not np.ptp(few, axis=1).any():
                return few[:, :1]
        return returns(_MEASUREMENT)


def _episodes(allowance: tuple[int, int, int], length: float) -> int:
    steps, fewest, most = allowance
    return min(max(round(steps / length), fewest), most)
