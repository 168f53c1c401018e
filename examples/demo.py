"""Design an optimiser from 300 samples of a five-atom cluster's energy, and run it."""

from pathlib import Path

import designer
from designer.problems.lennard_jones import lennard_jones
from service.tables import read_samples

SAMPLES = Path(__file__).parent.parent / "datasets" / "lennard_jones_5.csv"


def main() -> None:
    print("The first run compiles the kernels, which takes a while. Later runs reuse them.\n", flush=True)
    problem, samples = lennard_jones(), read_samples(SAMPLES)
    plan = designer.design(samples.x, samples.y, problem.bounds, budget=problem.budget)
    print(f"Designed from the {len(samples.y)} samples of {problem.dimension} variables in {SAMPLES.name}:")
    print(plan.workflow.tree(), *plan.notes, sep="\n", flush=True)

    result = designer.minimize(
        problem,
        problem.bounds,
        budget=problem.budget,
        design=plan,
        samples=(samples.x, samples.y),
        vectorized=True,
        seed=0,
    )
    print(f"\nBest sample    {samples.y.min():.9f}")
    print(f"Best found     {result.fun:.9f}  after {result.nfev} evaluations")
    print(f"Known minimum  {problem.optimum:.9f}  (the gap is {abs(result.fun - problem.optimum):.1e})")
    print(f"\nWhere the evaluations went:\n{result.explanation}")


if __name__ == "__main__":
    main()
