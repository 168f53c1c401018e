"""Integer variables, constraints and asynchronous workers. See docs/benchmarking.md.

Run from the repository root: python benchmarks/real_problems.py [PART ...] [--model FOLDER]
"""

import argparse
import heapq
import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from zlib import crc32

import cma
import cocoex
import numpy as np
import real_problem_peers as peers
from threadpoolctl import threadpool_limits

import designer
from designer.benchmarking.meter import CHECKPOINTS, PRECISION, Meter, RunOver, Solve, measure
from designer.benchmarking.scores import ranks, share_of_targets
from designer.benchmarking.solvers import OURS, PEER_FINGERPRINT
from designer.benchmarking.store import Run, RunFile
from designer.problems.problem import Problem
from modular_ec.compiled import Floats

RESULTS = Path(__file__).parent / "results"
OPTUNA_FUNCTIONS = "1,8,12,17,21"  # one of each of BBOB's five groups
WORKERS = 32


def stored_curve(file: Path, case: str, budget: int, run: Callable[[], Floats]) -> Floats:
    """A peer's curve, which is made only if the file lacks it. COCO's problems never change."""
    runs = RunFile(file, PEER_FINGERPRINT)
    if (known := runs.load().get(case)) is None or known.budget != budget:
        started = time.process_time()
        curve = run()
        runs.append(known := Run(case, budget, 0.0, time.process_time() - started, curve))
    return known.curve


def coco_curve(suite: cocoex.Suite, case: str, budget: int, start: peers.Start) -> Floats:
    """The best feasible value at each checkpoint. A run ends early at COCO's final target."""
    coco = suite.get_problem(case)
    bounds = np.column_stack([coco.lower_bounds, coco.upper_bounds])
    integer = np.arange(coco.dimension) < coco.number_of_integer_variables
    x0 = coco.initial_solution if coco.number_of_constraints else None
    recorded = np.empty(1)

    def solve(meter: Meter, seed: int) -> None:
        def evaluate(x: Floats) -> tuple[float, Floats]:
            x = np.clip(x, *bounds.T)
            value, constraints = coco(x), np.empty(0) if x0 is None else coco.constraint(x)
            recorded[0] = value if (constraints <= 0).all() else np.inf
            meter(x[None, :])
            if coco.final_target_hit and recorded[0] <= coco.best_observed_fvalue1:
                meter.over = True
                raise RunOver
            return value, constraints

        start(peers.Task(evaluate, bounds, integer, x0, meter.remaining), seed)

    curve = measure(solve, Problem(case, lambda points: recorded, bounds, budget), crc32(case.encode()))
    coco.free()
    return curve


def compare(
    name: str, selection: str, per_variable: int, rivals: dict[str, peers.Start], model: str | None
) -> None:
    suite = cocoex.Suite(name, "instances:1", selection)
    cases = suite.ids()
    dimensions = np.array([int(case.rpartition("_d")[2]) for case in cases])
    finals = np.empty((1 + len(rivals), len(cases)))
    for column, case in enumerate(cases):
        budget = per_variable * int(dimensions[column])
        finals[0, column] = coco_curve(suite, case, budget, partial(peers.evodesigner, model=model))[-1]
        for row, (rival, start) in enumerate(rivals.items(), 1):
            file = RESULTS / f"{name}-{per_variable}" / f"{rival}.tsv"
            finals[row, column] = stored_curve(
                file, case, budget, partial(coco_curve, suite, case, budget, start)
            )[-1]
    table, levels = ranks(finals, absolute=PRECISION), np.unique(dimensions)
    print(f"\n{name}, {selection}, budget {per_variable}·d: {len(cases)} runs\n")
    print_row(
        ["solver", "mean rank", *(f"d = {level}" for level in levels), "we win / tie / lose"], is_head=True
    )
    for row, solver in enumerate([OURS, *rivals]):
        means = [table[row].mean(), *(table[row, dimensions == level].mean() for level in levels)]
        duel = ranks(finals[[0, row]], absolute=PRECISION)[0]
        record = " / ".join(str(np.count_nonzero(duel == rank)) for rank in (1, 1.5, 2))
        print_row([solver, *(f"{mean:.2f}" for mean in means), record if row else ""])


def print_row(cells: Sequence[str], *, is_head: bool = False) -> None:
    print(f"| {' | '.join(cells)} |" + f"\n{'|---' * len(cells)}|" * is_head, flush=True)


