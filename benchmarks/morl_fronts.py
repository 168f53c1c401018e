"""The fronts that `designer.morl` finds, beside exact answers where there are any.

treasure       concave Deep Sea Treasure and Fruit Tree under the default method, 10 seeds
decomposition  MORL/D on concave Deep Sea Treasure: scalarisations and weight schedules, 10 seeds
fishwood       the exact expected utility of the learned policy, 3 seeds
others         the default on the other environments that need no extra; ENV_ID runs one of them
stopping       when to stop a Modular-EC run, beside stopping after a fixed number of evaluations

Run: OMP_NUM_THREADS=1 python benchmarks/morl_fronts.py PART ...
"""

import sys
import time
import warnings
from collections import deque
from functools import cache
from itertools import pairwise

import mo_gymnasium
import moocore
import numpy as np
from mo_gymnasium.envs.four_room.four_room import MAZE
from scipy.special import softmax

from designer.morl import PolicySet, solve
from designer.morl.policies import Network, Plan
from designer.morl.task import Task

CONCAVE = "deep-sea-treasure-concave-v0"
SEEDS = range(10)
# The discount, and the reference point if the true front is known.
OTHERS = {
    "resource-gathering-v0": (0.9, [-1, 0, 0]),
    "four-room-v0": (0.99, [0, 0, 0]),
    "minecart-v0": (0.98, [0, 0, -2]),
    "minecart-deterministic-v0": (0.98, [0, 0, -2]),
    "breakable-bottles-v0": (0.99, None),
    "fishwood-v0": (0.99, None),
    "mo-mountaincar-v0": (0.99, None),
    "mo-mountaincarcontinuous-v0": (0.99, None),
    "water-reservoir-v0": (0.99, None),
}


def timed(name: str, **settings: object) -> tuple[PolicySet, float]:
    start = time.process_time()
    return solve(name, **settings), time.process_time() - start


def true_front(name: str, gamma: float) -> np.ndarray:
    if name == "four-room-v0":
        return four_room_front(gamma)
    return np.array(mo_gymnasium.make(name).unwrapped.pareto_front(gamma))


def four_room_front(gamma: float) -> np.ndarray:
    """Over all orders in which shapes can be fetched on shortest ways."""
    shapes, (start,), (goal,) = (
        [tuple(cell) for cell in np.argwhere(np.isin(MAZE, list(marks)))] for marks in ("123", "_", "G")
    )

    @cache
    def distances(origin: tuple) -> dict[tuple, int]:
        known, queue = {origin: 0}, deque([origin])
        while queue:
            row, column = here = queue.popleft()
            for cell in ((row + 1, column), (row - 1, column), (row, column + 1), (row, column - 1)):
                if cell not in known and min(cell) >= 0 and max(cell) < len(MAZE) and MAZE[cell] != "X":
                    known[cell] = known[here] + 1
                    queue.extend([cell] * (cell != goal))
        return known

    @cache
    def front(here: tuple, left: frozenset) -> np.ndarray:
        options = [gamma ** (distances(here)[goal] - 1) * np.ones((1, 3))]
        for shape in left:
            reward = np.eye(3)[int(MAZE[shape]) - 1]
            options.append(
                gamma ** (distances(here)[shape] - 1) * (reward + gamma * front(shape, left - {shape}))
            )
        return moocore.filter_dominated(np.vstack(options).round(12), maximise=True)

    return front(start, frozenset(shapes))


def share(found: PolicySet, name: str, reference: list) -> float:
    truth = true_front(name, found.facts["gamma"])
    return found.hypervolume(reference) / moocore.hypervolume(truth, ref=reference, maximise=True)


def treasure() -> None:
    for name, gamma, reference in ((CONCAVE, 1, [0, -25]), ("fruit-tree-v0", 0.99, [0] * 6)):
        runs = [timed(name, gamma=gamma, seed=seed) for seed in SEEDS]
        print(name, "points", [len(found) for found, _ in runs], f"at most {max(t for _, t in runs):.1f} s")
        print("  least share of the hypervolume", min(share(found, name, reference) for found, _ in runs))


