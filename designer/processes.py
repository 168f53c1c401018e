"""Worker processes for training and benchmarks."""

import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process

from threadpoolctl import threadpool_limits


def worker_pool(workers: int | None = None) -> ProcessPoolExecutor:
    """One process for each core by default. They leave Ctrl-C to their parent, and end when it does."""
    return ProcessPoolExecutor(workers, get_context("spawn"), initializer=_prepare_worker)


def _prepare_worker() -> None:
    import scipy.linalg  # noqa: F401  (loads the BLAS that numba calls, so that the limit reaches it)

    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
