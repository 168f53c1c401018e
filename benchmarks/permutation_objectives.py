"""`minimize` on orders of 50 items, beside a plain iterated local search and pymoo's genetic algorithm.

None is told the kind of problem. A figure is the mean excess, in per cent, over the best of a long run.

Run: OMP_NUM_THREADS=1 python benchmarks/permutation_objectives.py
"""

import numpy as np
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.operators.crossover.ox import OrderCrossover
from pymoo.operators.mutation.inversion import InversionMutation
from pymoo.operators.sampling.rnd import PermutationRandomSampling
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem
from scipy.spatial.distance import cdist

import designer
from designer.permutation import FlowShop, QuadraticAssignment, Settings, TravellingSalesman, solve
from designer.permutation.problems import OrderProblem
from modular_ec.permutation.search import LocalSearch

SIZE, INSTANCES, BUDGETS, LONG_BUDGET = 50, 5, (1_000, 20_000), 2_000_000
# First improvement among all four kinds of move, down to a local optimum; then a kick of the best order.
PLAIN = Settings(arms=["imp"], exploration_size=1, perturbation="kick", core_evaluations=10**9)


def problems(seed: int) -> dict[str, OrderProblem]:
    generator = np.random.default_rng([2018, seed])
    places = generator.random((SIZE, 2))
    distances, times = cdist(places, places), generator.integers(1, 100, (SIZE, 10))
    flows = generator.integers(1, 10, (SIZE, SIZE)) * (generator.random((SIZE, SIZE)) < 0.1)
    return {
        "tour": TravellingSalesman(distances),
        "assignment": QuadraticAssignment(flows, distances),
        "makespan": FlowShop(times, "makespan"),
        "flowtime": FlowShop(times, "flowtime"),
    }


def ours(problem: OrderProblem, budget: int, seed: int) -> float:
    return designer.minimize(
        lambda order: problem.costs(order)[0], designer.Permutation(SIZE), budget=budget, seed=seed
    ).fun


def plain(problem: OrderProblem, budget: int, seed: int) -> float:
    search, best = LocalSearch(SIZE, 1, budget, seed, settings=PLAIN), np.inf
    for spent in range(budget):
        proposal = search.ask(1, spent / budget)
        costs = problem.costs(proposal.points)
        search.tell(proposal, costs, None)
        best = min(best, costs.min())
    return best


def genetic(problem: OrderProblem, budget: int, seed: int) -> float:
    algorithm = GA(20, PermutationRandomSampling(), crossover=OrderCrossover(), mutation=InversionMutation())
    objective = FunctionalProblem(SIZE, lambda order: problem.costs(order)[0], xl=0, xu=SIZE - 1)
    return minimize(objective, algorithm, ("n_eval", budget), seed=seed).F[0]


def main() -> None:
    print("| Objective | Budget | Ours | Plain iterated local search | pymoo's GA |")
    for kind in problems(0):
        cases = [problems(seed)[kind] for seed in range(INSTANCES)]
        best = np.array([solve(case, budget=LONG_BUDGET, seed=0).costs[0, 0] for case in cases])
        for budget in BUDGETS:
            found = np.array(
                [
                    [solver(case, budget, seed) for seed, case in enumerate(cases)]
                    for solver in (ours, plain, genetic)
                ]
            )
            excess = 100 * (found / best - 1).mean(axis=1)
            print(f"| {kind} | {budget:,} |", " | ".join(f"{value:.1f}" for value in excess), "|", flush=True)


if __name__ == "__main__":
    main()
