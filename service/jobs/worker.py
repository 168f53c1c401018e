"""The process that trains for one attempt at a job. It knows no database, and so never holds a lock there."""

import math
import os
import signal
import threading
import traceback
from concurrent.futures import Executor
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, NoReturn

from designer.extras import MissingExtraError
from service.jobs.messages import RUN, SILENCE_SECONDS, Ending, Order, Outcome, Progress, Saved
from service.models.archives import files_in, pack

if TYPE_CHECKING:
    from designer.training.stage import Stage

NICENESS = 10


def work(order: Order, supervisor: Connection) -> None:
    """SIGTERM makes it save a checkpoint and leave. The heavy imports wait until its priority is low."""
    os.setpgid(0, 0)  # So that it can be ended together with whatever it starts.
    os.nice(NICENESS)
    threading.Thread(target=_end_without_lease, args=(supervisor,), daemon=True).start()
    with ExitStack() as afterwards:
        try:
            signal.signal(signal.SIGTERM, _interrupt_once)
            from designer.training.cluster import rollout_pool

            pool = rollout_pool(order.processes, order.ray_address)
            afterwards.callback(pool.shutdown, cancel_futures=True)
            _train(order, pool, supervisor)
            ending = Ending(Outcome.FINISHED)
        except KeyboardInterrupt:
            ending = Ending(Outcome.PAUSED)
        except (ValueError, MissingExtraError) as error:
            ending = Ending(Outcome.REFUSED, _last_line(error), traceback.format_exc())
        except Exception as error:
            ending = Ending(
                Outcome.CRASHED, f"{type(error).__name__}: {_last_line(error)}", traceback.format_exc()
            )
        supervisor.send(ending)


def _train(order: Order, pool: Executor, supervisor: Connection) -> None:
    from designer.training.targets import Target

    target = Target(**order.target)
    stage = target.stage(target.recipe(order.recipe), order.folder / RUN, order.start_from)
    default_score = stage.default_score(pool) if order.default_score is None else order.default_score
    reporter = _Reporter(stage, default_score, supervisor)
    try:
        with closing(stage.run(pool)) as iterations:
            reporter.report()
            while not _is_out_of_time(stage, order.minutes) and next(iterations, None):
                reporter.report()
    finally:
        reporter.report()


def _is_out_of_time(stage: "Stage", minutes: float | None) -> bool:
    """Only at a validation, since training beyond the last one would not reach the model."""
    rows = stage.metrics
    if minutes is None or not rows or "validation_score" not in rows[-1]:
        return False
    return sum(row["seconds"] for row in rows) >= 60 * minutes


class _Reporter:
    """Sends the new metrics and, when the stage has saved, its folder. Call it between iterations."""

    def __init__(self, stage: "Stage", default_score: float | None, supervisor: Connection) -> None:
        from designer.training.stage import CHECKPOINT

        self._stage, self._default_score, self._supervisor = stage, _finite(default_score), supervisor
        self._checkpoint = stage.folder / CHECKPOINT
        self._reported = self._saved = stage.iteration
        self._written = self._checkpoint_identity()

    def report(self) -> None:
        stage, written, saved = self._stage, self._checkpoint_identity(), None
        if written != self._written and stage.iteration > self._saved:
            saved = Saved(stage.iteration, stage.folder.with_name(f"{stage.iteration}.zip"))
            draft = saved.archive.with_suffix(".draft")
            draft.write_bytes(pack(files_in(stage.folder)))
            draft.replace(saved.archive)
        rows = {
            int(row["iteration"]): {name: _finite(value) for name, value in row.items()}
            for row in stage.metrics[self._reported :]
        }
        self._supervisor.send(Progress(rows, _finite(stage.best_score), self._default_score, saved))
        self._reported, self._written = stage.iteration, written
        if saved:
            self._saved = saved.iteration

    def _checkpoint_identity(self) -> tuple[int, int]:
        status = self._checkpoint.stat()
        return status.st_mtime_ns, status.st_size


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _last_line(error: Exception) -> str:
    """Ray puts the remote traceback before the message."""
    return str(error).strip().rpartition("\n")[2]


def _interrupt_once(_number: int, _frame: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _end_without_lease(supervisor: Connection) -> None:
    with suppress(EOFError, OSError):
        while supervisor.poll(SILENCE_SECONDS):
            supervisor.recv()
    os.killpg(0, signal.SIGKILL)
