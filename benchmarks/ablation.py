"""What each agent, the features and each module type add, on the test split of the training distribution.

The score is training's return without the CPU cost: decades of the gap won, the later ones discounted.
All arms share problems, samples and seeds, so differences are paired. Intervals are 95%, by Student's t.
The fixed workflow is chosen on the validation split, by successive halving.

Run: python benchmarks/ablation.py [MODEL_FOLDER]
"""

import dataclasses
import sys
from collections import Counter
from concurrent.futures import Executor
from functools import cache, partial

import numpy as np
from scipy import stats

from designer.policies.composer import compose
from designer.policies.model import Model, resolve_model
from designer.problems.wide import Distribution, TrainingProblem
from designer.processes import worker_pool
from designer.training.episodes import Opened, open_problem, play
from designer.training.proposals import propose, random_workflow
from modular_ec import Workflow, catalogue, preset
from modular_ec.compiled import Floats

PROBLEMS, KNOCK_OUT_PROBLEMS = 1500, 300
HALVING = ((40, 10), (120, 3), (340, 1))  # Problems in a round, and candidates that survive it.
TYPES = (
    "initialisation",
    "niching",
    "size",
    "other_update",
    "mutation",
    "crossover",
    "boundary",
    "selection",
)
TYPES += ("sharing", "reduction", "restart")
UNIMODAL = (
    "sphere schwefel-1.2 ellipsoid-1e4 ellipsoid-1e6 bent-cigar discus different-powers zakharov rosenbrock "
    "linear-slope attractive-sector step-ellipsoid sharp-ridge"
)
GAINS = {
    "Agent-1, beside Agent-2": ("both", "Agent-2 alone"),
    "Agent-1's choice for each problem": ("both", "Agent-2 on the commonest workflow"),
    "Agent-1, alone": ("Agent-1 alone", "best fixed workflow"),
    "Agent-2, beside Agent-1": ("both", "Agent-1 alone"),
    "Agent-2, alone": ("Agent-2 alone", "best fixed workflow"),
    "the features": ("both", "both, features shuffled"),
    "both agents": ("both", "best fixed workflow"),
}


@cache
def model() -> Model:
    return resolve_model(sys.argv[1] if len(sys.argv) > 1 else None)


def opened(split: str, index: int) -> Opened:
    return open_problem(Distribution().draw(split, index), (index,))


def written_for(problem: Opened) -> Workflow:
    return compose(model(), problem.situation.context())


def kind_of(problem: TrainingProblem) -> str:
    if "noise" in problem.traits:
        return "noisy"
    if problem.family in UNIMODAL.split():
        return "unimodal"
    prefix = problem.family.split("-")[0]
    if prefix in ("composition", "hybrid"):
        return "mixture"
    if prefix in ("calibration", "chained", "low"):
        return "user-like"
    return "separable multimodal" if "unrotated" in problem.traits else "multimodal"


def fixed_scores(candidates: list[str], index: int) -> list[float]:
    problem = opened("validation", index)
    return [play(model(), problem, Workflow(names), "none").score for names in candidates]


@cache
def favourites() -> list[Workflow]:
    """What Agent-1 writes on the validation split, the commonest first."""
    counts = Counter(written_for(opened("validation", index)) for index in range(400))
    return [workflow for workflow, _ in counts.most_common(16)]


def best_fixed_workflow(pool: Executor) -> str:
    """Among Agent-1's favourites, hand-written portfolios and the strongest presets."""
    generator = np.random.default_rng(0)
    workflows = favourites() + [propose(generator) for _ in range(14)]
    workflows += [preset(name) for name in ("BIPOP-CMA-ES", "lq-CMA-ES")]
    candidates, first = list(dict.fromkeys(" ".join(each.names) for each in workflows)), 0
    totals = np.zeros(len(candidates))
    for count, survivors in HALVING:
        rows = pool.map(partial(fixed_scores, candidates), range(first, first + count), chunksize=5)
        totals, first = totals + np.sum(list(rows), axis=0), first + count
        kept = np.argsort(-totals)[:survivors]
        candidates, totals = [candidates[index] for index in kept], totals[kept]
    return candidates[0]


