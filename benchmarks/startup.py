"""CPU time of a new process that imports an optimiser and finishes a small run, beside pycma's.

The first runs start from an empty cache of kernels, in a temporary folder. The harder problem brings in the
evolution strategies, which the small one does not reach.

Run: OMP_NUM_THREADS=1 python benchmarks/startup.py
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile

REPEATS = 5
SMALL = """
import sys, designer
designer.minimize(lambda x: float(x @ x), [(-5, 5)] * 5, budget=500, seed=1)
assert "torch" not in sys.modules
"""
HARDER = """
import designer
designer.minimize(lambda x: float(abs(x - 1).max()), [(-5, 5)] * 10, budget=4000, seed=1)
"""
PYCMA = """
import cma
cma.fmin2(lambda x: float(x @ x), [1] * 5, 2, {"bounds": [-5, 5], "maxfevals": 500, "verbose": -9})
"""


def seconds(script: str, cache: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, cwd=cache, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime - before.ru_utime) + (after.ru_stime - before.ru_stime)


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(f"first small run  {seconds(SMALL, cache):5.1f} s")
        print(f"first harder run {seconds(HARDER, cache):5.1f} s more")
        pairs = [(seconds(SMALL, cache), seconds(PYCMA, cache)) for _ in range(REPEATS)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"later small runs {ours:5.2f} s, pycma {theirs:.2f} s; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
