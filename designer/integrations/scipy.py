"""A custom method for `scipy.optimize.minimize`."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult, OptimizeWarning

from designer.minimization import minimize
from modular_ec.compiled import Floats

DEFAULT_BUDGET_PER_VARIABLE = 1000
_OWN_OPTIONS = inspect.signature(minimize).parameters.keys()
_UNUSED_ARGUMENTS = {"jac", "hess", "hessp", "tol", "disp"}


def scipy_method(
    fun: Callable[..., Any],
    x0: ArrayLike,
    *,
    bounds: Any = None,
    callback: Callable[..., object] | None = None,
    budget: int | None = None,
    maxfev: int | None = None,
    **options: Any,
) -> OptimizeResult:
    """Use as `scipy.optimize.minimize(fun, x0, bounds=..., method=designer.scipy_method, options={...})`.

    The options are the keywords of `designer.minimize`; `maxfev` is another name for `budget`, which is
    1000 for each variable by default. Derivatives and `tol` are not used. `x0` is clipped to the bounds.
    """
    start = np.atleast_1d(np.asarray(x0, float))
    box = _box(bounds, len(start))
    budgets = {each for each in (budget, maxfev) if each is not None}
    if len(budgets) > 1:
        raise ValueError(f"budget ({budget}) and maxfev ({maxfev}) mean the same, so give only one")
    # A later scipy may pass further arguments, which are None unless the user sets them.
    unknown = [
        name for name in options.keys() - _OWN_OPTIONS - _UNUSED_ARGUMENTS if options[name] is not None
    ]
    if unknown:
        warnings.warn(
            f"These options are ignored: {', '.join(sorted(unknown))}", OptimizeWarning, stacklevel=3
        )
    if options.get("integrality") is not None:
        whole = np.clip(start.round(), np.ceil(box[:, 0]), np.floor(box[:, 1]))
        start = np.where(options["integrality"], whole, start)
    result = minimize(
        fun,
        box,
        x0=np.clip(start, *box.T),
        budget=budgets.pop() if budgets else DEFAULT_BUDGET_PER_VARIABLE * len(start),
        callback=None if callback is None else _called_as_scipy_does(callback),
        **{name: value for name, value in options.items() if name in _OWN_OPTIONS},
    )
    result["status"] = int(not result.success)
    return result


def _box(bounds: Any, width: int) -> Floats:
    """(d, 2). As in scipy, one pair stands for every variable. None becomes NaN, which `minimize` refuses."""
    if bounds is None:
        raise ValueError("this method searches a box, so it needs finite bounds for every variable")
    pairs = np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else list(bounds)
    box = np.array(pairs, float)
    if box.shape not in ((1, 2), (width, 2)):
        raise ValueError(f"bounds must be one (low, high) pair for each of the {width} entries of x0")
    return np.broadcast_to(box, (width, 2)).copy()


def _called_as_scipy_does(callback: Callable[..., object]) -> Callable[[OptimizeResult], None]:
    wants_result = list(inspect.signature(callback).parameters) == ["intermediate_result"]

    def report(progress: OptimizeResult) -> None:
        if wants_result:
            callback(intermediate_result=progress)
        elif progress.x is not None:
            callback(progress.x)

    return report
