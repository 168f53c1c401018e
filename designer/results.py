"""The answer, in scipy's form."""

import math

from scipy.optimize import OptimizeResult

from designer.explanation import Explanation
from designer.search import Search
from modular_ec.compiled import Floats

BUDGET_SPENT = "The budget is spent."


def result_of(
    search: Search,
    seed: int,
    message: str,
    best: tuple[Floats | None, float],
    evaluations: int,
    failures: int,
) -> OptimizeResult:
    """`success` means that a finite value was found: a spent budget is the normal end."""
    x, value = best
    if not search.evaluator.space.dimension:
        message = "Every variable is fixed, so there is one point to evaluate."
    if x is None:
        message += " No finite value was seen."
    return OptimizeResult(
        x=None if x is None else x.copy(),
        fun=math.nan if x is None else value,
        nfev=evaluations,
        nfail=failures,
        success=x is not None,
        message=" ".join([message, *search.notes]),
        seed=seed,
        design=search.design,
        explanation=Explanation.of(search.run, evaluations),
    )
