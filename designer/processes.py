"""Worker processes for training and benchmarks."""

import signal
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from threadpoolctl import threadpool_limits


def worker_pool(workers: int | None = None) -> ProcessPoolExecutor:
    """One process for each core by default. They leave Ctrl-C to their parent."""
    return ProcessPoolExecutor(workers, get_context("spawn"), initializer=_prepare_worker)


def _prepare_worker() -> None:
    import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that the limit reaches it)

    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
