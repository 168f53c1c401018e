"""CPU time and peak memory of ever longer runs. See docs/benchmarking.md.

It imports no peer, since the peak is the whole process's. Run it on Linux: python benchmarks/long_run.py
"""

import resource
import time

import numpy as np
from threadpoolctl import threadpool_limits

import designer
from modular_ec.compiled import Floats


def rastrigin(x: Floats) -> Floats:
    return ((x - 1) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 1))).sum(axis=1)


def cpu_seconds(budget: int) -> float:
    with threadpool_limits(1):
        started = time.process_time()
        designer.minimize(rastrigin, [(-5, 5)] * 10, budget=budget, seed=0, vectorized=True)
        return time.process_time() - started


def main() -> None:
    print("| evaluations | CPU s | µs each | peak MB |\n|---|---|---|---|")
    cpu_seconds(10**5)  # loads the kernels
    for budget in (10**5, 10**6):
        seconds = cpu_seconds(budget)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(f"| {budget:,} | {seconds:.2f} | {1e6 * seconds / budget:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
