"""Worker processes for a user's objective."""

import os
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from designer.inputs import MOST_WORKERS, checked_workers

Workers = int | Executor


def concurrency_of(workers: Workers, concurrency: int | None) -> int:
    """How many evaluations run at once. −1 stands for all cores."""
    if not isinstance(workers, Executor | Integral):
        raise ValueError(f"workers must be a count or a concurrent.futures.Executor, not {workers!r:.100}")
    if concurrency is not None:
        return checked_workers(concurrency, "concurrency")
    if isinstance(workers, Executor):
        # The standard executors have no public way to tell their size.
        return min(getattr(workers, "_max_workers", None) or os.cpu_count() or 1, MOST_WORKERS)
    return (os.cpu_count() or 1) if workers == -1 else checked_workers(workers)


@contextmanager
def executor_of(workers: Workers) -> Iterator[Executor | None]:
    """None for one worker. An executor of the user's is left open."""
    if isinstance(workers, Executor):
        yield workers
    elif (count := concurrency_of(workers, None)) == 1:
        yield None
    else:
        with _SeparateProcesses(count) as executor:
            yield executor


class _SeparateProcesses(ThreadPoolExecutor):
    """A pool of one process for each worker, so that a simulator that kills its process fails only one call.

    loky's pools take closures and lambdas, and need no `__main__` guard in the user's script.
    """

    def __init__(self, count: int) -> None:
        import loky

        super().__init__(count)
        self._new_pool = lambda: loky.ProcessPoolExecutor(1)
        self._pools = [self._new_pool() for _ in range(count)]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for index in range(count):
            self._free.put(index)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, function, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        pools, self._pools = self._pools, []
        for pool in pools:
            pool.shutdown(kill_workers=True)
        super().shutdown(cancel_futures=True)

    def _call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        index = self._free.get()
        try:
            return self._pools[index].submit(function, *args, **kwargs).result()
        except BrokenExecutor:
            self._pools[index].shutdown()
            self._pools[index] = self._new_pool()
            raise
        finally:
            self._free.put(index)
