"""A sampler for Optuna."""

import math
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from designer.designs import DesignChoice, resolve_design
from designer.extras import needing
from designer.inputs import checked_seed
from designer.optimizer import Optimizer, Trial
from designer.policies.model import ModelChoice
from designer.variables import Categorical, Integer, Real, Variable
from modular_ec.evaluator import checked_count

with needing("optuna"):
    from optuna import Study
    from optuna.distributions import BaseDistribution, CategoricalDistribution
    from optuna.samplers import BaseSampler, TPESampler
    from optuna.search_space import IntersectionSearchSpace
    from optuna.study import StudyDirection
    from optuna.trial import FrozenTrial, TrialState

Distributions = dict[str, BaseDistribution]


class _Search(NamedTuple):
    """`spare` has the points that an enqueued trial asked for and then overrode."""

    optimizer: Optimizer
    space: Distributions
    constraint_names: list[str]
    spare: list[Trial]

    def parameters(self, asked: Trial) -> dict[str, Any]:
        return {name: _parameter(self.space[name], value) for name, value in asked.x.items()}


class DesignerSampler(BaseSampler):
    """Optimises the parameters that every completed trial has, with the same distribution.

    Args:
        budget: The number of trials planned for the study, earlier ones included. Optuna does not tell a
            sampler `n_trials`. Whenever the study goes past it, as many again are planned.
        independent_sampler: Draws the first trial, and parameters that only some trials have. TPE by default.

    The other arguments are those of `designer.minimize`, or with several objectives `designer.pareto`.
    """

    def __init__(
        self,
        budget: int,
        *,
        seed: int | None = None,
        noisy: bool = False,
        design: DesignChoice = None,
        model: ModelChoice = None,
        independent_sampler: BaseSampler | None = None,
    ) -> None:
        self._budget, self._seed = checked_count(budget, "budget"), checked_seed(seed)
        self._noisy, self._design, self._model = noisy, resolve_design(design), model
        self._independent = independent_sampler or TPESampler(seed=self._seed % 2**32, multivariate=False)
        self._lock = threading.Lock()
        self._attach(None)

    def _attach(self, study_name: str | None) -> None:
        self._study_name, self._intersection = study_name, IntersectionSearchSpace()
        self._search: _Search | None = None
        self._asked: dict[int, tuple[_Search, Trial]] = {}
        # The number of a trial that the search has to be started again to learn from.
        self._news: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts its search from the study's trials, as a new sampler would."""
        return {**vars(self), "_lock": None, "_search": None, "_asked": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def reseed_rng(self) -> None:
        self._independent.reseed_rng()

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        if len(study.directions) > 1 and (self._noisy or self._design is not None):
            raise ValueError(
                f"noisy and design are for one objective, but the study has {len(study.directions)}"
            )
        with self._lock:
            if study.study_name != self._study_name:
                self._attach(study.study_name)
        self._independent.before_trial(study, trial)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Distributions:
        with self._lock:
            return {
                name: each for name, each in self._intersection.calculate(study).items() if not each.single()
            }

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Distributions
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            if self._search is None or self._search.space != search_space or self._has_news(study):
                self._search, self._news = self._start(study, trial.number, search_space), None
            search = self._search
            asked = [search.spare.pop()] if search.spare else search.optimizer.ask()
            if not asked:
                search.optimizer.extend(self._budget)
                asked = search.optimizer.ask()
            if not asked:  # Every point of a finite space has been tried.
                return {}
            self._asked[trial.number] = search, asked[0]
            return search.parameters(asked[0])

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return self._independent.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        """A pruned trial counts as failed: its last report cannot be compared with a final value."""
        self._independent.after_trial(study, trial, state, values)
        value = _values(study, state, values)
        with self._lock:
            if trial.number in self._asked:
                search, asked = self._asked.pop(trial.number)
                is_as_asked = all(
                    name not in trial.params
                    or _coordinate(each, trial.params[name]) == _coordinate(each, wanted)
                    for name, wanted in search.parameters(asked).items()
                    if (each := search.space[name]) == trial.distributions.get(name)
                )
                if is_as_asked:
                    search.optimizer.tell(asked, value, _constraints(trial, search.constraint_names) or None)
                    if np.isfinite(value).all() and not trial.constraints.keys() <= set(
                        search.constraint_names
                    ):
                        self._news = trial.number
                    return
                search.spare.append(asked)
            if self._search is not None and _is_new_best(self._search.optimizer, trial, value):
                self._news = trial.number

    def _has_news(self, study: Study) -> bool:
        """Optuna stores a result only after `after_trial`, so another thread may ask before it is there."""
        if self._news is None:
            return False
        return any(each.number == self._news for each in study.get_trials(False, [TrialState.COMPLETE]))

    def _start(self, study: Study, number: int, space: Distributions) -> _Search:
        known = [
            each
            for each in study.get_trials(deepcopy=False)
            if each.state.is_finished() and all(_has(each, name, space[name]) for name in space)
        ]
        constraint_names = sorted({name for each in known for name in each.constraints})
        samples = (
            [{name: _coordinate(space[name], each.params[name]) for name in space} for each in known],
            [_values(study, each.state, each.values) for each in known],
            [_constraints(each, constraint_names) for each in known],
        )
        optimizer = Optimizer(
            {name: _variable(each) for name, each in space.items()},
            budget=self._budget - number % self._budget,
            n_objectives=len(study.directions),
            # A resumed study, or another process with the same seed, must not draw the same points again.
            seed=int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]),
            samples=samples if known else None,
            design=self._design,
            maximize=[each is StudyDirection.MAXIMIZE for each in study.directions],
            noisy=self._noisy,
            model=self._model,
        )
        return _Search(optimizer, space, constraint_names, [])


