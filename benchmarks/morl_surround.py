"""Surround: the speed of training, and the trained front beside random and standing drones.

A step is one step of one team's environment, whatever its number of drones, summed over all trade-offs.
The time includes learning, and excludes imports, probing and evaluation.

Run: python benchmarks/morl_surround.py speed [cpu|cuda] [STEPS], or front [cpu|cuda]
"""

import sys
import time

import moocore
import numpy as np
import torch

from designer.morl import solve
from designer.morl.decomposition import Round
from designer.morl.recipe import MorlSettings
from designer.morl.solver import Solver
from designer.morl.task import Task

GAMMA = 0.99
REFERENCE = [-10.0, -10.0]
RANDOM_EPISODES = 50


def speed(device: str = "cpu", steps: str = "100000") -> None:
    for name in ("surround-v0", "surround-pair-v0"):
        for trade_offs in (1, 10, 30):
            solver = Solver(name, MorlSettings(trade_offs=trade_offs, device=device, steps=2000))
            (mappo,), generator = solver.searches, np.random.default_rng(0)
            mappo.train(Round(1, 0.0, generator))
            before, wall, cpu = solver.task.steps, time.perf_counter(), time.process_time()
            mappo.train(Round(int(steps), 0.0, generator))
            if device == "cuda":
                torch.cuda.synchronize()
            taken, wall, cpu = (
                solver.task.steps - before,
                time.perf_counter() - wall,
                time.process_time() - cpu,
            )
            print(
                f"{name}, {trade_offs} trade-offs: {taken / wall:,.0f} steps a second, "
                f"{taken / cpu:,.0f} a CPU second"
            )


def front(device: str = "cpu") -> None:
    task, generator = Task("surround-v0", GAMMA), np.random.default_rng(0)
    standing = task.play(lambda *_: np.zeros(task.actions.width), 0).total
    random = [task.play(lambda *_: task.actions.draw(generator), 0).total for _ in range(RANDOM_EPISODES)]
    start = time.process_time()
    found = solve("surround-v0", gamma=GAMMA, device=device)
    print(f"trained for {time.process_time() - start:.0f} CPU seconds")
    fronts = {
        "standing still": np.array([standing]),
        "random, mean": np.mean(random, axis=0, keepdims=True),
        "random, luckiest episodes": moocore.filter_dominated(np.array(random), maximise=True),
        "trained": found.front,
    }
    for name, points in fronts.items():
        volume = moocore.hypervolume(points, ref=REFERENCE, maximise=True)
        ends = points[np.unique(points.argmax(axis=0))].round(2).tolist()
        print(f"{name}: {len(points)} points, hypervolume {volume:.0f}, ends {ends}")


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or sys.exit(__doc__)
    {"speed": speed, "front": front}[part](*arguments)
