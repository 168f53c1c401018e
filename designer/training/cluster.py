"""Where rollouts run: in processes on this machine, or on a Ray cluster."""

import logging
import os
import pickle
import signal
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

from designer.extras import needing
from designer.processes import worker_pool

Result = TypeVar("Result")


def rollout_pool(workers: int | None, ray_address: str | None) -> Executor:
    return worker_pool(workers) if ray_address is None else RayExecutor(ray_address)


class RayExecutor(Executor):
    """Joins the running cluster at HOST:PORT, of which this machine must be a node.

    Calls and results travel pickled, as in a process pool. Ray's own format would hand out read-only arrays,
    for which numba compiles every kernel again.
    """

    def __init__(self, address: str) -> None:
        if ray_host(address) in ("localhost", "127.0.0.1", "::1"):
            # Otherwise Ray swaps a loopback address for the one that it finds by dialling a public host.
            # It reads the setting on import and, whatever the name says, on Linux too.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        with needing("ray"):
            import ray

        self._ray = ray
        on_termination = signal.getsignal(signal.SIGTERM)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        signal.signal(signal.SIGTERM, on_termination)  # Ray has replaced it.
        self._remote_call = ray.remote(_call)

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        task = self._remote_call.remote(pickle.dumps((fn, args, kwargs)))
        future: Future[Result] = Future()

        def deliver(remote: Future[bytes]) -> None:
            with suppress(InvalidStateError):  # It was cancelled.
                try:
                    future.set_result(pickle.loads(remote.result()))
                except Exception as error:
                    future.set_exception(error)

        future.add_done_callback(lambda _: self._ray.cancel(task) if future.cancelled() else None)
        task.future().add_done_callback(deliver)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Leaves the cluster, which drops the calls that are unfinished."""
        self._ray.shutdown()


def _call(pickled: bytes) -> bytes:
    function, args, kwargs = pickle.loads(pickled)
    return pickle.dumps(function(*args, **kwargs))


def ray_host(address: str) -> str:
    """Insists on a port: given a word such as "local", Ray would start a cluster with its own defaults."""
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port:
            return parts.hostname
    raise ValueError(f"a Ray address is the head node's HOST:PORT, such as 10.0.0.5:6379, not {address!r}")
