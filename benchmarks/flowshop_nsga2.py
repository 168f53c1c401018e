"""Our search beside pymoo's NSGA-II, on the first Taillard instance of each size up to 100 jobs.

NSGA-II has random orders, order crossover and inversion, and calls our compiled evaluator once a generation.
It is slow, so one run a size is stored. Naming instances repeats its runs on those, in 25 s each.

Run: OMP_NUM_THREADS=1 python benchmarks/flowshop_nsga2.py FOLDER [INSTANCE ...]
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from flowshop_instances import BUDGET, RESULTS, read_instances
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize

from designer.permutation import FlowShop, solve
from modular_ec.compiled import Floats, Integers
from modular_ec.multiobjective.pareto import non_dominated
from modular_ec.permutation.evaluators import FLOW_SHOP, evaluate_orders, new_evaluator

POPULATION, SEEDS = 100, range(5)
STORE = RESULTS / "nsga2.json"


class Shop(Problem):
    def __init__(self, times: Integers) -> None:
        super().__init__(n_var=len(times), n_obj=2, xl=0, xu=len(times) - 1, vtype=int)
        self.evaluator = new_evaluator(FLOW_SHOP, times[None].astype(float))
        self.evaluated: list[Floats] = []

    def _evaluate(self, orders: Integers, out: dict[str, Floats], *args: object, **kwargs: object) -> None:
        out["F"] = np.empty((len(orders), 2))
        evaluate_orders(self.evaluator, np.ascontiguousarray(orders, np.int64), out["F"])
        self.evaluated.append(out["F"])


def nsga2(times: Integers, budget: int) -> tuple[Floats, float]:
    """The front of everything that it evaluated, and its CPU seconds."""
    shop = Shop(times)
    shop.evaluate(np.arange(len(times))[None])  # Loads the kernel.
    algorithm = NSGA2(
        POPULATION, PermutationRandomSampling(), crossover=OrderCrossover(), mutation=InversionMutation()
    )
    start = time.process_time()
    minimize(shop, algorithm, ("n_eval", budget), seed=0)
    seconds = time.process_time() - start
    costs = np.concatenate(shop.evaluated)
    return costs[non_dominated(costs)], seconds


def main() -> None:
    instances = read_instances(Path(sys.argv[1]))
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    print("| Size | Hypervolume: ours, worst of 5 | NSGA-II | CPU seconds: ours | NSGA-II | Ratio |")
    for name in sys.argv[2:] or list(instances)[:90:10]:
        instance = instances[name]
        if sys.argv[2:] or name not in stored:
            front, seconds = nsga2(instance.times, BUDGET)
            stored[name] = {"seconds": round(seconds, 1), "front": sorted(front.astype(int).tolist())}
            STORE.write_text(json.dumps(stored) + "\n")
        shop = FlowShop(instance.times)
        solve(shop, budget=BUDGET // 10, seed=0)  # Loads the kernels.
        start = time.process_time()
        fronts = [solve(shop, budget=BUDGET, seed=seed).costs for seed in SEEDS]
        ours, theirs = (time.process_time() - start) / len(SEEDS), stored[name]["seconds"]
        volumes = (
            min(map(instance.hypervolume, fronts)),
            instance.hypervolume(np.array(stored[name]["front"])),
        )
        times = f"{ours:.2f} | {theirs} | {theirs / ours:.0f}"
        print(f"| {instance.size} | {volumes[0]:.3f} | {volumes[1]:.3f} | {times} |")


if __name__ == "__main__":
    main()
