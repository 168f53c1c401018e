"""Expansions a second beside Fast Downward's, and the cost of a learned policy's decisions.

Run: python benchmarks/planning_speed.py DATA DOWNWARD

DATA has DOMAIN/train with SAS files. DOWNWARD is the program `downward/builds/release/bin/downward` of the
package up-fast-downward, which is GPL and best kept in an environment of its own. Both planners alternate
among all four heuristics for half a second of CPU time, on the tasks at the quartiles of each domain's file
sizes. Reading and preparing a task are left out on both sides.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from designer.planning.planner import load_kernels
from designer.planning.policies import FIXED, SHIPPED_DOMAINS, Policy, resolve_policy
from designer.planning.sas import read_sas
from designer.planning.search import Search

SECONDS = 0.5
ALTERNATION = f"eager(alt([single(ff()),single(cg()),single(cea()),single(add())]),max_time={SECONDS})"
STEPS_BETWEEN_CLOCKS = 64


def peer_rates(program: str, path: Path) -> np.ndarray:
    """Expansions and evaluated states a second."""
    with tempfile.TemporaryDirectory() as folder, path.open() as task:
        log = subprocess.run(
            [program, "--search", ALTERNATION], stdin=task, cwd=folder, capture_output=True, text=True
        ).stdout
    *counts, seconds = (
        float(re.findall(rf"{name} ([\d.]+)", log)[-1]) for name in ("Expanded", "Evaluated", "Search time:")
    )
    return np.array(counts) / seconds


def own_rates(policy: Policy, path: Path) -> tuple[np.ndarray, float]:
    """And the share of the time that the policy's decisions take."""
    search = Search(read_sas(path))
    began, deciding = time.process_time(), 0.0
    search.start()
    schedules = policy.schedules(search, np.random.default_rng(0))
    while not search.is_over and (before := time.process_time()) - began < SECONDS:
        schedule = next(schedules)
        deciding += time.process_time() - before
        for part in np.split(schedule, range(STEPS_BETWEEN_CLOCKS, len(schedule), STEPS_BETWEEN_CLOCKS)):
            if time.process_time() - began < SECONDS:
                search.advance(part)
    seconds = time.process_time() - began
    return np.array([search.expansions, search.states]) / seconds, deciding / seconds


def quartiles(folder: Path) -> list[Path]:
    files = sorted(folder.glob("*.sas"), key=lambda path: (path.stat().st_size, path.name))
    return [files[len(files) * quarter // 4] for quarter in (1, 2, 3)]


def compare(data: Path, program: str) -> None:
    load_kernels()
    print("domain\tproblem\texpansions/s\tFast Downward's\tratio\tratio of states/s\tshare of decisions")
    for domain in SHIPPED_DOMAINS:
        learned = resolve_policy(domain)
        for path in quartiles(data / domain / "train"):
            (own, _), peer = own_rates(FIXED["alternation"], path), peer_rates(program, path)
            figures = f"{own[0]:.0f}", f"{peer[0]:.0f}", *(f"{ratio:.1f}" for ratio in own / peer)
            print(domain, path.stem, *figures, f"{own_rates(learned, path)[1]:.3f}", sep="\t", flush=True)


if __name__ == "__main__":
    compare(Path(sys.argv[1]), str(Path(sys.argv[2]).resolve()))