def mixint(model: str | None) -> None:
    for per_variable in (200, 1000):
        compare("bbob-mixint", "dimensions:5,10,20", per_variable, peers.MIXED_PEERS, model)
    for per_variable, dimensions in ((200, "5,10,20"), (1000, "5")):
        selection = f"dimensions:{dimensions} function_indices:{OPTUNA_FUNCTIONS}"
        compare("bbob-mixint", selection, per_variable, peers.MIXED_PEERS | peers.OPTUNA, model)


def constrained(model: str | None) -> None:
    compare("bbob-constrained", "dimensions:5,10", 200, peers.CONSTRAINED_PEERS, model)


class Cluster:
    """Asynchronous workers on a simulated clock. `times` has the moment of each result."""

    def __init__(self, model: str | None) -> None:
        self._model = model
        self.times, self.busy = [0.0], 0.0

    def solve(self, meter: Meter, seed: int) -> None:
        optimizer = designer.Optimizer(
            meter.bounds, budget=meter.budget, seed=seed, workers=WORKERS, model=self._model
        )
        generator = np.random.default_rng(seed)
        running: list[tuple[float, designer.Trial]] = []
        while True:
            for trial in optimizer.ask(WORKERS - len(running)):
                heapq.heappush(running, (self.times[-1] + generator.lognormal(), trial))
            self.busy += len(running) * (running[0][0] - self.times[-1]) / WORKERS
            moment, trial = heapq.heappop(running)
            self.times.append(moment)
            optimizer.tell(trial, meter(trial.x[None, :])[0])


def synchronous_pycma(meter: Meter, seed: int) -> None:
    options = peers.cma_options(meter.bounds, seed) | {"popsize": WORKERS}
    search = cma.CMAEvolutionStrategy(peers.inner_start(meter.bounds, seed)(), 1.0, options)
    while not search.stop():
        points = search.ask()
        search.tell(points, meter(points).tolist())


def bbob_problems(dimension: int, budget: int, instances: Iterable[int]) -> list[Problem]:
    bounds = np.tile([-5.0, 5.0], (dimension, 1))
    functions = [cocoex.BareProblem("bbob", f, dimension, i) for i in instances for f in range(1, 25)]
    return [Problem(each.id, each, bounds, budget, each.best_value()) for each in functions]


def workers(model: str | None) -> None:
    budget = 10_000
    problems = bbob_problems(10, budget, (1, 2, 3))
    clusters = [Cluster(model) for _ in problems]

    def curve(solve: Solve, problem: Problem) -> Floats:
        return measure(solve, problem, crc32(problem.name.encode()))

    file, optima = RESULTS / "bbob-workers" / "pycma.tsv", np.array([[each.optimum] for each in problems])
    ours = [curve(cluster.solve, problem) for cluster, problem in zip(clusters, problems, strict=True)]
    theirs = [
        stored_curve(file, each.name, budget, partial(curve, synchronous_pycma, each)) for each in problems
    ]
    our_shares, their_shares = (share_of_targets(curves - optima).mean(axis=0) for curves in (ours, theirs))
    # Durations do not depend on the points, so the runs that went on to the end give the clock for all.
    complete = [cluster for cluster in clusters if len(cluster.times) > budget]
    our_times = np.mean([cluster.times for cluster in complete], axis=0)[
        np.array(CHECKPOINTS) * budget // 1000
    ]
    durations = np.random.default_rng(0).lognormal(size=(10_000, WORKERS))
    their_time = durations.max(axis=1).mean() * budget / WORKERS
    our_busy = np.mean([cluster.busy / cluster.times[-1] for cluster in complete])
    their_busy = durations.mean() / durations.max(axis=1).mean()
    print(f"\nBBOB, d = 10, budget 1000·d, {WORKERS} workers: {len(problems)} runs\n")
    print_row(["solver", "final share of targets", "elapsed", "workers busy"], is_head=True)
    print_row([OURS, f"{our_shares[-1]:.3f}", f"{our_times[-1]:.0f}", f"{our_busy:.1%}"])
    print_row(["pycma", f"{their_shares[-1]:.3f}", f"{their_time:.0f}", f"{their_busy:.1%}"])
    if len(reached := our_times[our_shares >= their_shares[-1]]):
        print(
            f"\nWe reach pycma's final share by {reached[0]:.0f}, {reached[0] / their_time:.0%} of its time."
        )
    else:
        print("\nWe do not reach pycma's final share within the budget.")


def main() -> None:
    parts = {part.__name__: part for part in (mixint, constrained, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--model", help="a model folder in place of the shipped one")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is named {', '.join(unknown)}")
    warnings.simplefilter("ignore")  # the peers warn of flat regions by the thousand
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments.model)


if __name__ == "__main__":
    main()
