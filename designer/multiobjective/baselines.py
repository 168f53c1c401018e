"""The policies that MA-DAC was compared with, and a loop that plays any policy for an episode."""

from typing import Any, NamedTuple

import numpy as np

from designer.multiobjective.environment import MoeadEnvironment
from designer.multiobjective.problems import Problem
from designer.multiobjective.team import Algorithm, PolicySource, Team
from modular_ec.bandits import Bandit
from modular_ec.compiled import Flags, Floats, Integers
from modular_ec.multiobjective.controls import ADAPT, AGENTS, KEEP, PUBLISHED, STEADY, WEIGHTS
from modular_ec.randomness import new_stream

# Periodic adaptation begins at this share of the run. The algorithm's own pause sets its period.
_PERIODIC_START = 0.8
_PROGRESS = 2  # The entry of the state.


class Outcome(NamedTuple):
    """`igds` is the population's IGD at the start and after each step; `evaluated` holds all costs."""

    igds: Floats
    evaluated: Floats


class Policy:
    """Always the same `actions`. Subclasses decide, and may learn from each reward."""

    def __init__(self, actions: tuple[int, ...]) -> None:
        self._actions = np.array(actions)

    def act(self, state: Floats, legal: Flags) -> Integers:
        return self._actions

    def learn(self, reward: float) -> None:
        """Take the reward for the last actions."""


class PeriodicAdaptation(Policy):
    """After MOEA/D-AWA (Qi et al., 2014): converge first, then adapt at a fixed period."""

    def __init__(self) -> None:
        super().__init__(PUBLISHED.resting)

    def act(self, state: Floats, legal: Flags) -> Integers:
        self._actions[WEIGHTS] = ADAPT if state[_PROGRESS] >= _PERIODIC_START else KEEP
        return self._actions


class AgentBandits(Policy):
    """MA-UCB: a bandit for each agent, which learns within the run."""

    def __init__(self, seed: int) -> None:
        super().__init__(PUBLISHED.resting)
        self._bandits = [Bandit(count, "ucb") for count in PUBLISHED.counts]
        self._stream = new_stream(np.random.SeedSequence([seed, 1]))

    def act(self, state: Floats, legal: Flags) -> Integers:
        self._actions[:] = [bandit.choose(self._stream) for bandit in self._bandits]
        self._had_choice = legal.sum(axis=1) > 1
        return self._actions

    def learn(self, reward: float) -> None:
        for agent in np.flatnonzero(self._had_choice):
            self._bandits[agent].reward(self._actions[agent], reward)


def play(environment: MoeadEnvironment, policy: Policy | Team, seed: int) -> Outcome:
    state, info = environment.reset(seed=seed)
    igds, is_over = [info["igd"]], False
    while not is_over:
        actions = policy.act(state.astype(float), info["action_mask"])
        state, reward, is_over, _, info = environment.step(actions)
        if isinstance(policy, Policy):
            policy.learn(reward)
        igds.append(info["igd"])
    return Outcome(np.array(igds), environment.evaluated)


# Each baseline's options for the environment.
BASELINES: dict[str, dict[str, Any]] = {
    "moead": {"override": "sbx", "frozen": AGENTS},
    "op2": {"frozen": AGENTS},
    "frrmab": {"override": "frrmab", "frozen": AGENTS},
    "periodic": {"override": "sbx"},
    "constant": {},
    "ucb": {},
    "steady": {"algorithm": "default"},
}


def play_baseline(name: str, problem: Problem, seed: int, budget: int | None = None) -> Outcome:
    if name not in BASELINES:
        raise ValueError(f"the baseline must be one of {', '.join(BASELINES)}, not {name!r}")
    policies = {"periodic": PeriodicAdaptation(), "ucb": AgentBandits(seed), "steady": Policy(STEADY)}
    policy = policies.get(name, Policy((ADAPT, *PUBLISHED.resting[1:])))
    return play(MoeadEnvironment(problem, budget=budget, **BASELINES[name]), policy, seed)


def play_trained(
    source: PolicySource,
    problem: Problem,
    seed: int,
    budget: int | None = None,
    algorithm: Algorithm = "default",
) -> Outcome:
    return play(MoeadEnvironment(problem, algorithm=algorithm, budget=budget), Team(source, algorithm), seed)
