"""The buffer of the tabular learners: each distinct transition with its count, and the way to new ones."""

from array import array
from typing import NamedTuple

import numpy as np

from designer.morl.task import SEED_RANGE, Actor, Task
from designer.training.checkpoint import Arrays
from modular_ec.compiled import Floats, Integers

ENDED = -1
# Rare outcomes show only when an action is repeated.
_TRIES_TO_BELIEVE = 25
_NOVELTY_DECAY = 0.98


class Columns(NamedTuple):
    """A row for each distinct transition. `pairs` is state · actions + action; a successor may be `ENDED`."""

    pairs: Integers
    successors: Integers
    counts: Integers
    rewards: Floats


class Transitions:
    """States are numbered as they are met. `starts` are those in which an episode began."""

    def __init__(self, task: Task) -> None:
        self.task, self.width = task, task.actions.width
        self.restore({})

    def __len__(self) -> int:
        return len(self.observations)

    @property
    def is_deterministic(self) -> bool:
        return len(self._rows) == len(self._tries) and len(self.starts) <= 1

    @property
    def is_complete(self) -> bool:
        """Whether every action was tried wherever any was, and often enough on average."""
        tried = len(self._tries)
        return tried == len(self._acted_in) * self.width and self._steps > _TRIES_TO_BELIEVE * tried

    def columns(self) -> Columns:
        rewards = np.array(self._rewards).reshape(-1, self.task.objectives)
        return Columns(np.array(self._pairs), np.array(self._successors), np.array(self._counts), rewards)

    def explore(self, generator: np.random.Generator, guide: Actor | None = None, guided: int = 0) -> None:
        """One episode: `guided` steps as the guide says, then toward the actions that were tried least.

        An action's novelty is the greater of 1 / (1 + tries) and, decayed, the best novelty where it led.
        A guide is a plan or a table, which reads no accrued reward.
        """
        task, novelty = self.task, self._novelty
        observation = task.reset(int(generator.integers(SEED_RANGE)))
        state = self._number(observation)
        self.starts.add(state)
        path: list[tuple[int, int, int]] = []
        accrued, is_over = np.zeros(task.objectives), False
        while not is_over:
            if guide is not None and len(path) < guided:
                action = guide(observation, accrued, len(path))
            else:
                best = max(novelty[state])
                ties = [each for each, value in enumerate(novelty[state]) if value == best]
                action = ties[int(generator.random() * len(ties))]
            observation, reward, is_terminal, is_cut_off = task.step(action)
            is_over = is_terminal or is_cut_off
            if is_terminal and is_cut_off:
                # Some environments report their time limit as both.
                is_terminal = self._numbers.get(observation.tobytes()) not in self._acted_in
            successor = ENDED if is_terminal else self._number(observation)
            self._count(state * self.width + action, successor, reward, 1)
            path.append((state, action, ENDED if is_over else successor))
            self._revalue(*path[-1])
            state = successor
        for step in reversed(path):
            self._revalue(*step)

    def snapshot(self) -> Arrays:
        if not self.observations:
            return {}
        states = {"observations": np.array(self.observations), "novelty": np.array(self._novelty)}
        times = {"starts": np.array(sorted(self.starts)), "last_visits": np.array(self.last_visits)}
        return self.columns()._asdict() | states | times

    def restore(self, arrays: Arrays) -> None:
        self.observations: list[Floats] = list(arrays.get("observations", []))
        self.starts: set[int] = set(arrays["starts"].tolist() if arrays else [])
        self.last_visits: list[int] = arrays["last_visits"].tolist() if arrays else []
        self._novelty: list[list[float]] = arrays["novelty"].tolist() if arrays else []
        self._numbers = {each.tobytes(): state for state, each in enumerate(self.observations)}
        self._rows: dict[tuple[int, int, bytes], int] = {}
        self._tries: dict[int, int] = {}
        self._acted_in: set[int] = set()
        self._pairs, self._successors, self._counts = array("q"), array("q"), array("q")
        self._rewards, self._steps = array("d"), 0
        for pair, successor, count, reward in zip(*(arrays.get(n, []) for n in Columns._fields), strict=True):
            self._count(int(pair), int(successor), reward, int(count))

    def _number(self, observation: Floats) -> int:
        state = self._numbers.setdefault(observation.tobytes(), len(self.observations))
        if state == len(self.observations):
            self.observations.append(observation)
            self._novelty.append([1.0] * self.width)
            self.last_visits.append(0)
        self.last_visits[state] = self._steps
        return state

    def _count(self, pair: int, successor: int, reward: Floats, times: int) -> None:
        # Adding zero turns −0 into 0, whose bytes differ.
        row = self._rows.setdefault((pair, successor, (reward + 0.0).tobytes()), len(self._counts))
        if row == len(self._counts):
            if not np.isfinite(reward).all():
                raise ValueError(f"the environment paid a reward that is not finite: {reward}")
            self._pairs.append(pair)
            self._successors.append(successor)
            self._counts.append(0)
            self._rewards.extend(reward.tolist())
            self._acted_in.add(pair // self.width)
        self._counts[row] += times
        self._tries[pair] = self._tries.get(pair, 0) + times
        self._steps += times

    def _revalue(self, state: int, action: int, successor: int) -> None:
        beyond = 0.0 if successor in (ENDED, state) else _NOVELTY_DECAY * max(self._novelty[successor])
        self._novelty[state][action] = max(1 / (1 + self._tries[state * self.width + action]), beyond)
