"""Runs whatever a suite still lacks, in parallel, and gathers the curves."""

import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from designer.benchmarking.meter import measure
from designer.benchmarking.solvers import Solver
from designer.benchmarking.store import Run, RunFile
from designer.benchmarking.suites import Case
from designer.problems.problem import Problem
from designer.processes import worker_pool
from modular_ec.compiled import Floats

PROBE_TOLERANCE = 1e-7  # relative; wide enough for another machine's rounding


@dataclass(frozen=True, eq=False)
class Results:
    solvers: list[str]
    groups: list[dict[str, str]]  # of each case
    curves: Floats  # (solvers, cases, checkpoints)
    seconds: Floats  # (solvers, cases), CPU time with the objective's included
    optima: Floats | None  # (cases,), if all are known


class _Facts(NamedTuple):
    budget: int
    probe: float
    optimum: float | None

    def fit(self, run: Run | None) -> bool:
        """Whether a stored run was made on the problem as it is now."""
        return (
            run is not None
            and run.budget == self.budget
            and np.allclose(run.probe, self.probe, rtol=PROBE_TOLERANCE, atol=0, equal_nan=True)
        )


def run_suite(
    cases: Sequence[Case],
    solvers: Sequence[Solver],
    folder: Path,
    *,
    noise: float = 0.0,
    workers: int | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Results:
    """Each run is appended to its solver's file in `folder` as it ends, so an interrupted call resumes."""
    files = {solver.name: RunFile(folder / f"{solver.name}.tsv", solver.fingerprint) for solver in solvers}
    runs = {name: file.load() for name, file in files.items()}
    pool = worker_pool(workers)
    try:
        facts = list(pool.map(_examine, cases))
        pending = {
            pool.submit(_run, solver, case, noise): solver.name
            for solver in solvers
            for case, fact in zip(cases, facts, strict=True)
            if not fact.fit(runs[solver.name].get(case.name))
        }
        for done, future in enumerate(as_completed(pending), start=1):
            run, name = future.result(), pending[future]
            files[name].append(run)
            runs[name][run.case] = run
            on_progress(done, len(pending))
    finally:
        pool.shutdown(cancel_futures=True)
    table = [[by_case[case.name] for case in cases] for by_case in runs.values()]
    optima = [fact.optimum for fact in facts]
    return Results(
        list(runs),
        [case.groups for case in cases],
        np.array([[run.curve for run in row] for row in table]),
        np.array([[run.seconds for run in row] for row in table]),
        None if None in optima else np.array(optima),
    )


def _probe(problem: Problem) -> float:
    return float(problem([np.random.default_rng(0).uniform(*problem.bounds.T)])[0])


def _examine(case: Case) -> _Facts:
    problem = case.build()
    return _Facts(problem.budget, _probe(problem), problem.optimum)


def _run(solver: Solver, case: Case, noise: float) -> Run:
    problem = case.build()
    probe = _probe(problem)  # before the clock starts: the first call loads the compiled objective
    started = time.process_time()
    # The peers warn of flat regions and overflow by the thousand.
    with warnings.catch_warnings(action="ignore"):
        curve = measure(solver.solve, problem, crc32(case.name.encode()), noise)
    return Run(case.name, problem.budget, probe, time.process_time() - started, curve)
