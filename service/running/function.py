"""Evaluating `module:function` in worker processes that stay alive from one point to the next."""

import json
import math
import queue
import selectors
import sys
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any

from service.running.attempt import Attempt, Status, crashed, timed_out
from service.running.children import Children
from service.running.points import plain


class Function:
    """A worker that crashes or overruns costs one evaluation, and is replaced."""

    def __init__(self, name: str, timeout: float, children: Children, objectives: int = 1) -> None:
        if not all(name.partition(":")):
            raise ValueError(f"--objective takes module:function, such as model:loss, not {name!r}")
        self._name, self._timeout, self._children, self._objectives = name, timeout, children, objectives
        self._idle: queue.SimpleQueue[Popen[bytes]] = queue.SimpleQueue()
        self._idle.put(self._new_worker())

    def __call__(self, trial: int, point: Any) -> Attempt:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = self._new_worker()
        assert worker.stdin is not None
        with suppress(BrokenPipeError):
            worker.stdin.write(json.dumps(plain(point)).encode() + b"\n")
            worker.stdin.flush()
        attempt = self._reply(worker, self._timeout)
        if worker.returncode is None:
            self._idle.put(worker)
        return attempt

    def _new_worker(self) -> Popen[bytes]:
        """Its first reply says whether the import worked, which is not counted against the time-out."""
        arguments = [
            sys.executable,
            "-P",
            "-m",
            "service.running.function_worker",
            self._name,
            str(self._objectives),
        ]
        worker = self._children.start(arguments, stdin=PIPE, stderr=None)
        if (greeting := self._reply(worker, math.inf)).status is not Status.OK:
            raise ValueError(f"cannot load the objective {self._name}: {greeting.complaint}")
        return worker

    def _reply(self, worker: Popen[bytes], timeout: float) -> Attempt:
        assert worker.stdout is not None
        with selectors.DefaultSelector() as selector:
            selector.register(worker.stdout, selectors.EVENT_READ)
            is_in_time = bool(selector.select(None if math.isinf(timeout) else timeout))
        if is_in_time and (line := worker.stdout.readline()).endswith(b"\n"):
            status, *rest = json.loads(line)
            return Attempt(Status(status), *rest)
        self._children.end(worker)
        return crashed(worker.returncode) if is_in_time else timed_out(timeout)
