"""The training distribution: the synthetic classes, widened toward the problems that users bring."""

from designer.problems.wide.distribution import Distribution
from designer.problems.wide.objective import Objective, TrainingProblem

__all__ = ["Distribution", "Objective", "TrainingProblem"]
