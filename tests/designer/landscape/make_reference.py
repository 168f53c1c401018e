"""Write pflacco_reference.json. Run it with an interpreter that has pflacco 1.2.2 (Python 3.11).

Samples come from numpy's legacy generator, whose stream is the same in every release.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).with_name("pflacco_reference.json")

FUNCTIONS = {
    "rastrigin": lambda x: (x**2 - 10 * np.cos(2 * np.pi * x)).sum(axis=1),
    "rosenbrock": lambda x: (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1),
    "heavy_tail": lambda x: np.exp(np.sin(x).sum(axis=1) + 0.3 * x[:, 0]),
    "two_levels": lambda x: 5.0 * (x[:, 0] > x[:, 0].mean()) + np.sin(x).mean(axis=1),
}
SAMPLE_FIELDS = ("function", "count", "dimension", "low", "high")
# The sample fields, then the start of the tour.
CASES = [
    ("rastrigin", 60, 1, -5, 5, 0),
    ("rastrigin", 30, 2, -5, 5, 7),
    ("rosenbrock", 40, 10, -2, 2, 0),
    ("two_levels", 101, 3, 0, 1, 100),
    ("heavy_tail", 200, 10, -5, 5, 3),
    ("two_levels", 300, 4, 10, 20, 0),
    ("heavy_tail", 500, 5, -5, 5, 11),
    ("rastrigin", 1000, 10, -5, 5, 0),
    ("rosenbrock", 2000, 20, -5, 5, 0),
]


def make_sample(function, count, dimension, low, high):
    x = np.random.RandomState(count + dimension).uniform(low, high, (count, dimension))
    return x, FUNCTIONS[function](x)


def pflacco_features(x, y, tour_start):
    from pflacco import classical_ela_features as ela

    found = {
        **ela.calculate_ela_meta(x, y),
        **ela.calculate_ela_distribution(x, y),
        **ela.calculate_information_content(x, y, ic_nn_start=tour_start),
        **ela.calculate_nbc(x, y),
        **ela.calculate_dispersion(x, y),
    }
    return {
        name: float(value) if value is not None and np.isfinite(value) else None
        for name, value in found.items()
        if not name.endswith("costs_runtime")
    }


def main():
    cases = [
        {
            "sample": dict(zip(SAMPLE_FIELDS, sample, strict=True)),
            "tour_start": tour_start,
            "features": pflacco_features(*make_sample(*sample), tour_start),
        }
        for *sample, tour_start in CASES
    ]
    document = {"version": 1, "pflacco": version("pflacco"), "cases": cases}
    REFERENCE.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
