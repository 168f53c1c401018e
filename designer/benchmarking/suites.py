"""The fixed suites: which problems, at which budget, beside which peers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypeVar

import numpy as np

from designer.benchmarking.peers import PEERS
from designer.extras import needing
from designer.problems import synthetic
from designer.problems.problem import Problem
from designer.problems.realistic import protein, terrain, tuning, uav

with needing("bench"):
    import cocoex

BBOB_FUNCTIONS = 24
BBOB_HALF_WIDTH = 5.0
REALISTIC_RUNS = 40
TERRAINS = 20  # each takes seconds to generate, so each serves two runs
FAST_PEERS = tuple(name for name in PEERS if name != "lq-cma-es")

Item = TypeVar("Item")


@dataclass(frozen=True)
class Case:
    """One run. Its name seeds the solver; `groups` places it in each breakdown table."""

    name: str
    build: Callable[[], Problem]
    groups: dict[str, str]


@dataclass(frozen=True)
class Suite:
    title: str
    cases: Callable[..., list[Case]]  # takes the data folder if `needs_data`, else nothing
    needs_data: bool = False
    noise: float = 0.0
    peers: tuple[str, ...] = FAST_PEERS
    gap_checkpoints: tuple[int, ...] = ()  # where to report the gap to the optimum too


def _spread(items: Sequence[Item], count: int) -> list[Item]:
    """`count` items at even steps: some are skipped if there are more, and repeated if there are fewer."""
    return [items[step * len(items) // count] for step in range(count)]


def _bbob_problem(function: int, dimension: int, instance: int, budget: int) -> Problem:
    objective = cocoex.BareProblem("bbob", function, dimension, instance)
    bounds = np.tile([-BBOB_HALF_WIDTH, BBOB_HALF_WIDTH], (dimension, 1))
    return Problem(objective.id, objective, bounds, budget, objective.best_value())


def _bbob(per_variable: int, dimensions: Iterable[int] = (5, 10, 20), instances: int = 3) -> list[Case]:
    return [
        Case(
            f"f{function:02d}-d{dimension}-i{instance + 1}",
            partial(_bbob_problem, function, dimension, instance + 1, per_variable * dimension),
            {"dimension": str(dimension), "function": f"f{function}"},
        )
        for instance, dimension, function in product(
            range(instances), dimensions, range(1, BBOB_FUNCTIONS + 1)
        )
    ]


def _synthetic_problem(instance: synthetic.Instance, per_variable: int) -> Problem:
    return replace(instance.build(), budget=per_variable * instance.dimension)


def _synthetic(
    split: synthetic.SplitName, count: int, per_variable: int, dimension: int | None = None
) -> list[Case]:
    chosen = [
        replace(instance, dimension=dimension or instance.dimension)
        for instance in _spread(synthetic.split(split), count)
    ]
    return [
        Case(
            instance.name,
            partial(_synthetic_problem, instance, per_variable),
            {
                "dimension": str(instance.dimension),
                "kind": instance.problem_class.kind,
                "class": instance.problem_class.name,
            },
        )
        for instance in chosen
    ]


def _realistic(sources: Sequence[Item], describe: Callable[[Item], Case]) -> list[Case]:
    """The names are numbered, so that runs on the same problem get different seeds."""
    cases = map(describe, _spread(sources, REALISTIC_RUNS))
    return [replace(case, name=f"{case.name}#{number}") for number, case in enumerate(cases)]


def _protein(data_dir: Path) -> list[Case]:
    return _realistic(
        list(protein.instance_folders(data_dir).values()),
        lambda path: Case(path.name, partial(protein.load, path), {"complex": path.name.split("_")[0]}),
    )


def _uav() -> list[Case]:
    return _realistic(
        _spread(range(terrain.SCENARIO_COUNT), TERRAINS),
        lambda index: Case(
            f"uav-{index}", partial(uav.stand_in, index), {"threats": str(terrain.threat_count(index))}
        ),
    )


def _tuning_tables() -> list[Case]:
    return _realistic(
        list(tuning.STAND_INS), lambda name: Case(name, partial(tuning.stand_in, name), {"task": name})
    )


def _hpob(box: tuple[float, float], data_dir: Path) -> list[Case]:
    return _realistic(
        tuning.hpob_files(data_dir),
        lambda path: Case(path.stem, partial(tuning.hpob, path, box), {"space": path.stem.split("-")[1]}),
    )


SUITES = {
    "bbob-200": Suite("BBOB, d = 5, 10, 20, budget 200·d", partial(_bbob, 200), peers=tuple(PEERS)),
    "bbob-2000": Suite("BBOB, d = 5, 10, 20, budget 2000·d", partial(_bbob, 2000)),
    "bbob-30": Suite("BBOB, d = 5, 10, 20, budget 30·d", partial(_bbob, 30)),
    "bbob-d2": Suite("BBOB, d = 2, budget 500·d", partial(_bbob, 500, [2])),
    "bbob-d40": Suite("BBOB, d = 40, budget 300·d", partial(_bbob, 300, [40], instances=1)),
    "bbob-noisy": Suite(
        "BBOB with 1% multiplicative noise, d = 5, 10, 20, budget 500·d",
        partial(_bbob, 500, instances=1),
        noise=0.01,
    ),
    "synthetic-d100": Suite(
        "Synthetic test split, d = 100, budget 100·d", partial(_synthetic, "test", 24, 100, dimension=100)
    ),
    "held-out": Suite("Held-out synthetic classes, budget 200·d", partial(_synthetic, "held-out", 200, 200)),
    "test": Suite("Synthetic test split, budget 200·d", partial(_synthetic, "test", 200, 200)),
    "protein": Suite("Protein docking, d = 12, budget 2000", _protein, needs_data=True),
    "uav": Suite("UAV paths on stand-in terrains, d = 30, budget 2500", _uav),
    "hpo": Suite(
        "Tuning tables (a stand-in for HPO-B), d = 5 and 9, budget 2000",
        _tuning_tables,
        gap_checkpoints=(50, 250, 1000),
    ),
    "hpob": Suite("HPO-B surrogates on [0, 1]", partial(_hpob, tuning.FITTED_BOX), needs_data=True),
    "hpob-metabox": Suite("HPO-B surrogates on [-5, 5]", partial(_hpob, tuning.METABOX_BOX), needs_data=True),
}


def find_suite(name: str, data_dir: Path | None = None) -> tuple[Suite, list[Case]]:
    if name not in SUITES:
        raise ValueError(f"No suite is named {name!r}. Choose from: {', '.join(SUITES)}")
    suite = SUITES[name]
    if not suite.needs_data:
        return suite, suite.cases()
    if data_dir is None:
        raise ValueError(f"The {name} suite reads external data: name its folder with --data-dir")
    return suite, suite.cases(data_dir)
