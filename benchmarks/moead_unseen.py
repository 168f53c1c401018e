"""`designer.pareto` against pymoo's NSGA-II, NSGA-III and MOEA/D, on fronts that nothing was tuned on.

A peer gets the better of two answers: its last population, or our choice of 210 from all that it evaluated.
Runs are stored, and only missing ones are made. `speed` stores nothing and takes half a minute.

Run: OMP_NUM_THREADS=1 python benchmarks/moead_unseen.py [SOLVER=RUNS ... | speed]
"""

import json
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import designer
from designer.files import write_atomically
from modular_ec.compiled import Floats
from modular_ec.multiobjective.indicators import hypervolume
from modular_ec.multiobjective.pareto import non_dominated, well_spread
from modular_ec.multiobjective.weights import divisions_for, lattice

STORE = Path(__file__).parent / "results" / "moead" / "unseen.json"
PEERS = ("nsga2", "nsga3", "moead")
# For each budget, the peers' least population.
POPULATIONS = {1000: 28, 10_000: 100}


class Case(NamedTuple):
    """`optimum` is the best value of the distance variables in the unit box. `bend` changes the costs."""

    name: str
    objectives: int
    optimum: float
    bend: Callable[[Floats], Floats] = np.asarray


def inverted_plane(costs: Floats) -> Floats:
    return costs.sum(axis=1, keepdims=True) - costs


def inverted_sphere(costs: Floats) -> Floats:
    return np.linalg.norm(costs, axis=1, keepdims=True) - costs


def scaled(costs: Floats) -> Floats:
    return costs * 30.0 ** np.arange(costs.shape[1])


CASES = {
    "ZDT3, 2": Case("zdt3", 2, 0.0),
    "Kursawe, 2": Case("kursawe", 2, np.nan),
    "DTLZ7, 3": Case("dtlz7", 3, 0.0),
    "DTLZ7, 5": Case("dtlz7", 5, 0.0),
    "WFG2, 3": Case("wfg2", 3, 0.35),
    "DTLZ5, 3": Case("dtlz5", 3, 0.5),
    "DTLZ5, 5": Case("dtlz5", 5, 0.5),
    "DTLZ6, 3": Case("dtlz6", 3, 0.0),
    "WFG3, 4": Case("wfg3", 4, 0.35),
    "inverted DTLZ1, 3": Case("dtlz1", 3, 0.5, inverted_plane),
    "inverted DTLZ2, 3": Case("dtlz2", 3, 0.5, inverted_sphere),
    "inverted DTLZ2, 5": Case("dtlz2", 5, 0.5, inverted_sphere),
    "scaled ZDT1, 2": Case("zdt1", 2, 0.0, scaled),
    "scaled DTLZ1, 3": Case("dtlz1", 3, 0.5, scaled),
    "scaled convex DTLZ2, 3": Case("dtlz2", 3, 0.5, lambda costs: scaled(costs ** np.array([4, 4, 2]))),
    "scaled DTLZ2, 4": Case("dtlz2", 4, 0.5, scaled),
}


class Recorded(Problem):
    """A case on the unit box, which keeps the costs of all that it evaluates."""

    def __init__(self, case: Case) -> None:
        self.positions = 2 * (case.objectives - 1) if "wfg" in case.name else case.objectives - 1
        options = {"n_obj": case.objectives, "n_var": self.positions + (5 if case.name == "dtlz1" else 10)}
        self.case, self.inner = case, get_problem(case.name, **(options if case.objectives > 2 else {}))
        self.evaluated: list[Floats] = []
        super().__init__(n_var=self.inner.n_var, n_obj=case.objectives, xl=0.0, xu=1.0)

    def costs(self, unit: Floats) -> Floats:
        out: dict[str, Floats] = {}
        self.inner._evaluate(self.inner.xl + unit * (self.inner.xu - self.inner.xl), out)
        return self.case.bend(out["F"])

    def _evaluate(self, unit: Floats, out: dict[str, Floats], *args: object, **kwargs: object) -> None:
        out["F"] = self.costs(unit)
        self.evaluated.append(out["F"])