def _values(study: Study, state: TrialState, values: Sequence[float] | None) -> Sequence[float]:
    return values if state is TrialState.COMPLETE and values else [math.nan] * len(study.directions)


def _is_new_best(optimizer: Optimizer, trial: FrozenTrial, values: Sequence[float]) -> bool:
    """With several objectives, whether it betters the best in one of them."""
    if not np.isfinite(values).all():
        return False
    best, sign = optimizer.progress(), optimizer.configuration.sign
    violation = max([0.0, *trial.constraints.values()])
    if violation != best.maxcv:
        return math.isnan(best.maxcv) or violation < best.maxcv
    return bool((sign * np.array(values) < np.atleast_2d(sign * best.fun).min(axis=0)).any())


def _constraints(trial: FrozenTrial, names: list[str]) -> list[float]:
    return [trial.constraints.get(name, 0.0) for name in names]


def _has(trial: FrozenTrial, name: str, distribution: Any) -> bool:
    """An enqueued value may lie outside its distribution."""
    return trial.distributions.get(name) == distribution and (
        isinstance(distribution, CategoricalDistribution)
        or distribution.low <= trial.params[name] <= distribution.high
    )


def _variable(distribution: Any) -> Variable:
    """Choices and steps are searched by their index. A whole number on a log scale is a rounded real."""
    if isinstance(distribution, CategoricalDistribution):
        return Categorical(range(len(distribution.choices)))
    if distribution.step is None:
        return Real(distribution.low, distribution.high, distribution.log)
    if distribution.log:
        return Real(distribution.low - 0.5, distribution.high + 0.5, log=True)
    return Integer(0, _coordinate(distribution, distribution.high))


def _coordinate(distribution: Any, parameter: Any) -> float:
    if isinstance(distribution, CategoricalDistribution) or distribution.step is None or distribution.log:
        return distribution.to_internal_repr(parameter)
    return round((parameter - distribution.low) / distribution.step)


def _parameter(distribution: Any, coordinate: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution) or distribution.step is None:
        return distribution.to_external_repr(coordinate)
    value = round(coordinate) if distribution.log else distribution.low + coordinate * distribution.step
    return min(max(value, distribution.low), distribution.high)
