"""Training the four agents that steer MOEA/D."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from designer.multiobjective.baselines import play
from designer.multiobjective.environment import MoeadEnvironment
from designer.multiobjective.generator import generated
from designer.multiobjective.problems import TRAINING_BENCHMARKS, benchmark
from designer.multiobjective.rewards import RewardName
from designer.multiobjective.team import (
    INPUTS,
    MENUS,
    TARGET,
    Algorithm,
    Team,
    joint_legal,
    legal_actions,
)
from designer.policies.q_policy import QPolicy
from designer.training.q.task import Experience, QRecipe
from designer.training.q.trainer import QTrainer
from designer.training.settings import Schedule
from modular_ec.compiled import Integers
from modular_ec.multiobjective.indicators import normalised_igd
from modular_ec.multiobjective.pareto import well_spread

# What brings an episode's return to the order of 1.
_REWARD_SCALES = {"triangle": 0.02, "drop": 2.0, "graded": 0.005, "relative": 0.5, "logarithmic": 0.5}
_LEAST_BUDGET = 100
_BENCHMARK_SHARE = 0.1
# Making a problem costs about what an episode does.
_EPISODES_PER_PROBLEM = 4
_FIRST_VALIDATION_SEED = 10**9
# The chance at each step that an agent decides anew whether to explore. An action's effect shows only
# if it lasts.
_NEW_WHIM = 0.15


@dataclass(frozen=True, kw_only=True)
class MoeadRecipe(QRecipe):
    """The defaults are those of the shipped policy.

    The default algorithm trains on generated fronts and, one time in ten, on a published training problem
    with one of `objectives`. The published algorithm trains on those alone. `budgets` are the least and
    the most evaluations of an episode. `joint` learns one network over the joint actions. An action is taken
    in place of the best fixed policy's only if its value is higher by `margin`.
    """

    JOB_LIMITS: ClassVar[dict[str, int]] = QRecipe.JOB_LIMITS | {"budgets": 250_000}

    iterations: int = 220
    validate_every: int = 110
    episodes_per_iteration: int = 16
    validation_problems: int = 96
    rate: Schedule = (1e-3, 3e-5)
    epsilon: Schedule = (0.8, 0.4)
    discount: float = 0.97
    return_steps: int = 6
    batch: int = 512
    updates_per_step: float = 0.02
    target_rate: float = 0.02

    algorithm: Algorithm = "default"
    objectives: tuple[int, ...] = (3, 5, 7)
    budgets: tuple[int, int] = (200, 30_000)
    reward: RewardName = "logarithmic"
    frozen: tuple[str, ...] = ()
    joint: bool = False
    margin: float = 0.015

    def __post_init__(self) -> None:
        super().__post_init__()
        legal_actions(MENUS[self.algorithm], self.frozen)
        if not self.objectives:
            raise ValueError("objectives must list at least one number of objectives")
        for count in self.objectives:
            benchmark(TRAINING_BENCHMARKS[0], count)
        if not _LEAST_BUDGET <= self.budgets[0] <= self.budgets[1]:
            raise ValueError(f"budgets must be a rising pair from {_LEAST_BUDGET} on, not {self.budgets}")
        if self.margin < 0:
            raise ValueError("margin must not be negative")

    @classmethod
    def fine_tuning(cls) -> dict[str, Any]:
        return {"rate": (1e-4, 3e-5), "epsilon": (0.4, 0.4)}

    def task(self) -> "MoeadTask":
        return MoeadTask(self)

    def facts(self) -> dict[str, Any]:
        """What `Team` reads from a model's card."""
        return {"algorithm": self.algorithm, "frozen": self.frozen, "margin": self.margin}


@dataclass(frozen=True)
class MoeadTask:
    recipe: MoeadRecipe

    @property
    def inputs(self) -> tuple[str, ...]:
        return INPUTS[self.recipe.algorithm]

    @property
    def actions(self) -> tuple[int, ...]:
        counts = MENUS[self.recipe.algorithm].counts
        return (math.prod(counts),) if self.recipe.joint else counts

    def play(self, policy: QPolicy, epsilon: float, index: int, generator: np.random.Generator) -> Experience:
        problem_seed = (self.recipe.seed * 10**6 + index // _EPISODES_PER_PROBLEM) % _FIRST_VALIDATION_SEED
        environment, team = self._environment(problem_seed, generator), self._team(policy)
        state, info = environment.reset(seed=int(generator.integers(2**63)))
        states, masks, rewards = [state], [info["action_mask"]], []
        actions: list[Integers] = []
        whims, explores = np.zeros(masks[0].shape), np.zeros(len(masks[0]), bool)
        is_over = False
        while not is_over:
            if (is_new := generator.random(len(whims)) < (_NEW_WHIM if actions else 1)).any():
                whims[is_new] = generator.random((len(whims), whims.shape[1]))[is_new]
                explores[is_new] = generator.random(is_new.sum()) < epsilon
            random = np.where(masks[-1], whims, -1).argmax(axis=1)
            actions.append(np.where(explores, random, team.act(state.astype(float), masks[-1])))
            state, reward, is_over, _, info = environment.step(actions[-1])
            states.append(state)
            masks.append(info["action_mask"])
            rewards.append(reward * _REWARD_SCALES[self.recipe.reward])
        taken, counts = np.array(actions), environment.menu.counts
        if self.recipe.joint:
            taken = np.ravel_multi_index(tuple(taken.T), counts)[:, None]
            masks = [joint_legal(mask, counts) for mask in masks]
        return Experience(np.array(states, float), taken, np.array(rewards), True, np.array(masks))

    def score(self, policy: QPolicy | None, index: int) -> float:
        """Minus the logarithm of the IGD: of what `designer.pareto` would return, or as published."""
        seed = _FIRST_VALIDATION_SEED + index
        environment = self._environment(seed, np.random.default_rng(seed), is_default=policy is None)
        outcome = play(environment, Team() if policy is None else self._team(policy), seed)
        if self.recipe.algorithm == "published":
            return -math.log(outcome.igds.min())
        returned = outcome.evaluated[well_spread(outcome.evaluated)]
        return -math.log(normalised_igd(returned, environment.problem.front) + 1e-3)

    def _team(self, policy: QPolicy) -> Team:
        learning = QPolicy(policy.inputs, policy.actions, policy.weights, self.recipe.facts())
        return Team(learning, self.recipe.algorithm)

    def _environment(
        self, problem_seed: int, generator: np.random.Generator, is_default: bool = False
    ) -> MoeadEnvironment:
        recipe = self.recipe
        if recipe.algorithm == "published" or generator.random() < _BENCHMARK_SHARE:
            problem = benchmark(
                str(generator.choice(TRAINING_BENCHMARKS)), int(generator.choice(recipe.objectives))
            )
        else:
            problem = generated(problem_seed)
        return MoeadEnvironment(
            problem,
            algorithm="default" if is_default else recipe.algorithm,
            budget=round(math.exp(generator.uniform(*np.log(recipe.budgets)))),
            reward=recipe.reward,
            frozen=() if is_default else recipe.frozen,
        )


class MoeadTrainer(QTrainer):
    target = TARGET
    recipe: MoeadRecipe

    def card_facts(self) -> dict[str, Any]:
        return self.recipe.facts()