@cache
def box(case: Case) -> tuple[Floats, Floats]:
    """The ideal and the nadir point of a sample of the true front."""
    problem = Recorded(case)
    if case.name == "kursawe":
        unit = 0.5 + np.mgrid[0:1:60j, 0:1:60j, 0:1:60j].reshape(3, -1).T * -0.16
    else:
        unit = np.random.default_rng(0).uniform(-0.1, 1.1, (5000, problem.n_var)).clip(0, 1)
        if "wfg" in case.name:  # Its positions are means of pairs, which would seldom reach a corner.
            unit[:, 1 : problem.positions : 2] = unit[:, : problem.positions : 2]
        unit[:, problem.positions :] = case.optimum
    costs = problem.costs(unit)
    front = costs[non_dominated(costs)]
    return front.min(axis=0), front.max(axis=0)


def score(case: Case, costs: Floats) -> float:
    """The share of the box from the ideal point to 1.1 times the way to the nadir that is dominated."""
    ideal, nadir = box(case)
    return round(hypervolume((costs - ideal) / (1.1 * (nadir - ideal)), 1.0), 5)


def solve(solver: str, case: Case, budget: int, seed: int) -> tuple[list[Floats], float]:
    """The solver's answers and its CPU seconds."""
    problem, start = Recorded(case), time.process_time()
    if solver == "evodesigner":
        bounds = [(0, 1)] * problem.n_var
        result = designer.pareto(
            problem.costs, bounds, n_objectives=case.objectives, budget=budget, seed=seed, vectorized=True
        )
        return [result.fun], time.process_time() - start
    size = POPULATIONS[budget]
    weights = lattice(case.objectives, divisions_for(case.objectives, size))
    algorithm = NSGA2(size) if solver == "nsga2" else NSGA3(weights) if solver == "nsga3" else MOEAD(weights)
    last = minimize(problem, algorithm, ("n_eval", budget), seed=seed).pop.get("F")
    seconds, costs = time.process_time() - start, np.vstack(problem.evaluated)
    return [last, costs[well_spread(costs)]], seconds


def report(results: dict[str, Any]) -> None:
    for budget in POPULATIONS:
        solvers = [solver for solver in ("evodesigner", *PEERS) if solver in results]
        table = np.array([[np.median(results[s][f"{label}, {budget}"]) for s in solvers] for label in CASES])
        print(f"| {budget} evaluations |", " | ".join(solvers), "|")
        for label, row in zip(CASES, table, strict=True):
            print(f"| {label} |", " | ".join(f"{value:.4f}" for value in row), "|")
        leads = table[:, :1] - table[:, 1:]
        print("ahead of each on", (leads > 0).sum(axis=0), "and of all on", (leads > 0).all(axis=1).sum())


def speed() -> None:
    for label in ("ZDT3, 2", "DTLZ7, 3", "inverted DTLZ2, 5"):
        solve("evodesigner", CASES[label], 1000, 0)  # Loads the kernels.
        ours = np.median([solve("evodesigner", CASES[label], 10_000, seed)[1] for seed in range(3)])
        theirs = solve("moead", CASES[label], 10_000, 0)[1]
        print(f"{label}: {ours:.3f} s against MOEA/D's {theirs:.2f} s, {theirs / ours:.0f} times as fast")


def main() -> None:
    results = json.loads(STORE.read_text()) if STORE.exists() else {}
    STORE.parent.mkdir(exist_ok=True)
    for solver, count in (argument.split("=") for argument in sys.argv[1:]):
        for seed in range(int(count)):
            for label, case in CASES.items():
                for budget in POPULATIONS:
                    if (
                        len(runs := results.setdefault(solver, {}).setdefault(f"{label}, {budget}", []))
                        == seed
                    ):
                        runs.append(max(score(case, costs) for costs in solve(solver, case, budget, seed)[0]))
            write_atomically(STORE, json.dumps(results).encode())
    report(results)


if __name__ == "__main__":
    speed() if sys.argv[1:] == ["speed"] else main()
