"""Evaluating a point by running a program once."""

import os
import selectors
import time
from contextlib import suppress
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

from service.running.attempt import Attempt, Status, crashed, read_line, timed_out
from service.running.children import Children
from service.running.points import named
from service.running.template import Template

KEPT_BYTES = 1 << 20
"""Of each stream. No pipe holds more, so one read also empties it."""

_SHOWN_BYTES = 2000
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Program:
    template: Template
    timeout: float
    children: Children
    objectives: int = 1

    def __call__(self, trial: int, point: Any) -> Attempt:
        try:
            process = self.children.start(self.template.fill(trial, named(point)), stdin=DEVNULL, stderr=PIPE)
        except OSError as error:
            return Attempt(Status.CRASHED, complaint=f"it could not be started: {error}")
        with process:
            try:
                output, errors = _ends_of_streams(process, time.monotonic() + self.timeout)
                exit_status = process.poll()
            finally:
                self.children.end(process)
        if exit_status is None:
            attempt = timed_out(self.timeout)
        else:
            attempt = crashed(exit_status) if exit_status else _read_output(output, self.objectives)
        if attempt.status is not Status.OK and (shown := errors[-_SHOWN_BYTES:].strip()):
            complaint = f"{attempt.complaint}. Its stderr ends:\n{shown.decode(errors='replace')}"
            return attempt._replace(complaint=complaint)
        return attempt


def _ends_of_streams(process: Popen[bytes], deadline: float) -> list[bytearray]:
    """Reads until the process exits, not until its pipes close: a child of its own may keep them open."""
    ends = [bytearray(), bytearray()]
    with selectors.DefaultSelector() as selector:
        for stream, end in zip((process.stdout, process.stderr), ends, strict=True):
            assert stream is not None
            selector.register(stream, selectors.EVENT_READ, end)
        while True:
            is_over = process.poll() is not None or time.monotonic() >= deadline
            for key, _ in selector.select(_POLL_SECONDS if selector.get_map() and not is_over else 0):
                if chunk := os.read(key.fd, KEPT_BYTES):
                    key.data.extend(chunk)
                    del key.data[:-KEPT_BYTES]
                else:
                    selector.unregister(key.fileobj)
            if is_over:
                return ends
            if not selector.get_map():
                with suppress(TimeoutExpired):
                    process.wait(_POLL_SECONDS)


def _read_output(output: bytearray, objectives: int) -> Attempt:
    lines = output.rstrip().splitlines()
    if len(output) == KEPT_BYTES and len(lines) <= 1:
        return Attempt(Status.NO_VALUE, complaint=f"its last {KEPT_BYTES} bytes of output hold no whole line")
    return read_line(lines[-1].decode("utf-8-sig", errors="replace").strip() if lines else "", objectives)
