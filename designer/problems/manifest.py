"""A record of the synthetic split, so that a change to the generator or to numpy's streams is noticed.

`python -m designer.problems.manifest datasets/split.json` rewrites it.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import typer

from designer.problems import synthetic
from designer.problems.classes import HELD_OUT_CLASSES, SEED, TRAINING_CLASSES

VERSION = 1
LEGEND: dict[str, tuple[Any, ...]] = {
    "split": ("train", "test", "held-out"),
    "dimension": synthetic.DIMENSIONS,
    "budget": synthetic.BUDGETS,
    "half_width": synthetic.HALF_WIDTHS,
}


def manifest() -> dict[str, Any]:
    """Each of a class's strings has a digit per instance: a position in the legend's list of that name."""
    split_of = {instance.name: name for name in LEGEND["split"] for instance in synthetic.split(name)}
    classes = {}
    for problem_class in TRAINING_CLASSES + HELD_OUT_CLASSES:
        instances = synthetic.instances_of(problem_class)
        rows = [vars(instance) | {"split": split_of[instance.name]} for instance in instances]
        first = instances[0].build()
        classes[problem_class.name] = {
            "bases": " ".join(base.name for base in problem_class.bases),
            **{key: "".join(str(values.index(row[key])) for row in rows) for key, values in LEGEND.items()},
            "first_value_at_centre": float(f"{first(np.zeros((1, first.dimension)))[0]:.8g}"),
        }
    legend = {key: list(values) for key, values in LEGEND.items()}
    return {"version": VERSION, "seed": SEED, "legend": legend, "classes": classes}


def write(path: Path) -> None:
    """Write the manifest of the synthetic split to PATH."""
    path.write_text(json.dumps(manifest(), indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(write)
