"""Taillard's instances and their best known values, for the flow shop benchmarks.

FOLDER holds `taillard.csv`, with the columns name, jobs, machines, time_seed, best_makespan and
best_flowtime. docs/permutations.md says where those are published.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from designer.permutation.taillard import taillard_times
from modular_ec.compiled import Floats, Integers
from modular_ec.multiobjective.indicators import hypervolume

RESULTS = Path(__file__).parent / "results" / "flowshop"
BUDGET = 500_000
BOX = 0.25  # Hypervolume is measured from the best known values to this much above them.


class Instance(NamedTuple):
    times: Integers
    best: Floats  # makespan, flowtime

    @property
    def size(self) -> str:
        return "{}×{}".format(*self.times.shape)

    def hypervolume(self, front: Floats) -> float:
        return hypervolume((front / self.best - 1) / BOX, 1.0)

    def gaps(self, front: Floats) -> Floats:
        """Of the front's two ends, in per cent."""
        return 100 * (front.min(axis=0) / self.best - 1)


def read_instances(folder: Path) -> dict[str, Instance]:
    with (folder / "taillard.csv").open(newline="") as file:
        return {
            row["name"]: Instance(
                taillard_times(int(row["jobs"]), int(row["machines"]), int(row["time_seed"])),
                np.array([float(row["best_makespan"]), float(row["best_flowtime"])]),
            )
            for row in csv.DictReader(file)
        }
