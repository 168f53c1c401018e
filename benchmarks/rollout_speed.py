"""Evaluations a second in training rollouts at d = 10, with both agents, on all cores.

Run: python benchmarks/rollout_speed.py
"""

import time

from designer.policies.model import FILES, SHIPPED
from designer.problems.wide import Distribution
from designer.processes import worker_pool
from designer.training.rollouts import Assignment, collect

TASKS, PROBLEMS_PER_TASK = 24, 4
BUDGETS = {
    "the published budgets, 10,000 to 50,000": {"budget_per_dimension": (1000, 5000), "budget_cap": 50_000},
    "the default budgets, 200 to 30,000": {},
}


def main() -> None:
    files = {name: (SHIPPED / name).read_bytes() for name in FILES}
    with worker_pool() as pool:
        for label, settings in BUDGETS.items():
            distribution = Distribution(dimension_bands=((10, 10, 1.0),), **settings)
            starts = range(0, (TASKS + 4) * PROBLEMS_PER_TASK, PROBLEMS_PER_TASK)
            tasks = [
                Assignment(
                    files, distribution, range(start, start + PROBLEMS_PER_TASK), 0, 4, False, "explore"
                )
                for start in starts
            ]
            list(pool.map(collect, tasks[TASKS:]))  # Loads the kernels.
            began = time.perf_counter()
            evaluations = sum(
                group.evaluations for groups in pool.map(collect, tasks[:TASKS]) for group in groups
            )
            print(f"{evaluations / (time.perf_counter() - began):9,.0f} evaluations a second with {label}")


if __name__ == "__main__":
    main()
