"""The peak resident memory of a whole process that stores a million states, with all four heuristics.

Run on Linux: python benchmarks/planning_memory.py FILE.sas

The goal test is made to fail, so that an easy task goes on until it has that many states.
"""

import resource
import sys
import time

import numpy as np

from designer.planning import read_sas
from designer.planning.heuristics import LISTS
from designer.planning.planner import load_kernels
from designer.planning.search import Search

STATES = 10**6


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    load_kernels()
    before, search = peak_megabytes(), Search(read_sas(sys.argv[1]))
    # A variable's first two values cannot both hold. The heuristics keep the real goal.
    operators = search.space.operators._replace(goals=np.array([0, 1], np.uint32))
    search.space = search.space._replace(operators=operators)
    while search.states < STATES and not search.is_over:
        search.advance(np.arange(64) % LISTS)
    print(
        f"{search.states:,} states of {len(search.task.sizes)} variables: {peak_megabytes()} MB, "
        f"of which {before} MB before the search ({time.process_time():.0f} s)"
    )
