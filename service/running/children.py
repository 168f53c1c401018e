"""The processes that a run starts. Each leads a process group, so that it can be ended with its offspring."""

import sys
import threading
from collections.abc import Sequence
from subprocess import PIPE, Popen

from service.running import watchdog


class Children:
    """Safe to share between threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[Popen[bytes]] = set()
        self._is_closed = False
        self._watchdog = Popen(
            [sys.executable, "-I", "-S", watchdog.__file__], stdin=PIPE, bufsize=0, start_new_session=True
        )

    def start(self, arguments: Sequence[str], *, stdin: int, stderr: int | None) -> Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise ChildProcessError("the run has ended")
            process = Popen(arguments, stdin=stdin, stdout=PIPE, stderr=stderr, start_new_session=True)
            self._running.add(process)
            self._tell_watchdog(process.pid)
            return process

    def end(self, process: Popen[bytes]) -> None:
        """Kills whatever is left of the process and its group."""
        with self._lock:
            if process in self._running:
                self._running.remove(process)
                watchdog.kill_group(process.pid)
                self._tell_watchdog(-process.pid)
        process.wait()

    def close(self) -> None:
        with self._lock:
            self._is_closed, running = True, list(self._running)
        for process in running:
            self.end(process)
        if self._watchdog.returncode is None:
            self._watchdog.communicate()

    def _tell_watchdog(self, number: int) -> None:
        assert self._watchdog.stdin is not None
        if self._watchdog.poll() is None:
            self._watchdog.stdin.write(b"%d\n" % number)
