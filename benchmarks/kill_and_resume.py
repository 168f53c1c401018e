"""Kill `evodesigner run` at random moments, and check its history against the objective's own log.

python benchmarks/kill_and_resume.py --kills 20
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

WORKERS = 3
EVALUATIONS_PER_KILL = 40
# Logs its trial, point and value as its last act. Arguments: the trial, x and y.
OBJECTIVE = """
sleep 0.05
value=$(awk -v x="$2" -v y="$3" 'BEGIN { printf "%.17g", (x - 0.3)^2 + 10 * (y + x * x)^2 }')
echo "$value"
echo "$1 $2 $3 $value" >> calls.log
"""

Evaluation = tuple[float, ...]


def history(folder: Path) -> list[Evaluation]:
    """Its complete lines, as (trial, x, y, value)."""
    path = folder / "space-run" / "history.csv"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [tuple(float(row[key]) for key in ("trial", "x", "y", "value")) for row in csv.DictReader(lines)]


def calls(folder: Path) -> Counter[Evaluation]:
    return Counter(
        tuple(map(float, line.split())) for line in (folder / "calls.log").read_text().splitlines()
    )


def kill_once(
    command: list[str], folder: Path, generator: np.random.Generator, *, in_start_up: bool
) -> Counter[Evaluation]:
    """Either while the run is starting and replaying its journal, or soon after its next result.

    Returns the calls that had been logged just before.
    """
    attempts, before = folder / "space-run" / "attempts.jsonl", len(history(folder))
    written = attempts.stat().st_mtime_ns if attempts.exists() else 0
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while attempts.stat().st_mtime_ns == written if in_start_up else len(history(folder)) <= before:
        if process.poll() is not None:
            raise RuntimeError(f"the run ended by itself, with status {process.returncode}")
        time.sleep(0.005)
    time.sleep(generator.uniform(0, 0.4))
    finished = calls(folder)
    process.kill()
    process.wait()
    return finished


def measure(folder: Path, kills: int, seed: int) -> dict[str, int]:
    generator, budget = np.random.default_rng(seed), EVALUATIONS_PER_KILL * (kills + 1)
    (folder / "space.toml").write_text("x = [-2, 2]\ny = [-2, 2]\n")
    (folder / "objective.sh").write_text(OBJECTIVE)
    command = [str(Path(sys.executable).with_name("evodesigner")), "run", "--space", "space.toml"]
    command += ["--budget", str(budget), "--workers", str(WORKERS), "--seed", str(seed)]
    command += ["--", "sh", "objective.sh", "{trial}", "{x}", "{y}"]
    calls_when_recorded: dict[Evaluation, int] = {}
    calls_when_finished: dict[Evaluation, int] = {}
    for kill in range(kills):
        finished = kill_once(command, folder, generator, in_start_up=kill % 4 == 3)
        calls_when_finished = dict(finished) | calls_when_finished
        so_far = calls(folder)
        calls_when_recorded = {row: so_far[row] for row in history(folder)} | calls_when_recorded
    result = json.loads(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout)
    rows, logged = history(folder), calls(folder)
    return {
        "kills": kills,
        "budget": budget,
        "evaluations": result["nfev"],
        "distinct_trials": len({row[0] for row in rows}),
        "recorded_before_a_kill": len(calls_when_recorded),
        "recorded_then_lost": len(calls_when_recorded.keys() - set(rows)),
        "recorded_then_repeated": sum(logged[row] > count for row, count in calls_when_recorded.items()),
        "recorded_but_never_run": len(set(rows) - logged.keys()),
        "run_but_never_recorded": len(logged.keys() - set(rows)),
        # The objective logs before it exits, so a kill in between is counted here.
        "logged_before_a_kill_and_run_again": sum(
            logged[row] > count for row, count in calls_when_finished.items()
        ),
        "logged_twice": logged.total() - len(logged),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder), options.kills, options.seed)
    print(json.dumps(figures, indent=2))
    sys.exit(any(count for name, count in figures.items() if "_then_" in name or "_never_" in name))


if __name__ == "__main__":
    main()
