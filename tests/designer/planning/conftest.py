import os
import random
from pathlib import Path

import pytest

from designer.planning.task import Operator, Task


@pytest.fixture(scope="session")
def random_task():
    def make(seed, costs=(1,), largest_size=5, variables=5, operators=30):
        generator = random.Random(seed)
        sizes = [generator.randint(2, largest_size) for _ in range(variables)]

        def facts(count):
            chosen = sorted(generator.sample(range(variables), count))
            return tuple(sum(sizes[:v]) + generator.randrange(sizes[v]) for v in chosen)

        def operator(number):
            conditions, effects = (
                facts(generator.choice([0, 1, 2, 2, 2, 3, 3])),
                facts(generator.randint(1, 2)),
            )
            return Operator(f"act o{number}", conditions, effects, generator.choice(costs))

        return Task(tuple(sizes), facts(variables), facts(3), tuple(map(operator, range(operators))))

    return make


@pytest.fixture(scope="session")
def switches():
    """No plan, though the heuristics promise one in each of the 3 · 2 ** count states."""

    def make(count):
        flips = [Operator(f"flip s{fact}", (fact,), (fact ^ 1,), 1) for fact in range(2 * count)]
        left, right = 2 * count, 2 * count + 2
        seesaw = [
            Operator("tilt left", (), (left + 1, right), 1),
            Operator("tilt right", (), (left, right + 1), 1),
        ]
        return Task(
            (2,) * (count + 2), tuple(range(0, right + 1, 2)), (left + 1, right + 1), (*flips, *seesaw)
        )

    return make


@pytest.fixture(scope="session")
def courier():
    """A folder with a PDDL domain and two problems."""
    pytest.importorskip("fast_downward", reason="PDDL needs the planning extra")
    return Path(__file__).parent / "courier"


@pytest.fixture(scope="session")
def published_data():
    folder = os.environ.get("EVODESIGNER_PLANNING_DATA")
    if folder is None:
        pytest.skip("EVODESIGNER_PLANNING_DATA names no folder of published tasks; see docs/planning.md")
    return Path(folder)


@pytest.fixture
def huge_pddl(courier, tmp_path):
    """A domain and a problem with 40 ** 5 actions, whose translation does not end."""
    objects = " ".join(f"o{number}" for number in range(40))
    (tmp_path / "domain.pddl").write_text(
        """(define (domain huge) (:predicates (link ?a ?b ?c ?d ?e))
        (:action join :parameters (?a ?b ?c ?d ?e) :precondition (and) :effect (link ?a ?b ?c ?d ?e)))"""
    )
    (tmp_path / "problem.pddl").write_text(
        f"(define (problem huge) (:domain huge) (:objects {objects}) (:init) (:goal (link o1 o2 o3 o4 o5)))"
    )
    return tmp_path / "domain.pddl", tmp_path / "problem.pddl"
