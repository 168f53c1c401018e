"""Threads of the server that take jobs from the queue. They only wait; worker processes do the training."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

from loky import cpu_count
from sqlalchemy import Engine

from designer.extras import install_advice, is_installed
from designer.training.cluster import ray_host
from designer.training.stage import MODEL
from designer.training.targets import TARGETS
from service.jobs.attempt import SECONDS_TO_SAVE, Attempt
from service.jobs.messages import RUN, Ending, Order, Outcome
from service.jobs.offers import local_settings
from service.jobs.queue import Job, JobQueue
from service.models.archives import extract, files_in, pack
from service.models.store import ModelStore
from service.settings import Settings
from service.store.database import open_database
from service.store.records import NotFoundError

WORK_FOLDER = "running-jobs"
POLL_SECONDS = 1.0
SECONDS_TO_STOP = SECONDS_TO_SAVE + 10

logger = logging.getLogger(__name__)


@contextmanager
def job_workers(settings: Settings) -> Iterator[None]:
    """Runs up to `settings.job_workers` jobs at once. On leaving, they save and go back to the queue."""
    if settings.ray_address is not None:
        ray_host(settings.ray_address)
        if not is_installed("ray"):
            raise ValueError(f"--ray-address needs Ray. {install_advice('ray')}")
    engine, stopping = open_database(settings), Event()
    supervisor = Supervisor(engine, settings, stopping)
    threads = [Thread(target=supervisor.serve, daemon=True) for _ in range(settings.job_workers)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        deadline = time.monotonic() + SECONDS_TO_STOP
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))
        engine.dispose()


class Supervisor:
    def __init__(self, engine: Engine, settings: Settings, stopping: Event) -> None:
        self._queue, self._models = JobQueue(engine), ModelStore(engine)
        self._settings, self._stopping = settings, stopping
        self._targets = [name for name, target in TARGETS.items() if is_installed(target.extra)]
        self._folders = settings.data_dir.resolve() / WORK_FOLDER

    def serve(self) -> None:
        while not self._stopping.wait(POLL_SECONDS):
            try:
                if job := self._queue.claim(self._targets):
                    self._run(job)
                self._sweep()
            except Exception:  # The database may be away. A job that was held comes back as its lease ends.
                logger.exception("The supervisor of training jobs met an error")

    def _run(self, job: Job) -> None:
        logger.info("Training job %s starts attempt %d at iteration %d", job.id, job.attempts, job.iteration)
        try:
            ending = Attempt(self._queue, job, self._order(job), self._stopping).run()
        except (ValueError, NotFoundError) as error:
            ending = Ending(Outcome.REFUSED, str(error))
        except OSError as error:
            ending = Ending(Outcome.CRASHED, f"the server could not run it: {error.strerror}", repr(error))
        if ending.outcome is Outcome.FINISHED and self._queue.get(job.id).validation_score is None:
            ending = Ending(Outcome.REFUSED, "its validation gave no finite score, so it has no model")
        if ending.outcome is Outcome.FINISHED:
            self._queue.finish(job, pack(files_in(self._folder(job) / RUN / MODEL)))
        else:
            self._queue.release(job, ending)
        if ending.cause is None:
            logger.info("Training job %s %s", job.id, ending.outcome.name.lower())
        else:
            logger.error("Training job %s stopped: %s", job.id, ending.trace or ending.cause)

    def _order(self, job: Job) -> Order:
        """Each attempt gets a folder of its own, filled from the database, so any host can make it."""
        folder, start_from = self._folder(job), None
        folder.mkdir(parents=True)
        if checkpoint := self._queue.checkpoint(job):
            extract(checkpoint, folder / RUN)
        elif job.start_from is not None:
            start_from = folder / "start"
            extract(self._models.archive(job.start_from), start_from)
        return Order(
            target=TARGETS[job.target]._asdict(),
            recipe=job.recipe | local_settings(job.family, job.problems, self._settings.data_dir),
            folder=folder,
            start_from=start_from,
            minutes=job.minutes,
            default_score=job.default_score,
            processes=max(cpu_count() // self._settings.job_workers, 1),
            ray_address=self._settings.ray_address,
        )

    def _folder(self, job: Job) -> Path:
        return self._folders / f"{job.id}-{job.attempts}"

    def _sweep(self) -> None:
        """Removes the folders of attempts that are over, however they ended."""
        if folders := set(self._folders.glob("*-*")):
            for folder in folders - {self._folder(job) for job in self._queue.held()}:
                shutil.rmtree(folder, ignore_errors=True)
