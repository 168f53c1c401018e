"""Population reduction: the worst members leave as the budget is spent."""

from modular_ec.module_types import Reduction


class LinearReduction(Reduction):
    """Shrink in proportion to the budget spent, t."""

    name = "linear_reduction"
    source = "Tanabe and Fukunaga 2014"

    def completed(self, progress: float) -> float:
        return progress


class NonLinearReduction(Reduction):
    """Shrink in proportion to t^(1 − t), which is sooner."""

    name = "non_linear_reduction"
    source = "Stanovov et al. 2021"

    def completed(self, progress: float) -> float:
        return progress ** (1.0 - progress)
