"""The ranking table of Blot et al. (LION 2018) for up to 100 jobs, rerun at equal evaluations.

With --uncapped, a core run does not stop at n² evaluations. Runs that are stored in results/flowshop are
not repeated: delete a study's file to make all anew, in 6 CPU minutes.

Run: OMP_NUM_THREADS=1 python benchmarks/flowshop_study.py FOLDER [--uncapped]
"""

import csv
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from flowshop_instances import BUDGET, RESULTS, Instance, read_instances
from scipy import stats

from designer.permutation import APPROACHES, FlowShop, solve
from modular_ec.compiled import Floats, Integers

SEEDS, MOST_JOBS, SIGNIFICANCE = (0, 1), 100, 0.05
# The published ranks on 20, 50 and 100 jobs, each with 5, 10 and 20 machines.
PUBLISHED = {
    "3 arms": {
        "imp": "555 555 555",
        "imp-ndom": "443 444 412",
        "ndom": "113 111 111",
        "rand_3": "111 111 112",
        "greedy_3": "111 111 112",
    },
    "2 arms": {
        "imp-ndom": "443 444 444",
        "ndom": "113 111 111",
        "rand_2": "111 111 112",
        "greedy_2": "111 111 112",
    },
    "long-term, random": {
        "rand_3": "442 444 444",
        "rand_ltl_50": "312 111 333",
        "rand_ltl_20": "112 111 111",
        "rand_2": "111 111 111",
    },
    "long-term, greedy": {
        "greedy_3": "111 144 444",
        "greedy_ltl_50": "111 111 333",
        "greedy_ltl_20": "111 131 111",
        "greedy_2": "111 111 111",
    },
}
NAMES = list(dict.fromkeys(["default", *(name for group in PUBLISHED.values() for name in group)]))


def measure(instances: dict[str, Instance], *, is_uncapped: bool) -> dict[str, Floats]:
    """By approach: (sizes, runs, 3) with the hypervolume and the gaps of both ends."""
    stored = {}
    with (RESULTS / ("study-uncapped.tsv" if is_uncapped else "study.tsv")).open("a+", newline="") as file:
        file.seek(0)
        for approach, name, seed, *values in csv.reader(file, delimiter="\t"):
            stored[approach, name, int(seed)] = [float(value) for value in values]
        for approach, (name, instance), seed in product(NAMES, instances.items(), SEEDS):
            if (approach, name, seed) not in stored:
                settings = APPROACHES[approach]
                if is_uncapped and approach != "default":
                    settings = replace(settings, core_evaluations=BUDGET)
                front = solve(FlowShop(instance.times), budget=BUDGET, seed=seed, settings=settings).costs
                values = [round(instance.hypervolume(front), 6), *instance.gaps(front).round(3)]
                print(approach, name, seed, *values, sep="\t", file=file, flush=True)
                stored[approach, name, seed] = values
    sizes = len({instance.size for instance in instances.values()})
    return {
        approach: np.reshape([stored[approach, *run] for run in product(instances, SEEDS)], (sizes, -1, 3))
        for approach in NAMES
    }


def is_better(first: Floats, second: Floats) -> bool:
    """By Wilcoxon's paired test, two-sided."""
    differences = (first - second)[first != second]
    if not len(differences):
        return False
    is_ahead = stats.rankdata(abs(differences)) @ np.sign(differences) > 0
    return bool(is_ahead and stats.wilcoxon(differences).pvalue < SIGNIFICANCE)


def ranks(volumes: Floats) -> Integers:
    """1 + the number of significantly better approaches, if Friedman's test finds any difference."""
    if not stats.friedmanchisquare(*volumes).pvalue < SIGNIFICANCE:
        return np.ones(len(volumes), int)
    return np.array([1 + sum(is_better(other, own) for other in volumes) for own in volumes])


def main() -> None:
    instances = {
        name: each for name, each in read_instances(Path(sys.argv[1])).items() if len(each.times) <= MOST_JOBS
    }
    results = measure(instances, is_uncapped="--uncapped" in sys.argv)
    sizes = list(dict.fromkeys(instance.size for instance in instances.values()))

    print("| Comparison | Approach | Ours | Published | Mean, ours | Mean, published | Equal |")
    for title, group in PUBLISHED.items():
        volumes = np.array([results[name][..., 0] for name in group])
        table = np.array([ranks(volumes[:, size]) for size in range(len(sizes))]).T
        for (name, published), ours in zip(group.items(), table, strict=True):
            theirs = np.array([int(digit) for digit in published.replace(" ", "")])
            digits = " ".join("".join(map(str, three)) for three in ours.reshape(-1, 3))
            means = f"{ours.mean():.1f} | {theirs.mean():.1f}"
            print(f"| {title} | {name} | {digits} | {published} | {means} | {(ours == theirs).sum()} |")

    print("\n| Mean hypervolume |", " | ".join(sizes), "|")
    for name, result in results.items():
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in result[..., 0].mean(axis=1)), "|")
    for column, end in enumerate(("makespan", "flowtime"), 1):
        gaps = results["default"][..., column].mean(axis=1)
        print(f"| default: gap in {end}, % |", " | ".join(f"{gap:.2f}" for gap in gaps), "|")
    for size, default, *others in zip(sizes, *(result[..., 0] for result in results.values()), strict=True):
        beaten = sum(is_better(default, other) for other in others)
        print(f"{size}: the default is significantly better than {beaten} of {len(others)} approaches")


if __name__ == "__main__":
    main()
