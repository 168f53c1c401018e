"""The default method beside morl-baselines' Pareto Q-learning: hypervolume, and the time to reach it.

Each run is a process of its own. The peer has the settings of its example, is capped, and is charged only
until it first reached its final hypervolume, which no user could know. Ours is charged in full.

Run: OMP_NUM_THREADS=1 python benchmarks/morl_peer.py [--seeds N] [--peer PYTHON [--store]]

PYTHON is the interpreter of an environment with morl-baselines and moocore. Without it, the peer's stored
results are shown, whose times come from another machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

STORED = Path(__file__).parent / "results" / "morl" / "morl-baselines.json"
GAMMA = 0.99
REFERENCES = {
    "deep-sea-treasure-concave-v0": [0.0, -25.0],
    "deep-sea-treasure-mirrored-v0": [0.0, -25.0],
    "fruit-tree-v0": [0.0] * 6,
}
PEER_CPU_SECONDS = 20
PEER_STEPS_PER_LOOK = 250
TIMES = ("import_wall", "import_cpu", "learn_wall", "learn_cpu")
OFFLINE = {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}


def clocks() -> list[float]:
    return [time.perf_counter(), time.process_time()]


def since(start: list[float]) -> list[float]:
    return [now - then for now, then in zip(clocks(), start, strict=True)]


def share_of_true_front(name: str, front: list) -> float:
    import mo_gymnasium
    import moocore

    truth = mo_gymnasium.make(name).unwrapped.pareto_front(GAMMA)
    found, best = (moocore.hypervolume(each, ref=REFERENCES[name], maximise=True) for each in (front, truth))
    return round(found / best, 5)


def ours(name: str, seed: int) -> tuple[float, list[float]]:
    start = clocks()
    from designer.morl import solve

    imported, start = since(start), clocks()
    front = solve(name, gamma=GAMMA, seed=seed).front
    times = imported + since(start)
    return share_of_true_front(name, front), times


def peer(name: str, seed: int) -> tuple[float, list[float]]:
    start = clocks()
    import mo_gymnasium
    import numpy as np
    from morl_baselines.multi_policy.pareto_q_learning.pql import PQL

    imported = since(start)
    training, testing = mo_gymnasium.make(name), mo_gymnasium.make(name)
    reference = np.array(REFERENCES[name])
    agent = PQL(
        training, reference, GAMMA, epsilon_decay_steps=50_000, final_epsilon=0.2, seed=seed, log=False
    )
    spent, best, spent_at_best = np.zeros(2), 0.0, [0.0, 0.0]
    claimed = None
    while spent[1] < PEER_CPU_SECONDS and best < 1:
        start = clocks()
        targets = agent.train(agent.global_step + PEER_STEPS_PER_LOOK, testing)
        spent += since(start)
        if targets != claimed:
            claimed, front = targets, [agent.track_policy(target, testing) for target in targets]
            if (share := share_of_true_front(name, front)) > best:
                best, spent_at_best = share, spent.tolist()
    return best, imported + spent_at_best


def runs(python: str, solver: str, seeds: int) -> dict[str, list[dict[str, float]]]:
    def run(name: str, seed: int) -> dict[str, float]:
        command = [python, __file__, "--one", solver, name, str(seed)]
        done = subprocess.run(command, env=os.environ | OFFLINE, capture_output=True, text=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    return {name: [run(name, seed) for seed in range(seeds)] for name in REFERENCES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--store", action="store_true")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        solver, name, seed = arguments.one
        share, times = {"ours": ours, "peer": peer}[solver](name, int(seed))
        print(json.dumps({"share": share} | {key: round(t, 3) for key, t in zip(TIMES, times, strict=True)}))
        return
    if arguments.peer:
        theirs = runs(arguments.peer, "peer", arguments.seeds)
        if arguments.store:
            STORED.write_text(json.dumps({"version": 1, "runs": theirs}, indent=1) + "\n", "utf-8")
    else:
        theirs = json.loads(STORED.read_text("utf-8"))["runs"]
    results = {"morl-baselines": theirs, "evodesigner": runs(sys.executable, "ours", arguments.seeds)}
    for name in REFERENCES:
        print(f"{name}: shares of the true hypervolume, and median seconds")
        for solver, by_name in results.items():
            times = "  ".join(f"{key} {median(run[key] for run in by_name[name]):.2f}" for key in TIMES)
            print(f"  {solver:15}{[run['share'] for run in by_name[name]]}  {times}")


if __name__ == "__main__":
    main()
