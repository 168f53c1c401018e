"""One attempt at a job, as its supervisor sees it: start a worker, relay its progress, settle the outcome."""

import logging
import math
import signal
import time
from contextlib import suppress
from multiprocessing import get_context
from threading import Event

from sqlalchemy.exc import SQLAlchemyError

from service.jobs.messages import Ending, Order, Outcome, Progress
from service.jobs.queue import Job, JobQueue
from service.jobs.worker import work
from service.running.watchdog import signal_group
from service.store.training_schema import JobStatus

RENEWAL_SECONDS = 1.0
SECONDS_TO_SAVE = 15
SECONDS_TO_EXIT = 6

logger = logging.getLogger(__name__)


class Attempt:
    def __init__(self, queue: JobQueue, job: Job, order: Order, stopping: Event) -> None:
        self._queue, self._job, self._stopping = queue, job, stopping
        spawning = get_context("spawn")
        self._line, self._far_end = spawning.Pipe()
        self._process = spawning.Process(target=work, args=(order, self._far_end))
        self._progress: Progress | None = None
        self._ending: Ending | None = None
        self._stop_by = math.inf

    def run(self) -> Ending:
        """When this returns, the worker and all that it started are gone."""
        with self._line:
            with self._far_end:
                self._process.start()
            assert self._process.pid is not None
            try:
                ending = self._watch()
                if self._ending is not None:  # It is tidying up its pool.
                    self._process.join(SECONDS_TO_EXIT)
            finally:
                self._process.kill()
                signal_group(self._process.pid, signal.SIGKILL)
                self._process.join()
        return ending

    def _watch(self) -> Ending:
        while True:
            was_alive = self._process.is_alive()
            self._listen()
            is_over = self._ending is not None or not was_alive or time.monotonic() > self._stop_by
            try:
                status = self._queue.renew(self._job, self._progress)
            except SQLAlchemyError:
                if is_over:
                    raise
                logger.warning("The lease of training job %s was not renewed", self._job.id, exc_info=True)
                continue  # The worker goes on, for as long as the last renewal covers it.
            self._drop_progress()
            if status is None:
                return Ending(Outcome.PAUSED)
            if is_over:
                return self._verdict()
            if self._stop_by == math.inf and (status is JobStatus.CANCELLING or self._stopping.is_set()):
                self._stop_by = time.monotonic() + SECONDS_TO_SAVE
                self._process.terminate()
            with suppress(ConnectionError):
                self._line.send(None)

    def _listen(self) -> None:
        deadline = time.monotonic() + RENEWAL_SECONDS
        try:
            while self._ending is None and (left := deadline - time.monotonic()) > 0:
                if self._line.poll(left):
                    self._note(self._line.recv())
        except (EOFError, ConnectionError):
            self._process.join(RENEWAL_SECONDS)

    def _note(self, message: Progress | Ending) -> None:
        if isinstance(message, Ending):
            self._ending = message
            return
        earlier = self._progress
        if earlier and earlier.saved and message.saved and earlier.saved != message.saved:
            earlier.saved.archive.unlink()
        self._progress = message if earlier is None else earlier.then(message)

    def _drop_progress(self) -> None:
        if self._progress and self._progress.saved:
            self._progress.saved.archive.unlink()
        self._progress = None

    def _verdict(self) -> Ending:
        if self._ending is not None and self._ending.outcome is Outcome.FINISHED:
            return self._ending
        if self._stop_by < math.inf:  # An interrupted library may turn the request to stop into an error.
            return Ending(Outcome.PAUSED)
        return self._ending or Ending(Outcome.CRASHED, _cause_of_exit(self._process.exitcode or 0))


def _cause_of_exit(code: int) -> str:
    if code < 0:
        return f"its worker process was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"its worker process exited with status {code}"
