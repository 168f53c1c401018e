"""How near the front's ends come to the best known values on 20 jobs, and whether it is exact on 8.

Run: OMP_NUM_THREADS=1 python benchmarks/flowshop_ends.py FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
from flowshop_instances import read_instances

from designer.permutation import FlowShop, solve

LONG_BUDGET = 20_000_000
SHORT_BUDGETS = (5_000, 20_000)  # There are 40,320 orders of 8 jobs.


def main() -> None:
    instances = {
        name: each for name, each in read_instances(Path(sys.argv[1])).items() if len(each.times) == 20
    }
    gaps, exact, start = [], np.zeros(len(SHORT_BUDGETS), int), time.process_time()
    for name, instance in instances.items():
        gaps.append(instance.gaps(solve(FlowShop(instance.times), budget=LONG_BUDGET, seed=0).costs))
        print(name, instance.size, "gaps in %:", gaps[-1].round(2), flush=True)
    seconds = (time.process_time() - start) / len(instances)
    print(
        "largest:",
        np.max(gaps, axis=0).round(2),
        "reached:",
        (np.array(gaps) <= 0).sum(axis=0),
        f"{seconds:.1f} s a run",
    )

    for instance in instances.values():
        shop = FlowShop(instance.times[:8])
        listed = solve(shop, budget=40_320, seed=0).costs
        exact += [
            np.array_equal(solve(shop, budget=budget, seed=0).costs, listed) for budget in SHORT_BUDGETS
        ]
    print(f"first 8 jobs, exact fronts of {len(instances)} at budgets {SHORT_BUDGETS}:", exact)


if __name__ == "__main__":
    main()
