"""`minimize`: design an optimiser for a function, and run it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import OptimizeResult

from designer import inputs
from designer.policies.model import ModelChoice
from designer.results import BUDGET_SPENT, result_of
from designer.search import DesignChoice, Search, resolve_design
from modular_ec.compiled import Floats


def minimize(
    fun: Callable[[Floats], Any],
    bounds: Any,
    *,
    budget: int,
    seed: int | None = None,
    x0: ArrayLike | None = None,
    samples: tuple[ArrayLike, ArrayLike] | None = None,
    design: DesignChoice = None,
    vectorized: bool = False,
    callback: Callable[[OptimizeResult], object] | None = None,
    model: ModelChoice = None,
) -> OptimizeResult:
    """Minimise `fun` over the box `bounds` in exactly `budget` evaluations."""
    space, seed = inputs.space_of(bounds), inputs.checked_seed(seed)
    x, y, notes = inputs.checked_samples(*(samples or ([], [])), space)
    search = Search(
        space,
        budget,
        seed,
        design=resolve_design(design),
        model=model,
        samples=(x, y),
        x0=inputs.checked_start(x0, space),
        notes=notes,
    )
    evaluator = search.evaluator
    while batches := search.ask_round():
        for batch in batches:
            values = fun(batch.x) if vectorized else list(map(fun, batch.x))
            search.tell(batch, np.array(values, float))
    best = evaluator.best_x, evaluator.best_value
    return result_of(search, seed, BUDGET_SPENT, best, evaluator.spent, evaluator.failures)
