"""The queue's promises to several supervisors, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, update

from service.jobs.messages import Ending, Outcome, Progress, Saved
from service.jobs.queue import MOST_CRASHES, JobQueue
from service.store.training_schema import job_metrics, jobs, models

pytestmark = pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)

ANY = ["designer"]


@pytest.fixture
def queue(engine):
    return JobQueue(engine)


def add(queue, target="designer"):
    return queue.submit(target=target, recipe={}).id


def let_time_pass(engine):
    with engine.begin() as connection:
        connection.execute(update(jobs).values(held_until=0))


def progress(folder, iterations, saved=None):
    (folder / "checkpoint").write_text(f"at {saved}")
    rows = {number: {"iteration": number} for number in iterations}
    return Progress(rows, 1.0, 0.5, saved and Saved(saved, folder / "checkpoint"))


def stored(engine, column):
    with engine.connect() as connection:
        return list(connection.scalars(select(column).order_by(column)))


def test_racing_supervisors_get_each_job_once(queue):
    submitted = [add(queue) for _ in range(24)]

    def drain(_):
        return [job.id for job in iter(lambda: queue.claim(ANY), None)]

    with ThreadPoolExecutor(6) as threads:
        claims = list(threads.map(drain, range(6)))
    assert sorted(id for each in claims for id in each) == sorted(submitted)


def test_a_host_takes_the_oldest_job_that_it_can_train(queue):
    _, second, third = add(queue, "morl"), add(queue), add(queue)
    assert [job.id for job in iter(lambda: queue.claim(ANY), None)] == [second, third]


def test_an_abandoned_job_goes_on_from_its_checkpoint_and_its_old_holder_is_shut_out(queue, engine, tmp_path):
    add(queue)
    old = queue.claim(ANY)
    queue.renew(old, progress(tmp_path, range(1, 6), saved=3))
    assert queue.claim(ANY) is None
    let_time_pass(engine)
    new = queue.claim(ANY)
    assert (new.attempts, new.iteration) == (2, 3)

    assert queue.renew(old, progress(tmp_path, [6], saved=6)) is None
    queue.finish(old, b"model")
    queue.release(old, Ending(Outcome.REFUSED, "no"))
    assert queue.renew(new) == "running"
    assert queue.checkpoint(new) == b"at 3"
    assert stored(engine, job_metrics.c.iteration) == [1, 2, 3]
    assert stored(engine, models.c.id) == []


def test_only_crashes_without_a_checkpoint_between_them_fail_a_job(queue, engine, tmp_path):
    job_id, crash = add(queue), Ending(Outcome.CRASHED, "out of\0 memory")
    for number in range(1, 2 * MOST_CRASHES):
        job = queue.claim(ANY)
        queue.renew(job, progress(tmp_path, [number], saved=number))
        queue.release(job, crash)
        let_time_pass(engine)
    for _ in range(MOST_CRASHES - 1):
        assert queue.get(job_id).status == "queued"
        queue.release(queue.claim(ANY), crash)
        let_time_pass(engine)
    assert (queue.get(job_id).status, queue.get(job_id).error) == ("failed", "out of memory")
    assert queue.resume(job_id).error is None
    assert queue.claim(ANY).iteration == 2 * MOST_CRASHES - 1


def test_a_job_that_was_being_cancelled_when_its_server_died_is_not_run_again(queue, engine):
    job_id = add(queue)
    queue.claim(ANY)
    assert queue.cancel(job_id).status == "cancelling"
    let_time_pass(engine)
    assert queue.claim(ANY) is None
    assert queue.get(job_id).status == "cancelled"


def test_deleting_a_job_takes_its_metrics_and_checkpoint(queue, engine, tmp_path):
    add(queue)
    job = queue.claim(ANY)
    queue.renew(job, progress(tmp_path, [1], saved=1))
    queue.release(job, Ending(Outcome.REFUSED, "no"))
    queue.delete(job.id)
    assert queue.checkpoint(job) is None
    assert stored(engine, func.count(job_metrics.c.job)) == [0]
