"""Handing out trials: those that a client holds, then those whose lease ran out, then new ones."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from prometheus_client import Counter
from sqlalchemy import Connection, Engine, Row, bindparam, case, insert, select

from service.models.store import ModelStore
from service.store.database import lock
from service.store.records import BusyError
from service.store.schema import studies, trials
from service.studies.records import CHANGE, Study, read_study
from service.studies.replica import Replica, Replicas
from service.studies.telling import CHANGE_TRIAL

MOST_PENDING = 10_000
ATTEMPTS = 5
TRIALS = Counter("evodesigner_trials", "New trials handed out.")

_IS_PENDING = trials.c.arrival.is_(None)
_IS_HELD = trials.c.client_id == bindparam("client")
_AVAILABLE = (
    select(trials.c.id, trials.c.x, case((_IS_HELD, True), else_=False).label("is_held"))
    .where(trials.c.study == bindparam("study_id"), _IS_PENDING)
    .where(_IS_HELD | (trials.c.lease_ends_at <= bindparam("now")))
    .order_by(case((_IS_HELD, 0), else_=1), trials.c.id)
    .limit(bindparam("count"))
)
_LEASE = CHANGE_TRIAL.where(_IS_PENDING)
_ADD = insert(trials)
_CLAIM = CHANGE.where(studies.c.revision == bindparam("revision_read"))

Answer = TypeVar("Answer")


class Ask(NamedTuple):
    trial_count: int
    client_id: str | None = None
    lease_seconds: float | None = None


class _OvertakenError(Exception):
    """The study has changed since it was read."""


class Desk:
    """Everything that needs a study's optimiser. Calls for one study may overlap, but are then slow.

    On PostgreSQL a lock on the study keeps other processes out. SQLite can only lock the whole file, which a
    long replay must not do, so there the first write checks that no one else has moved the study on.
    """

    def __init__(self, engine: Engine, models: ModelStore) -> None:
        self._engine, self.replicas = engine, Replicas(engine, models)

    def ask(self, id: str, wish: Ask) -> tuple[Study, list[dict[str, Any]]]:
        return self._with_replica(id, partial(_hand_out, wish=wish))

    def consult(self, id: str, question: Callable[[Study, Replica], Answer]) -> Answer:
        """The answer to `question`, from an optimiser that has every result."""

        def caught_up(connection: Connection, study: Study, replica: Replica) -> Answer:
            replica.advance(connection, study, 0)
            if changes := replica.changes(study):
                study, read = _claim(connection, study, changes), study
                replica.save_events(connection, read)
                connection.commit()
            return question(study, replica)

        return self._with_replica(id, caught_up)

    def _with_replica(self, id: str, work: Callable[[Connection, Study, Replica], Answer]) -> Answer:
        for _ in range(ATTEMPTS):
            with (
                suppress(_OvertakenError),
                self.replicas.lent(id) as replica,
                self._engine.begin() as connection,
            ):
                if connection.dialect.name != "sqlite":
                    lock(connection, f"study {id}")
                return work(connection, read_study(connection, id), replica)
        raise BusyError("Another process keeps changing this study. Several processes need PostgreSQL.")


def _hand_out(
    connection: Connection, study: Study, replica: Replica, wish: Ask
) -> tuple[Study, list[dict[str, Any]]]:
    pending, again = study.asked - study.told, []
    if pending:
        facts = {"client": wish.client_id, "now": time.time(), "count": wish.trial_count}
        again = list(connection.execute(_AVAILABLE, {"study_id": study.id, **facts}))
    room = 0 if study.is_exhausted else min(study.budget - study.asked, MOST_PENDING - pending)
    wanted = min(wish.trial_count - len(again), room)
    if not (wanted or again):
        return study, []
    points, changes = [], {}
    if wanted:
        points = replica.advance(connection, study, wanted)
        changes = replica.changes(study)
        changes.update(asked=study.asked + len(points), is_exhausted=len(points) < wanted)
    changed, now = _claim(connection, study, changes), time.time()
    lease = {"client_id": wish.client_id, "lease_ends_at": now + (wish.lease_seconds or study.lease_seconds)}
    _lease_again(connection, study.id, again, lease, now)
    new = [{"id": id, "x": x, **lease} for id, x in enumerate(points, study.asked)]
    if wanted:
        replica.save_events(connection, study)
    if new:
        connection.execute(_ADD, [{"study": study.id, "asked_at": now, **trial} for trial in new])
        TRIALS.inc(len(new))
    return changed, [*({"id": row.id, "x": row.x, **lease} for row in again), *new]


def _lease_again(
    connection: Connection, id: str, rows: list[Row[Any, Any, Any]], lease: dict[str, Any], now: float
) -> None:
    """A trial's clock starts anew only if it changes hands."""
    for is_held, clock in ((True, {}), (False, {"asked_at": now})):
        if ids := [row.id for row in rows if row.is_held == is_held]:
            connection.execute(_LEASE, [{"study_id": id, "trial_id": each, **lease, **clock} for each in ids])


def _claim(connection: Connection, study: Study, changes: dict[str, Any]) -> Study:
    revisions = {"study_id": study.id, "revision_read": study.revision, "revision": study.revision + 1}
    if (changed := connection.execute(_CLAIM, revisions | changes).first()) is None:
        raise _OvertakenError
    return changed
