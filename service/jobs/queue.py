"""The life of a job in the database.

A supervisor holds a job by a lease that it keeps renewing. Each of its writes repeats the number of its
attempt, so one that has lost the lease can change nothing. Leases go by the database's clock.
"""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Row,
    case,
    delete,
    extract,
    func,
    insert,
    select,
    update,
)

from service.jobs.messages import LEASE_SECONDS, Ending, Outcome, Progress
from service.models.store import LOCK, add_model, check_target
from service.store.database import lock
from service.store.records import ConflictError, fetch, new_id
from service.store.training_schema import HELD, UNFINISHED, JobStatus, job_checkpoints, job_metrics, jobs

MOST_UNFINISHED = 100
MOST_CRASHES = 3
SECONDS_BEFORE_RETRY = 5
LONGEST_CAUSE = 1000

_NOW = extract("epoch", func.now())

Job = Row[Any]


class QueueFullError(Exception):
    pass


class JobQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get(self, job_id: str) -> Job:
        with self._engine.connect() as connection:
            return _job(connection, job_id)

    def submit(self, *, target: str, start_from: str | None = None, **columns: Any) -> Job:
        values = {"id": new_id(), "created_at": time.time(), "status": JobStatus.QUEUED, **columns}
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            _check_room(connection)
            if start_from is not None:
                check_target(connection, start_from, target)
            added = insert(jobs).values(target=target, start_from=start_from, **values)
            return connection.execute(added.returning(jobs)).one()

    def cancel(self, job_id: str) -> Job:
        """A running job is `cancelling` until its worker has stopped."""
        with self._engine.begin() as connection:
            this = jobs.c.id == _job(connection, job_id).id
            is_queued = jobs.c.status == JobStatus.QUEUED
            _change(
                connection,
                this & jobs.c.status.in_(UNFINISHED),
                status=case((is_queued, JobStatus.CANCELLED), else_=JobStatus.CANCELLING),
                finished_at=case((is_queued, time.time())),
            )
            return _job_in(connection, job_id, (JobStatus.CANCELLING, JobStatus.CANCELLED), "cancelled")

    def resume(self, job_id: str) -> Job:
        stopped = (JobStatus.CANCELLED, JobStatus.FAILED)
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            if _job(connection, job_id).status in stopped:
                _check_room(connection)
                fresh = {"crashes": 0, "held_until": 0, "error": None, "finished_at": None}
                _change(connection, jobs.c.id == job_id, status=JobStatus.QUEUED, **fresh)
            return _job_in(connection, job_id, (JobStatus.QUEUED, JobStatus.RUNNING), "resumed")

    def delete(self, job_id: str) -> None:
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            if (job := _job(connection, job_id)).status in UNFINISHED:
                raise ConflictError(f"The job is {job.status}. It can be deleted once it is cancelled.")
            connection.execute(delete(jobs).where(jobs.c.id == job_id))

    def claim(self, targets: Collection[str]) -> Job | None:
        """Starts an attempt at the oldest waiting job, from its checkpoint."""
        is_free = jobs.c.held_until <= _NOW
        is_abandoned = jobs.c.status.in_(HELD) & is_free
        is_waiting = (jobs.c.status == JobStatus.QUEUED) & is_free & jobs.c.target.in_(targets)
        with self._engine.begin() as connection:
            for job_id in _oldest(connection, is_abandoned):
                ending = Ending(Outcome.CRASHED, "the server that ran it stopped answering")
                _end(connection, (jobs.c.id == job_id) & is_abandoned, ending, pause=0)
            for job_id in _oldest(connection, is_waiting):
                job = _change(
                    connection,
                    (jobs.c.id == job_id) & is_waiting,
                    status=JobStatus.RUNNING,
                    attempts=jobs.c.attempts + 1,
                    held_until=_NOW + LEASE_SECONDS,
                    iteration=jobs.c.checkpoint_iteration,
                )
                if job is not None:
                    _drop_metrics_after(connection, job.id, job.iteration)
                    return job
        return None

    def held(self) -> list[Job]:
        with self._engine.connect() as connection:
            return list(connection.execute(select(jobs).where(jobs.c.status.in_(HELD))))

    def checkpoint(self, job: Job) -> bytes | None:
        with self._engine.connect() as connection:
            return connection.scalar(select(job_checkpoints.c.archive).where(job_checkpoints.c.job == job.id))

    def renew(self, job: Job, progress: Progress | None = None) -> JobStatus | None:
        """Extends the lease, and stores the progress with it. None means that the lease is lost."""
        values: dict[str, Any] = {"held_until": _NOW + LEASE_SECONDS}
        rows, archive = {}, None
        if progress is not None:
            values |= {"validation_score": progress.validation_score, "default_score": progress.default_score}
            if rows := progress.rows:
                values["iteration"] = max(rows)
            if progress.saved is not None:
                values |= {"checkpoint_iteration": progress.saved.iteration, "crashes": 0, "error": None}
                archive = progress.saved.archive.read_bytes()
        with self._engine.begin() as connection:
            if (renewed := _change(connection, _is_held_by(job), **values)) is None:
                return None
            if rows:
                _drop_metrics_after(connection, job.id, min(rows) - 1)
                new = [{"job": job.id, "iteration": number, "metrics": row} for number, row in rows.items()]
                connection.execute(insert(job_metrics), new)
            if archive is not None:
                _drop_checkpoint(connection, job.id)
                connection.execute(insert(job_checkpoints).values(job=job.id, archive=archive))
            return JobStatus(renewed.status)

    def finish(self, job: Job, model: bytes) -> None:
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            done = {"status": JobStatus.SUCCEEDED, "finished_at": time.time(), "error": None}
            if (finished := _change(connection, _is_held_by(job), **done)) is not None:
                _change(connection, jobs.c.id == job.id, model=add_model(connection, finished, model))
                _drop_checkpoint(connection, job.id)

    def release(self, job: Job, ending: Ending) -> None:
        """Ends an attempt that gave no model."""
        pause = SECONDS_BEFORE_RETRY if ending.outcome is Outcome.CRASHED else 0
        with self._engine.begin() as connection:
            _end(connection, _is_held_by(job), ending, pause)


