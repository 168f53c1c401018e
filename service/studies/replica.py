"""A study's optimiser in memory. It is only a cache: any process builds it from the database."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import structlog
from prometheus_client import Counter, Gauge
from sqlalchemy import Connection, Engine, delete, insert
from sqlalchemy.exc import SQLAlchemyError

from designer import Design, Optimizer
from designer.journal import Event
from service.models.store import ModelStore
from service.store.records import NotFoundError, new_id
from service.store.samples import StoredSamples
from service.store.schema import events, study_inputs, trials
from service.studies.records import (
    ROWS_AT_ONCE,
    Study,
    blocks,
    numbered,
    read_definition,
    read_input,
    read_study,
)
from service.studies.telling import Outcome

MOST_CACHED_BYTES = 2**30
# A generous estimate of an optimiser's memory: its own, each coordinate's, each entry's of a d × d matrix.
BYTES_PER_OPTIMIZER, BYTES_PER_COORDINATE, BYTES_PER_MATRIX_ENTRY = 2**19, 32, 160
RESTARTED = "The study could not be replayed exactly, so the search started afresh from its trials."

BUILT = Counter("evodesigner_study_loads", "Times that a study's optimiser was built from the database.")
CACHED = Gauge("evodesigner_studies_in_memory", "Studies whose optimiser this process holds.")

_EVENTS = numbered(events.c.number, events.c.event)
_POINTS = numbered(trials.c.id, trials.c.x)
_RESULTS = numbered(trials.c.arrival, trials.c.id, trials.c.outcome)
_APPEND = insert(events)
# These say nothing about the study, so they must not change its course.
_PASSING = (SQLAlchemyError, OSError, MemoryError)


class Replica:
    """After `advance`, either its changes are committed or the replica must be dropped."""

    def __init__(self, engine: Engine, models: ModelStore, id: str) -> None:
        with engine.connect() as connection:
            study, self.definition = read_study(connection, id), read_definition(connection, id)
        self._notes: list[str] = []
        self._log: str | None = None
        self._model_id: str | None = None
        self._model: Any = None
        try:
            if study.model is not None:
                self._model_id, self._model = self.definition.model(models, study.model)
        except _PASSING:
            raise
        except Exception:  # The model's runtime has errors of its own.
            structlog.get_logger().exception("the study's model failed to load", study=id)
            self._model_id, self._model = self.definition.model(models, None)
            self._notes.append(f"The model {study.model} no longer loads, so the default took over.")
        try:
            if self.definition.design is not None:
                Design.from_dict(self.definition.design)
        except ValueError as error:
            self.definition = replace(self.definition, design=None)
            self._notes.append(f"The design no longer loads ({error}), so the study designs for itself.")
        self.optimizer: Optimizer
        self.size = BYTES_PER_OPTIMIZER

    def advance(self, connection: Connection, study: Study, count: int) -> list[Any]:
        """Catch up with the study as it was read, and then ask for `count` points. This only reads."""
        try:
            # It is ahead only if the database went back, as to a backup.
            if self._log != study.log or self.optimizer.event_count > study.event_count:
                self._start(connection, study, study.log)
            stored = blocks(study.id, self.optimizer.event_count, study.event_count)
            self.optimizer.replay(
                chain.from_iterable(connection.scalars(_EVENTS, each).all() for each in stored)
            )
            return self._go_on(connection, study, study.logged_results, count)
        except (*_PASSING, NotFoundError):
            raise
        except Exception:
            structlog.get_logger().exception("the study's optimiser failed", study=study.id)
            self._start(connection, study, new_id())
            self.optimizer.replay(self._adoption(connection, study))
            return self._go_on(connection, study, 0, count)

    def changes(self, study: Study) -> dict[str, Any]:
        """The columns of the study that `advance` has outdated."""
        notes = [*study.notes, *self._notes, *[RESTARTED] * self.optimizer.is_warm_restart]
        columns = {
            "model": self._model_id,
            "notes": list(dict.fromkeys(notes)),
            "log": self._log,
            "event_count": self.optimizer.event_count,
            "logged_results": study.told,
        }
        return {name: value for name, value in columns.items() if value != study._mapping[name]}

    def save_events(self, connection: Connection, study: Study) -> None:
        start = study.event_count
        if self._log != study.log:
            connection.execute(delete(events).where(events.c.study == study.id))
            start = 0
        rows = (
            {"study": study.id, "number": number, "event": event}
            for number, event in enumerate(self.optimizer.events(start), start)
        )
        while block := list(islice(rows, ROWS_AT_ONCE)):
            connection.execute(_APPEND, block)

    def _start(self, connection: Connection, study: Study, log: str) -> None:
        samples = None
        if (content := read_input(connection, study.id, study_inputs.c.samples)) is not None:
            x, y, constraints = StoredSamples.from_bytes(content)
            samples = self.definition.search_space.domain.table(x), y, constraints
        self.optimizer, self._log = self.definition.optimizer(samples, self._model), log
        BUILT.inc()

    def _adoption(self, connection: Connection, study: Study) -> Iterator[Event]:
        """Events that hand every trial to a new optimiser, which adopts points once an ask gives others."""
        if study.budget > self.optimizer.budget:
            yield {"extend": study.budget - self.optimizer.budget}
        yield {"ask": 1, "x": []}
        for block in blocks(study.id, 0, study.asked):
            rows = self.definition.search_space.domain.rows(connection.scalars(_POINTS, block).all())
            yield {"ask": len(rows), "x": rows.tolist()}

    def _go_on(self, connection: Connection, study: Study, results_seen: int, count: int) -> list[Any]:
        optimizer = self.optimizer
        for block in blocks(study.id, results_seen, study.told):
            for trial, stored in connection.execute(_RESULTS, block).all():
                if Outcome(**stored).is_failure:
                    optimizer.tell(trial, None)
                else:
                    optimizer.tell(trial, stored["value"], stored["constraints"] or None)
        if study.budget > optimizer.budget:
            optimizer.extend(study.budget - optimizer.budget)
        rows, width = len(optimizer.configuration.samples.x) + study.asked, study.variables
        self.size = BYTES_PER_OPTIMIZER + width * (
            rows * BYTES_PER_COORDINATE + width * BYTES_PER_MATRIX_ENTRY
        )
        asked = optimizer.ask(count) if count else []
        return [self.definition.search_space.json_point(trial.x) for trial in asked]


class Replicas:
    """Those used last, up to about MOST_CACHED_BYTES."""

    def __init__(self, engine: Engine, models: ModelStore) -> None:
        self._engine, self._models = engine, models
        self._idle: OrderedDict[str, Replica] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    @contextmanager
    def lent(self, id: str) -> Iterator[Replica]:
        """No one else gets this replica meanwhile, and after an exception no one does again."""
        replica = self.discard(id) or Replica(self._engine, self._models, id)
        yield replica
        with self._lock:
            if self._idle.setdefault(id, replica) is replica:
                self._size += replica.size
            while self._size > MOST_CACHED_BYTES and len(self._idle) > 1:
                self._size -= self._idle.popitem(last=False)[1].size
            CACHED.set(len(self._idle))

    def discard(self, id: str) -> Replica | None:
        with self._lock:
            if (replica := self._idle.pop(id, None)) is not None:
                self._size -= replica.size
                CACHED.set(len(self._idle))
        return replica
