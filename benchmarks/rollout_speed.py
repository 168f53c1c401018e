"""Evaluations a second in training rollouts at d = 10, Agent-2 included, on all cores.

Run: python benchmarks/rollout_speed.py
"""

import time
from functools import partial

import numpy as np

from designer.policies.composer import compose
from designer.policies.model import resolve_model
from designer.problems.wide import Distribution
from designer.processes import worker_pool
from designer.training.episodes import open_problem, play
from designer.training.experience import group_of
from modular_ec import preset

PROBLEMS, WARM_UP_PROBLEMS, WORKFLOWS_PER_PROBLEM = 96, 16, 4
D10 = ((10, 10, 1.0),)
DISTRIBUTIONS = {
    "10,000 to 50,000": Distribution(
        dimension_bands=D10, budget_per_dimension=(1000, 5000), budget_cap=50_000
    ),
    "200 to 30,000": Distribution(dimension_bands=D10),
}


def evaluations(distribution: Distribution, preset_name: str | None, index: int) -> int:
    """One problem's work in training; with no preset, Agent-1 writes the workflows."""
    model, generator = resolve_model(None), np.random.default_rng(index)
    opened = open_problem(distribution.draw("train", index), (index,))
    workflows = [
        preset(preset_name) if preset_name else compose(model, opened.situation.context(), generator)
        for _ in range(WORKFLOWS_PER_PROBLEM)
    ]
    episodes = [play(model, opened, workflow, "explore", generator) for workflow in workflows]
    return group_of(episodes, model.vocabulary).evaluations


def main() -> None:
    print("| Workflows | Budgets | Evaluations a second |\n|---|---|---|")
    with worker_pool() as pool:
        for preset_name in (None, "IPOP-CMA-ES", "DE"):
            for budgets, distribution in DISTRIBUTIONS.items():
                task = partial(evaluations, distribution, preset_name)
                list(pool.map(task, range(PROBLEMS, PROBLEMS + WARM_UP_PROBLEMS)))  # Loads the kernels.
                began = time.perf_counter()
                rate = sum(pool.map(task, range(PROBLEMS))) / (time.perf_counter() - began)
                print(f"| {preset_name or 'written by Agent-1'} | {budgets} | {rate:,.0f} |")


if __name__ == "__main__":
    main()
