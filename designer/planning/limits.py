"""Limits on time and memory, which every phase from translation to search asks about as it goes."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import psutil

MEGABYTE = 2**20
DEFAULT_MEGABYTES = 4096
_ITEMS_BETWEEN_CHECKS = 2048

Item = TypeVar("Item")


class OutOfTimeError(TimeoutError):
    pass


class OutOfMemoryError(MemoryError):
    pass


class Limits:
    """`seconds` of wall time from now, and `megabytes` of this process's resident memory.

    By default the process may grow by DEFAULT_MEGABYTES.
    """

    def __init__(self, seconds: float | None = None, megabytes: float | None = None) -> None:
        for name, value in (("time", seconds), ("memory", megabytes)):
            if value is not None and not value > 0:
                raise ValueError(f"the {name} limit must be above 0, not {value}")
        self._process = psutil.Process()
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._most_bytes = MEGABYTE * (megabytes or self._resident() / MEGABYTE + DEFAULT_MEGABYTES)

    def check(self, more_bytes: int = 0) -> None:
        """`more_bytes` are about to be taken, or are held by a child process."""
        if time.monotonic() > self._deadline:
            raise OutOfTimeError("the time limit was reached")
        if self._resident() + more_bytes > self._most_bytes:
            raise OutOfMemoryError(f"the memory limit of {self._most_bytes / MEGABYTE:.0f} MB was reached")

    def watch(self, items: Iterable[Item]) -> Iterator[Item]:
        for count, item in enumerate(items, 1):
            if count % _ITEMS_BETWEEN_CHECKS == 0:
                self.check()
            yield item

    @contextmanager
    def clock_stopped(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._deadline += time.monotonic() - began

    def _resident(self) -> int:
        return self._process.memory_info().rss
