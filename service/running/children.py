"""The processes that a run starts. Each leads a process group, so that it can be ended with its offspring."""

import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, Popen, TimeoutExpired

from service.running import watchdog

GRACE_SECONDS = 2.0


class Children:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[Popen[bytes]] = set()
        self.is_closed = False
        self._watchdog = Popen(
            [sys.executable, "-I", "-S", watchdog.__file__], stdin=PIPE, bufsize=0, start_new_session=True
        )

    def start(self, arguments: Sequence[str], *, stdin: int, stderr: int | None) -> Popen[bytes]:
        with self._lock:
            if self.is_closed:
                raise ChildProcessError("the run has ended")
            process = Popen(arguments, stdin=stdin, stdout=PIPE, stderr=stderr, start_new_session=True)
            self._running.add(process)
            self._tell_watchdog(process.pid)
            return process

    def end(self, *processes: Popen[bytes]) -> None:
        """SIGTERM comes first, so that a launcher such as mpirun can end what it started elsewhere."""
        with self._lock:
            ending = self._running.intersection(processes)
            self._running -= ending
        for process in ending:
            watchdog.signal_group(process.pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        for process in ending:
            with suppress(TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
            watchdog.signal_group(process.pid, signal.SIGKILL)
            with self._lock:
                self._tell_watchdog(-process.pid)
        for process in processes:
            process.wait()

    def close(self) -> None:
        with self._lock:
            self.is_closed, running = True, list(self._running)
        self.end(*running)
        with self._lock:
            if self._watchdog.returncode is None:
                self._watchdog.communicate()

    def _tell_watchdog(self, number: int) -> None:
        assert self._watchdog.stdin is not None
        if self._watchdog.poll() is None:
            self._watchdog.stdin.write(b"%d\n" % number)
