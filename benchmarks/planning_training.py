"""Train three policies for each published domain, with about 200,000 search steps each.

Run: python benchmarks/planning_training.py DATA RUNS [DOMAIN ...]

DATA has DOMAIN/train, with PDDL or SAS files. The models go to RUNS/DOMAIN-SEED/model, and the one that
ships is that with the best validation score. Finished runs are skipped.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from designer.planning.steering import INPUTS, LOG_SCALE
from designer.training.planning import PlanningRecipe, PlanningTrainer
from designer.training.q.task import Experience

SEEDS = (0, 1, 2)
RESULTS = Path(__file__).parent / "results" / "planning"
# Episodes are shorter in the easier domains, which therefore get more of them.
EPISODES_PER_ITERATION = {
    "barman": 7,
    "blocksworld": 9,
    "childsnack": 10,
    "rovers": 16,
    "sokoban": 10,
    "visitall": 7,
}


class StepCounter(ThreadPoolExecutor):
    """Plays in this process, so that the seeds share the memo of heuristic values."""

    steps = 0

    def submit(self, *call: Any) -> Any:  # type: ignore[override]
        future = super().submit(*call)
        if isinstance(episode := future.result(), Experience):
            self.steps += round(np.expm1(episode.states[-1, INPUTS.index("steps")] / LOG_SCALE))
        return future


def train(data: Path, runs: Path, domain: str, seed: int) -> None:
    recipe = PlanningRecipe(
        problems=str(data / domain / "train"),
        episodes_per_iteration=EPISODES_PER_ITERATION[domain],
        seed=seed,
    )
    began, trainer = time.process_time(), PlanningTrainer(recipe, runs / f"{domain}-{seed}")
    with StepCounter(1) as pool:
        rows = list(trainer.run(pool))
    if rows:
        summary = {
            "domain": domain,
            "seed": seed,
            "search_steps": pool.steps,
            "decisions": sum(row["steps"] for row in rows),
            "validation_scores": [
                round(row["validation_score"], 3) for row in rows if "validation_score" in row
            ],
            "cpu_seconds": round(time.process_time() - began),
        }
        with (RESULTS / "training.jsonl").open("a") as file:
            print(json.dumps(summary), file=file)


if __name__ == "__main__":
    data, runs, *domains = sys.argv[1:]
    RESULTS.mkdir(exist_ok=True)
    for domain in domains or EPISODES_PER_ITERATION:
        for seed in SEEDS:
            train(Path(data), Path(runs), domain, seed)