def knocked_out(workflow: Workflow, type_name: str, generator: np.random.Generator) -> Workflow | None:
    """Without its modules of this type where they are optional, else with random ones of the same role."""
    if all(module.type_name != type_name for module in workflow.modules):
        return None
    if type_name == "niching":
        branch = workflow.branches[generator.integers(len(workflow.branches))]
        return Workflow(
            [workflow.initialisation, *(each for each in branch if each.type_name != "sharing"), "end"]
        )
    if type_name in ("sharing", "reduction", "restart"):
        dropped = (type_name, "final_size") if type_name == "reduction" else (type_name,)
        try:
            return Workflow(module for module in workflow.modules if module.type_name not in dropped)
        except ValueError:  # A migration needs a reduction between it and a restart.
            return None
    return Workflow(
        generator.choice([other for other in catalogue.modules() if other.role is module.role])
        if module.type_name == type_name
        else module
        for module in workflow.modules
    )


def arms(fixed: str, index: int) -> tuple[dict[str, float], str, str]:
    problem, generator = opened("test", index), np.random.default_rng(index)
    others_features = opened("test", (index + 1) % PROBLEMS).situation.features
    misled = dataclasses.replace(
        problem, situation=dataclasses.replace(problem.situation, features=others_features)
    )
    written = written_for(problem)
    plays = {
        "random legal workflows": (problem, random_workflow(generator), "none"),
        "best fixed workflow": (problem, Workflow(fixed), "none"),
        "Agent-1 alone": (problem, written, "none"),
        "Agent-2 alone": (problem, Workflow(fixed), "greedy"),
        "Agent-2 on the commonest workflow": (problem, favourites()[0], "greedy"),
        "both, features shuffled": (misled, written_for(misled), "greedy"),
        "both": (problem, written, "greedy"),
    }
    for type_name in TYPES if index < KNOCK_OUT_PROBLEMS else ():
        if (damaged := knocked_out(written, type_name, generator)) is not None:
            plays[type_name] = (problem, damaged, "greedy")
    scores = {name: play(model(), *arguments).score for name, arguments in plays.items()}
    return scores, " ".join(written.names), kind_of(problem.problem)


def interval(differences: Floats) -> str:
    if len(differences) < 10:
        return "–"
    return (
        f"{differences.mean():+.2f} ± {stats.t.ppf(0.975, len(differences) - 1) * stats.sem(differences):.2f}"
    )


def main() -> None:
    with worker_pool() as pool:
        fixed = best_fixed_workflow(pool)
        rows, workflows, kinds = zip(
            *pool.map(partial(arms, fixed), range(PROBLEMS), chunksize=5), strict=True
        )

    def gain(arm: str, over: str, kind: str | None = None) -> str:
        pairs = [row for row, its in zip(rows, kinds, strict=True) if over in row and kind in (None, its)]
        return interval(np.array([row[arm] - row[over] for row in pairs]))

    print(f"Best fixed workflow:\n\n{Workflow(fixed).tree()}\n\n| Arm | Score |\n|---|---|")
    for arm in [name for name in rows[0] if name not in TYPES]:
        print(f"| {arm} | {np.mean([row[arm] for row in rows]):.2f} |")
    print("\n| Gain from | Arms | Decades |\n|---|---|---|")
    for label, (arm, over) in GAINS.items():
        print(f"| {label} | {arm} − {over} | {gain(arm, over)} |")
    counts = Counter(workflows)
    print(
        f"\n{len(counts)} distinct workflows on {PROBLEMS} problems; the commonest on {max(counts.values())}."
    )
    columns = sorted(set(kinds))
    print(f"\n| Type | all | {' | '.join(columns)} |\n|---|---{'|---' * len(columns)}|")
    for type_name in TYPES:
        print(f"| {type_name} | {' | '.join(gain('both', type_name, kind) for kind in [None, *columns])} |")


if __name__ == "__main__":
    main()
