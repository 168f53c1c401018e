"""A study's trials, read a few at a time."""

import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Engine, Row

from service.running import history_file
from service.running.points import ORDER
from service.store.records import NotFoundError
from service.store.schema import trials
from service.studies.definition import Definition
from service.studies.records import Study, blocks, numbered
from service.studies.telling import Outcome

_TRIALS = numbered(trials.c.id, *trials.c)


def record_of(trial: Row[Any]) -> dict[str, Any]:
    if trial.outcome is None:
        return trial._asdict() | {"status": "pending", "value": None, "constraints": []}
    return (
        trial._asdict()
        | trial.outcome
        | {"status": "failed" if Outcome(**trial.outcome).is_failure else "ok"}
    )


def trial_blocks(engine: Engine, study: Study) -> Iterator[list[dict[str, Any]]]:
    """No connection is held between two blocks, so a slow reader holds up no one."""
    for block in blocks(study.id, 0, study.asked):
        with engine.connect() as connection:
            rows = connection.execute(_TRIALS, block).all()
        if not rows:  # The study was deleted meanwhile. Ending quietly would pass a part off as the whole.
            raise NotFoundError("study", study.id)
        yield list(map(record_of, rows))


def as_csv(study: Study, definition: Definition, records: Iterator[list[dict[str, Any]]]) -> Iterator[bytes]:
    """The trials that had a result when the study was read, as `evodesigner run` writes its history."""
    domain, width = definition.search_space.domain, study.constraint_count or 0
    names = [ORDER] if domain.is_order else domain.names or [f"x{n}" for n in range(1, domain.width + 1)]
    with TemporaryDirectory() as folder:
        history = history_file.HistoryFile(Path(folder) / "history.csv", names, len(study.maximize))
        history.rewrite([], width)
        with history.path.open("rb") as written:
            yield written.read()
            for block in records:
                for trial in block:
                    if trial["arrival"] is not None and trial["arrival"] < study.told:
                        history.append(_row_of(trial, domain.is_order))
                yield written.read()


def _row_of(trial: dict[str, Any], is_order: bool) -> history_file.Row:
    x, seconds = trial["x"], round(trial["told_at"] - trial["asked_at"], 3)
    point = [x] if is_order else x.values() if isinstance(x, dict) else x
    value, constraints = (trial["value"], trial["constraints"]) if trial["status"] == "ok" else (math.nan, [])
    return history_file.Row(trial["id"], point, value, trial["status"], seconds, constraints)
