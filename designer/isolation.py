"""Numerical settings for the search's own work, which the user's code never sees."""

import contextvars
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

# Up to here the matrices are too small for BLAS to start threads, and the switch would only cost time.
_MOST_UNTHREADED_VARIABLES = 10


def isolated_caller(dimension: int) -> Callable[..., Any]:
    """`caller(function, *args)` ignores floating-point errors and keeps BLAS on one thread.

    On cores that a user's simulators keep busy, BLAS threads make the search ten times slower.
    """
    context = contextvars.Context()  # numpy's error state belongs to a context.
    context.run(np.seterr, all="ignore")
    run: Callable[..., Any] = context.run
    return run if dimension <= _MOST_UNTHREADED_VARIABLES else partial(run, _on_one_thread)


def _on_one_thread(function: Callable[..., Any], *args: Any) -> Any:
    # `threadpool_limits` does the same, but takes longer than a batch.
    threaded = [(library, count) for library in _blas_libraries() if (count := library.num_threads) > 1]
    try:
        for library, _ in threaded:
            library.set_num_threads(1)
        return function(*args)
    finally:
        for library, count in threaded:
            library.set_num_threads(count)


@cache
def _blas_libraries() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls)

    return ThreadpoolController().select(user_api="blas").lib_controllers
