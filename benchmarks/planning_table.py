"""The published table in this planner: test problems solved within 10,000 steps.

Run: python benchmarks/planning_table.py DATA RUNS [DOMAIN ...]   to add what is missing to the stored results
     python benchmarks/planning_table.py                          to print the tables from them

DATA has DOMAIN/test, and RUNS the models of planning_training.py. Problems are taken in a shuffled order,
domain after domain, so that a part of the run is a fair sample. Every plan is replayed.
"""

import csv
import random
import sys
from functools import cache
from itertools import zip_longest
from pathlib import Path

import numpy as np
from planning_training import RESULTS, SEEDS

from designer.planning.heuristics import CEA, CG, HEURISTICS, LISTS, prepare, restricted
from designer.planning.limits import Limits
from designer.planning.memo import Memo, empty_memo
from designer.planning.policies import FIXED, SHIPPED_DOMAINS, resolve_policy
from designer.planning.problems import Problem, problems_in
from designer.planning.search import Search

STEP_CAP = 10_000
# A state is popped once from each list at most, so every unsolved run has made this many expansions.
EXPANSION_CAP = STEP_CAP // LISTS
LEARNED = [f"learned-{seed}" for seed in SEEDS]
POLICIES = [*LEARNED, *FIXED]
MEASURES = ("solved", "steps", "expansions")
COLUMNS = ["problem", *(f"{policy} {measure}" for policy in POLICIES for measure in MEASURES)]


def stored(domain: str) -> list[dict[str, str]]:
    path = RESULTS / f"{domain}.tsv"
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t")) if path.exists() else []


def solve(runs: Path, domain: str, problem: Problem, memo: Memo) -> None:
    task, row = problem.read(), [problem.file.stem]
    heuristics = prepare(task, HEURISTICS, Limits())

    @cache
    def measures(choice: str | Path) -> tuple[int, int, int]:
        policy = resolve_policy(choice)
        search = Search(task, restricted(heuristics, policy.heuristics), memo=memo)
        policy.drive(search, STEP_CAP)
        if search.is_solved:
            search.plan()
        return int(search.is_solved), search.steps, search.expansions

    # Where cg or cea is sure to equal add, its search is add's.
    stand_ins = {HEURISTICS[k]: "add" for k in (CG, CEA) if heuristics.needs_add[k]}
    models = [runs / f"{domain}-{seed}" / "model" for seed in SEEDS]
    for choice in (*models, *(stand_ins.get(name, name) for name in FIXED)):
        row += map(str, measures(choice))
    with (RESULTS / f"{domain}.tsv").open("a") as file:
        file.writelines("\t".join(line) + "\n" for line in ([row] if file.tell() else [COLUMNS, row]))


def run(data: Path, runs: Path, domains: list[str]) -> None:
    queues, memo = [], empty_memo(2**22)
    for domain in domains:
        problems, done = problems_in(data / domain / "test"), {row["problem"] for row in stored(domain)}
        random.Random(0).shuffle(problems)
        queues.append([(domain, problem) for problem in problems if problem.file.stem not in done])
    for turn in zip_longest(*queues):
        for domain, problem in filter(None, turn):
            solve(runs, domain, problem, memo)


def solved_within(domain: str, measure: str, cap: int) -> np.ndarray:
    """(problems, POLICIES)"""
    return np.array(
        [
            [row[f"{policy} solved"] == "1" and int(row[f"{policy} {measure}"]) <= cap for policy in POLICIES]
            for row in stored(domain)
        ]
    )


def report(measure: str, cap: int) -> None:
    domains = {domain: solved_within(domain, measure, cap) for domain in SHIPPED_DOMAINS}
    everything = np.vstack(list(domains.values()))
    print(f"\nWithin {cap:,} {measure}\n")
    print("| Domain | Problems | Learned (each seed) |", " | ".join(FIXED), "| Best single |")
    print("|---" * (len(FIXED) + 4) + "|")
    for name, solved in (domains | {"all": everything}).items():
        learned, fixed = np.split(solved.sum(0), [len(LEARNED)])
        hindsight = solved[:, [POLICIES.index(heuristic) for heuristic in HEURISTICS]].any(1).sum()
        cells = name, len(solved), f"{learned.mean():.1f} ({', '.join(map(str, learned))})", *fixed, hindsight
        print("|", " | ".join(map(str, cells)), "|")
    gains = everything[:, : len(LEARNED)].mean(1) - everything[:, POLICIES.index("alternation")]
    resampled = np.random.default_rng(0).choice(gains, (10_000, len(gains))).sum(1)
    low, high = np.percentile(resampled, [2.5, 97.5])
    print(
        f"\nMargin over alternation: {gains.sum():.1f} (95% over resampled problems: {low:.0f} to {high:.0f})"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        run(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or list(SHIPPED_DOMAINS))
    else:
        report("steps", STEP_CAP)
        report("expansions", EXPANSION_CAP)