def decomposition() -> None:
    truth = true_front(CONCAVE, 1).tolist()
    variants = ("linear ols", "chebyshev fixed", "chebyshev adapted", "pbi fixed")
    for scalarisation, weights in map(str.split, variants):
        parts = {"scalarisation": scalarisation, "weights": weights}
        runs = [solve(CONCAVE, gamma=1, seed=seed, steps=20_000, **parts) for seed in SEEDS]
        points = [sum(point in truth for point in found.front.tolist()) for found in runs]
        print(parts, "true points", points, "hypervolume", [found.hypervolume([0, -25]) for found in runs])


def exact_fishwood_utility(policy: Network) -> float:
    """The distribution over (place, fish, logs) is carried forward through all 200 steps."""
    chances = np.zeros((2, 202, 202))
    chances[1, 0, 0] = 1.0
    for step in range(200):
        place, fish, logs = np.nonzero(chances > 1e-10)
        signal = (
            np.column_stack([place, fish, logs, np.full(len(fish), step)]) - policy.centre
        ) / policy.scale
        rest = policy.parameters
        for depth, (inputs, outputs) in enumerate(pairwise(policy.sizes)):
            weights, biases, rest = np.split(rest, [inputs * outputs, (inputs + 1) * outputs])
            signal = (np.maximum(signal, 0) if depth else signal) @ weights.reshape(inputs, outputs) + biases
        moves = softmax(signal, axis=1) if policy.is_sampled else np.eye(2)[signal.argmax(axis=1)]
        luck, before, chances = np.where(place, 0.9, 0.1), chances[place, fish, logs], np.zeros_like(chances)
        for move in (0, 1):
            np.add.at(chances[move], (fish, logs), before * moves[:, move] * (1 - luck))
            np.add.at(chances[move], (fish + 1 - place, logs + place), before * moves[:, move] * luck)
    _, fish, logs = np.indices(chances.shape)
    return float((chances * np.minimum(fish, logs // 2)).sum())


def fishwood() -> None:
    for seed in range(3):
        found, seconds = timed("fishwood-v0", gamma=1, seed=seed, utility=lambda r: min(r[0], r[1] // 2))
        exact = exact_fishwood_utility(found.policies[0])
        print(f"seed {seed}: exactly {exact:.3f} of 16.207, measured {found.utility:.2f}, {seconds:.0f} s")


def other(name: str) -> None:
    gamma, reference = OTHERS[name]
    found, seconds = timed(name, gamma=gamma)
    quality = f"{share(found, name, reference):.3f} of the hypervolume" if reference else ""
    extremes = found.front[np.unique(found.front.argmax(axis=0))].round(2).tolist()
    print(name, found.facts["method"].split()[0], f"{len(found)} points, {seconds:.0f} s", extremes, quality)


def others() -> None:
    for name in OTHERS:
        other(name)


def stopping() -> None:
    name, seeds = "modular-ec-stopping-v0", range(300)
    found, seconds = timed(name, gamma=1, learner="ppo", scalarisation="linear", steps=30_000, episodes=50)
    task = Task(name, 1.0)

    def means(policies: list) -> np.ndarray:
        return np.array([np.mean([task.play(each.begin(), s).total for s in seeds], 0) for each in policies])

    fixed = means([Plan(np.array([0] * slices + [1])) for slices in range(11)])
    print(f"{len(found)} policies in {seconds:.0f} s: evaluations, progress, progress at a fixed budget")
    for progress, saved in means(found.policies[:: 1 + len(found) // 8]):
        print(f"{-saved:6.0f} {progress:5.2f} {np.interp(-saved, -fixed[:, 1], fixed[:, 0]):5.2f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*precision lowered")
    parts = {part.__name__: part for part in (treasure, decomposition, fishwood, others, stopping)}
    for word in sys.argv[1:] or sys.exit(__doc__):
        other(word) if word in OTHERS else parts[word]()
