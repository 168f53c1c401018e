"""Hyper-parameter tuning: measured grids that stand in for HPO-B, and a loader for HPO-B's own surrogates."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from designer.extras import needing
from designer.problems.problem import Problem
from modular_ec.compiled import Floats, Integers, kernel

with needing("bench"):
    from hpo_benchmarks import HPOBench, HPOLib

BUDGET = 2000
FITTED_BOX = (0.0, 1.0)  # where HPO-B's surrogates were fitted
METABOX_BOX = (-5.0, 5.0)  # where MetaBox searches them; they are flat outside the fitted box

STAND_INS = {
    f"{family.__name__.lower()}_{dataset}": (family, dataset)
    for family in (HPOBench, HPOLib)
    for dataset in family.available_dataset_names
}


@cache
def stand_in(name: str) -> Problem:
    """The validation error on a full grid of trainings, averaged over their seeds. Not HPO-B."""
    if name not in STAND_INS:
        raise ValueError(f"No tuning table is named {name!r}. Choose from: {', '.join(STAND_INS)}")
    family, dataset = STAND_INS[name]
    benchmark = family(dataset)
    (metric,) = benchmark.metric_names
    levels = [len(choices) for choices in benchmark.search_space.values()]
    # The public call draws one training seed at random; only the stored table has them all.
    trainings = benchmark._dataset
    table = np.mean([trainings["".join(map(str, cell))][metric] for cell in np.ndindex(*levels)], axis=1)
    if benchmark.directions[metric] == "maximize":
        table = 1 - table
    bounds = np.tile([0.0, 1.0], (len(levels), 1))
    return Problem(name, partial(_look_up, table, np.array(levels)), bounds, BUDGET, float(table.min()))


@kernel
def _look_up(table: Floats, levels: Integers, points: Floats) -> Floats:
    """`table` is the grid, flattened in C order."""
    values = np.empty(len(points))
    for row in range(len(points)):
        cell = 0
        for axis, count in enumerate(levels):
            cell = cell * count + min(max(int(count * points[row, axis]), 0), count - 1)
        values[row] = table[cell]
    return values


def hpob_files(folder: Path) -> list[Path]:
    """The files named surrogate-<space>-<task>.json at any depth under `folder`, sorted."""
    files = sorted(folder.rglob("surrogate-*-*.json"))
    if not files:
        raise FileNotFoundError(f"No surrogate-<space>-<task>.json under {folder}. Unpack HPO-B's there.")
    return files


def hpob(path: Path, box: tuple[float, float] = FITTED_BOX) -> Problem:
    """Minus the accuracy that one of HPO-B's XGBoost models predicts."""
    import xgboost  # only this loader needs it

    booster = xgboost.Booster({"nthread": 1}, model_file=path)
    bounds = np.tile(box, (booster.num_features(), 1))
    return Problem(path.stem, lambda points: -booster.inplace_predict(points).astype(float), bounds, BUDGET)
