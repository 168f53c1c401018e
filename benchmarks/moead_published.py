"""The 24 cases of MA-DAC's study: mean IGD of each baseline and of the shipped policy, beside the published.

Runs are stored, and only missing ones are made. Delete a method from the file to measure it again.

Run: OMP_NUM_THREADS=1 python benchmarks/moead_published.py [METHOD=RUNS ...]
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.stats import ranksums

from designer.files import write_atomically
from designer.multiobjective.baselines import play_baseline, play_trained
from designer.multiobjective.problems import benchmark
from modular_ec.multiobjective.indicators import normalised_igd
from modular_ec.multiobjective.pareto import well_spread

STORE = Path(__file__).parent / "results" / "moead" / "published.json"
# Xue et al. (2022), mean of 30 runs with 3, 5 and 7 objectives: plain MOEA/D, then MA-DAC.
PUBLISHED = {
    "DTLZ2": ((0.04605, 0.3006, 0.4455), (0.03807, 0.2442, 0.3944)),
    "WFG4": ((0.05761, 0.3442, 0.4529), (0.05200, 0.1868, 0.3033)),
    "WFG6": ((0.06938, 0.3518, 0.4869), (0.04831, 0.1942, 0.3112)),
    "DTLZ4": ((0.06231, 0.3133, 0.4374), (0.06700, 0.2995, 0.4182)),
    "WFG5": ((0.06327, 0.3350, 0.4101), (0.04730, 0.1811, 0.3206)),
    "WFG7": ((0.05811, 0.3572, 0.5236), (0.04066, 0.1858, 0.3258)),
    "WFG8": ((0.08646, 0.4258, 0.5816), (0.07901, 0.2479, 0.4127)),
    "WFG9": ((0.05817, 0.3633, 0.5538), (0.04159, 0.1832, 0.3278)),
}
CASES = [(name, objectives) for name in PUBLISHED for objectives in (3, 5, 7)]
PLAIN, MA_DAC = (np.array([figures[k] for figures in PUBLISHED.values()]).ravel() for k in range(2))

Results = dict[str, dict[str, list[dict[str, float]]]]


def measure(method: str, name: str, objectives: int, seed: int) -> dict[str, float]:
    problem = benchmark(name, objectives)
    igds, costs = (
        play_trained(None, problem, seed) if method == "shipped" else play_baseline(method, problem, seed)
    )
    figures = {"best": igds.min(), "final": igds[-1], "best_at_half": igds[: len(igds) // 2 + 1].min()}
    if method == "shipped":
        for label, part in (("returned", costs), ("returned_at_half", costs[: len(costs) // 2])):
            figures[label] = normalised_igd(part[well_spread(part)], problem.front)
    return {label: round(float(value), 5) for label, value in figures.items()}


def runs_of(results: Results, method: str, figure: str) -> list[list[float]]:
    return [[run[figure] for run in results[method][f"{name}-{m}"]] for name, m in CASES]


def report(results: Results) -> None:
    means = {
        (method, figure): np.array([np.mean(runs) for runs in runs_of(results, method, figure)])
        for method, cases in results.items()
        for figure in cases["DTLZ2-3"][0]
    }
    columns = {"published MOEA/D": PLAIN, "published MA-DAC": MA_DAC}
    columns |= {" ".join(key): values for key, values in means.items() if key[1] in ("best", "returned")}
    print("| Case |", " | ".join(columns), "|")
    for row, (name, objectives) in enumerate(CASES):
        print(
            f"| {name}, {objectives} |", " | ".join(f"{values[row]:.4f}" for values in columns.values()), "|"
        )
    for (method, figure), values in means.items():
        ratios = values / MA_DAC
        print(
            f"{method} {figure}, {min(map(len, results[method].values()))} runs: "
            f"{np.exp(np.log(ratios).mean()):.3f} of MA-DAC's; "
            f"within 5% or better on {(ratios <= 1.05).sum()}, better on {(ratios < 1).sum()}"
        )
    if "moead" in results:
        print(
            "plain MOEA/D within 5% of its published figure on",
            (abs(means["moead", "best"] / PLAIN - 1) <= 0.05).sum(),
        )
    for rival in [method for method in ("constant", "steady") if {method, "shipped"} <= set(results)]:
        tests = list(map(ranksums, runs_of(results, "shipped", "best"), runs_of(results, rival, "best")))
        signs = [np.sign(test.statistic) for test in tests if test.pvalue < 0.05]
        ahead = (means["shipped", "best"] < means[rival, "best"]).sum()
        print(f"ahead of {rival} on {ahead}; significantly on {signs.count(-1)}, behind on {signs.count(1)}")


def main() -> None:
    results: Results = json.loads(STORE.read_text()) if STORE.exists() else {}
    STORE.parent.mkdir(exist_ok=True)
    for method, count in (argument.split("=") for argument in sys.argv[1:]):
        for seed in range(int(count)):
            for name, objectives in CASES:
                if len(runs := results.setdefault(method, {}).setdefault(f"{name}-{objectives}", [])) == seed:
                    runs.append(measure(method, name, objectives, seed))
            write_atomically(STORE, json.dumps(results).encode())
    report(results)


if __name__ == "__main__":
    main()
