"""A fine-tuned model against the shipped one, on instances of the UAV family that training never saw.

evodesigner train runs/uav --family uav --from shipped-designer --minutes 10
python benchmarks/fine_tuning.py runs/uav/model
"""

import sys

import numpy as np
from scipy.stats import wilcoxon

import designer
from designer.policies.model import Model
from designer.problems.realistic.uav import family

TEST_SEEDS = range(2, 900, 3)


def main() -> None:
    models = {"shipped": None, "fine-tuned": Model.load(sys.argv[1])}
    costs = {
        name: np.array([designer.minimize(**family(seed), seed=seed, model=model).fun for seed in TEST_SEEDS])
        for name, model in models.items()
    }
    for name, values in costs.items():
        print(f"{name}: mean cost {values.mean():.0f}, median {np.median(values):.0f}")
    gains = costs["shipped"] - costs["fine-tuned"]
    print(f"fine-tuned is better on {(gains > 0).sum()} of {len(gains)}")
    print(f"Wilcoxon signed-rank test: p = {wilcoxon(gains).pvalue:.2g}")


if __name__ == "__main__":
    main()
