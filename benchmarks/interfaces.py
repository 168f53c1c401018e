"""Time one design through Python and the command line. Prints a Markdown table. Needs Unix.

Usage: python benchmarks/interfaces.py [REPEATS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from typing import Any

import numpy as np

SIZES = [(100, 5), (1000, 10), (100_000, 50)]
BUDGET = 10_000
COMMAND = [sys.executable, "-c", "from service.cli import main; main()"]
RESIDENT_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


def samples(rows: int, dimension: int) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
    x = np.random.default_rng(0).uniform(-5, 5, (rows, dimension))
    return x, (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1), [[-5, 5]] * dimension


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    """A child's peak memory starts at its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def through_python(size: tuple[int, int], repeats: int) -> tuple[float, float]:
    import designer

    call = partial(designer.design, *samples(*size), budget=BUDGET)
    call()
    return median_seconds(call, repeats), getrusage(RUSAGE_SELF).ru_maxrss


def write_table(path: Path, size: tuple[int, int]) -> None:
    x, y, _ = samples(*size)
    header = ",".join([*(f"x{index}" for index in range(x.shape[1])), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.17g", ",", header=header, comments="")


def through_command_line(size: tuple[int, int], repeats: int) -> tuple[float, float]:
    peaks = []

    def call(path: Path) -> None:
        command = [*COMMAND, "design", str(path), "--bounds", "-5:5", "--budget", str(BUDGET)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
        peaks.append(usage.ru_maxrss)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "samples.csv"
        in_new_process(write_table, path, size)
        return median_seconds(partial(call, path), repeats), max(peaks)


def print_row(interface: str, size: tuple[int, int], seconds: float, peak: float) -> None:
    megabytes = f"{peak / RESIDENT_UNITS_PER_MB:.0f}"
    print(f"| {interface} | {size[0]:,} × {size[1]} | {1000 * seconds:,.1f} | {megabytes} |", flush=True)


def main(repeats: int = 5) -> None:
    print("| Interface | Samples | Median ms | Peak MB |\n|---|---|---|---|")
    for size in SIZES:
        print_row("Python, after the first call", size, *in_new_process(through_python, size, repeats))
    for size in SIZES:
        print_row("Command line, start to exit", size, *through_command_line(size, repeats))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