def _end(connection: Connection, which: ColumnElement[bool], ending: Ending, pause: int) -> None:
    crashes = jobs.c.crashes + int(ending.outcome is Outcome.CRASHED)
    is_hopeless = (crashes >= MOST_CRASHES) | (ending.outcome is Outcome.REFUSED)
    is_cancelled = jobs.c.status == JobStatus.CANCELLING
    _change(
        connection,
        which,
        status=case(
            (is_cancelled, JobStatus.CANCELLED), (is_hopeless, JobStatus.FAILED), else_=JobStatus.QUEUED
        ),
        finished_at=case((is_cancelled | is_hopeless, time.time())),
        crashes=crashes,
        held_until=_NOW + pause,
        error=ending.cause and "".join(filter(str.isprintable, ending.cause[:LONGEST_CAUSE])),
    )


def _job(connection: Connection, job_id: str) -> Job:
    return fetch(connection, select(jobs), job_id, "training job")


def _job_in(connection: Connection, job_id: str, statuses: Collection[JobStatus], action: str) -> Job:
    if (job := _job(connection, job_id)).status not in statuses:
        raise ConflictError(f"The job's status is {job.status}, so it cannot be {action}.")
    return job


def _change(connection: Connection, which: ColumnElement[bool], **values: Any) -> Job | None:
    return connection.execute(update(jobs).where(which).values(values).returning(jobs)).one_or_none()


def _oldest(connection: Connection, which: ColumnElement[bool]) -> list[str]:
    """One id at most, passing over rows that another host is writing."""
    query = select(jobs.c.id).where(which).order_by(jobs.c.serial).limit(1)
    return list(connection.scalars(query.with_for_update(skip_locked=True)))


def _is_held_by(job: Job) -> ColumnElement[bool]:
    return (jobs.c.id == job.id) & (jobs.c.attempts == job.attempts) & jobs.c.status.in_(HELD)


def _check_room(connection: Connection) -> None:
    unfinished = select(func.count()).where(jobs.c.status.in_(UNFINISHED))
    if connection.execute(unfinished).scalar_one() >= MOST_UNFINISHED:
        raise QueueFullError(f"The queue is full: it holds {MOST_UNFINISHED} unfinished jobs.")


def _drop_metrics_after(connection: Connection, job_id: str, iteration: int) -> None:
    later = (job_metrics.c.job == job_id, job_metrics.c.iteration > iteration)
    connection.execute(delete(job_metrics).where(*later))


def _drop_checkpoint(connection: Connection, job_id: str) -> None:
    connection.execute(delete(job_checkpoints).where(job_checkpoints.c.job == job_id))
