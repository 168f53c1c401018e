"""Problems for timing. They belong to no benchmark suite, and nothing was trained or tuned on them."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

BOUND = 5
Objective = Callable[[np.ndarray], Any]

LAMPS = """(define (domain lamps)
  (:predicates (next ?a ?b) (at ?a) (lit ?a))
  (:action walk :parameters (?a ?b)
    :precondition (and (at ?a) (next ?a ?b)) :effect (and (not (at ?a)) (at ?b)))
  (:action light :parameters (?a) :precondition (at ?a) :effect (lit ?a)))"""
LAMP_COUNT, ROW_LENGTH = 10, 10


def box(dimension: int) -> list[list[int]]:
    return [[-BOUND, BOUND]] * dimension


@cache
def objective(dimension: int, objectives: int = 1) -> Objective:
    """Of a point or of rows of points: a bent and creased valley, or the distances to some centres."""
    centres = np.random.default_rng(dimension).uniform(-3, 3, (objectives, dimension))

    def valley(x: np.ndarray) -> Any:
        z = x - centres[0]
        squares = z * z
        return (np.abs(z[..., ::-1] - squares) + 0.01 * squares).sum(axis=-1)

    return valley if objectives == 1 else lambda x: ((x[..., None, :] - centres) ** 2).sum(axis=-1)


def named_objective(point: Mapping[str, float]) -> Any:
    return objective(len(point))(np.array(list(point.values())))


def three_named_objectives(point: Mapping[str, float]) -> Any:
    return objective(len(point), 3)(np.array(list(point.values())))


def waiting(order: np.ndarray) -> Any:
    """Of an order or of rows of orders: the items' weighted times of completion."""
    return ((1 + order * 7 % 11).cumsum(axis=-1) * (1 + order * 5 % 13)).sum(axis=-1)


def samples(rows: int, dimension: int) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
    x = np.random.default_rng(0).uniform(-BOUND, BOUND, (rows, dimension))
    blocks = np.array_split(x, 50)  # So that the objective does not set the peak of memory.
    return x, np.concatenate(list(map(objective(dimension), blocks))), box(dimension)


def shop_times(jobs: int, machines: int) -> np.ndarray:
    return np.random.default_rng(0).geometric(0.02, (jobs, machines))


def write_lamps(rooms: int) -> list[Path]:
    """A domain and a problem in the working folder: light some lamps in a grid of rooms."""
    pairs = [(a, a + 1) for a in range(rooms) if (a + 1) % ROW_LENGTH]
    pairs += [(a, a + ROW_LENGTH) for a in range(rooms - ROW_LENGTH)]
    doors = " ".join(f"(next r{a} r{b}) (next r{b} r{a})" for a, b in pairs)
    lamps = " ".join(f"(lit r{a})" for a in np.random.default_rng(0).choice(rooms, LAMP_COUNT, replace=False))
    objects = " ".join(f"r{a}" for a in range(rooms))
    domain, problem = Path("domain.pddl"), Path("problem.pddl")
    domain.write_text(LAMPS)
    parts = f"(:objects {objects}) (:init (at r0) {doors}) (:goal (and {lamps}))"
    problem.write_text(f"(define (problem evening) (:domain lamps) {parts})")
    return [domain, problem]
