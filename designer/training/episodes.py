"""One workflow played on one training problem."""

import copy
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from designer.opening import Opening
from designer.policies.controller import Action, Controller
from designer.policies.model import Model
from designer.problems.wide import TrainingProblem
from designer.situation import Situation
from designer.training import reward
from designer.training.family import FamilyProblem
from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.compiled import Floats

SampleKind = Literal["own", "uniform", "earlier_run"]
"""What `minimize` takes by itself; a user's space-filling sample; or the points that an earlier run left."""

Control = Literal["none", "greedy", "explore"]

Playable = TrainingProblem | FamilyProblem

_LARGEST_USER_SAMPLE = 500
_EARLIER_RUNS = (
    "uniform size_log cma clip replace_all end",
    "uniform size_3d rand_1 binomial clip one_to_one end",
    "uniform nelder_mead restart_anywhere end",
)


@dataclass(frozen=True)
class Opened:
    """A problem after its sample: the common start of every workflow that is played on it."""

    problem: Playable
    opening: Opening
    situation: Situation
    gap: float
    seed: tuple[int, ...]


@dataclass(frozen=True)
class Episode:
    """`gaps` and `progress` are taken at each decision and at the end. Rewards have one entry a decision."""

    workflow: Workflow
    context: NDArray[np.float32]
    actions: list[Action]
    gaps: Floats
    progress: Floats
    rewards: Floats
    cpu_costs: Floats
    evaluations: int

    @property
    def score(self) -> float:
        """The return without the CPU cost."""
        return float(self.rewards.sum() + self.cpu_costs.sum())

    def relative_to(self, best: float) -> "Episode":
        """For a problem with no known optimum, whose `gaps` are mere costs: `best` stands in for it."""
        gaps = reward.stand_in_gaps(self.gaps, best)
        return replace(self, gaps=gaps, rewards=reward.progress_rewards(gaps, self.progress) - self.cpu_costs)


def open_problem(problem: Playable, seed: tuple[int, ...], kind: SampleKind = "own") -> Opened:
    generator = np.random.default_rng([*seed, 0])
    space = problem.space
    objective = problem.start(np.random.SeedSequence([*seed, 1]))
    opening = Opening(Evaluator(space, problem.budget), generator)
    if kind != "own":
        count = min(int(space.dimension * 2 * 50 ** generator.random()), _LARGEST_USER_SAMPLE)
        x = _user_sample(problem, space, count, kind, generator)
        opening.admit(x, *objective(x))
    # `design` has only the user's sample; `minimize` completes it.
    if (kind == "own" or generator.random() < 0.5) and (batch := opening.plan()) is not None:
        opening.tell(batch, *objective(batch.x))
    situation = opening.situation(opening.describe().features, problem.workers, problem.noisy)
    return Opened(problem, opening, situation, objective.best_gap, seed)


def _user_sample(
    problem: Playable, space: Space, count: int, kind: SampleKind, generator: np.random.Generator
) -> Floats:
    if kind == "uniform":
        return space.decode(generator.random((count, space.dimension)))
    seed = int(generator.integers(2**32))
    objective, visited = problem.start(seed), []
    run = Run(Workflow(_EARLIER_RUNS[seed % len(_EARLIER_RUNS)]), Evaluator(space, count), seed)
    while (batch := run.ask()) is not None:
        visited.append(batch.x)
        run.tell(batch, *objective(batch.x))
    return np.vstack(visited)


def play(
    model: Model,
    opened: Opened,
    workflow: Workflow,
    control: Control,
    generator: np.random.Generator | None = None,
) -> Episode:
    """Runs until the budget is spent or the problem solved. Episodes on one problem share their seeds."""
    problem, context = opened.problem, opened.situation.context()
    objective = problem.start(np.random.SeedSequence([*opened.seed, 2]))
    objective.best_gap = opened.gap
    evaluator = copy.copy(opened.opening.evaluator)
    controller = Controller(model, workflow, context, generator if control == "explore" else None)
    marks: list[tuple[float, float, float]] = []

    def mark(run: Run) -> None:
        microseconds = sum(branch.microseconds * branch.ledger.spent for branch in run.branches)
        marks.append((objective.best_gap, run.arena.progress, microseconds))

    def decide(run: Run) -> None:
        mark(run)
        if control != "none":
            controller(run)

    def is_over() -> bool:
        is_too_slow = control == "explore" and bool(marks) and marks[-1][2] > reward.MOST_MICROSECONDS
        return is_too_slow or (problem.knows_optimum and objective.best_gap <= reward.SOLVED)

    seed = np.random.SeedSequence([*opened.seed, 3])
    run = Run(
        workflow, evaluator, seed, sample=opened.opening.sample, controller=decide, workers=problem.workers
    )
    while not is_over() and (batches := run.ask_round()):
        for batch in batches:
            run.tell(batch, *objective(batch.x))
    mark(run)

    gaps, progress, microseconds = np.array(marks).T
    # A common first population is evaluated before the first decision, which gets the credit for it.
    gaps[0] = opened.gap if len(gaps) > 1 else gaps[0]
    costs = reward.cpu_costs(np.diff(microseconds), evaluator.space.dimension, problem.budget)
    rewards = reward.progress_rewards(gaps, progress) - costs
    evaluations = evaluator.spent - opened.opening.evaluator.spent
    return Episode(workflow, context, controller.actions, gaps, progress, rewards, costs, evaluations)
