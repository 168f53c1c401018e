"""Time the landscape features against pflacco, on the same samples and one thread.

    python benchmarks/landscape_speed.py PATH_TO_A_PYTHON_WITH_PFLACCO

pflacco pins old versions of numpy and scipy, so it runs in an interpreter of its own.
"""

import argparse
import runpy
import subprocess
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

REFERENCE = runpy.run_path(str(Path(__file__).parents[1] / "tests/designer/landscape/make_reference.py"))
COMPARED_SIZES = [(1000, 10), (2000, 20)]
DESCRIBED_SIZES = [(40, 10), (200, 10), (1000, 10), (100_000, 50), (3000, 1000)]


def cpu_seconds(function: Callable[..., object], count: int, dimension: int, repeats: int) -> float:
    """The best of several calls on a Rastrigin sample, after one that loads and compiles."""
    call = partial(function, *REFERENCE["make_sample"]("rastrigin", count, dimension, 0, 1))
    call()
    with threadpool_limits(1):
        return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeats))


def pflacco_seconds(count: int, dimension: int) -> float:
    return cpu_seconds(partial(REFERENCE["pflacco_features"], tour_start=0), count, dimension, repeats=3)


def main() -> None:
    from designer.landscape import describe, features  # pflacco's interpreter also loads this file.

    parser = argparse.ArgumentParser(description="Time the landscape features against pflacco.")
    parser.add_argument("pflacco_python", help="an interpreter that has pflacco 1.2.2")
    interpreter = parser.parse_args().pflacco_python

    print("| n | d | pflacco, ms | `features`, ms | Ratio |\n|---|---|---|---|---|")
    for count, dimension in COMPARED_SIZES:
        code = f"import runpy; print(runpy.run_path({__file__!r})['pflacco_seconds']({count}, {dimension}))"
        theirs = float(subprocess.check_output([interpreter, "-c", code]))
        ours = cpu_seconds(features, count, dimension, repeats=10)
        print(f"| {count} | {dimension} | {1e3 * theirs:.0f} | {1e3 * ours:.1f} | {theirs / ours:.0f} |")

    print("\n| n | d | `describe`, ms |\n|---|---|---|")
    for count, dimension in DESCRIBED_SIZES:
        seconds = cpu_seconds(describe, count, dimension, repeats=max(5, 10_000 // count))
        print(f"| {count} | {dimension} | {1e3 * seconds:.2f} |")


if __name__ == "__main__":
    main()
