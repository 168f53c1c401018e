"""Storing results. No optimiser is involved, so a tell never waits for one and cannot be lost to one."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from prometheus_client import Counter
from sqlalchemy import Engine, Row, bindparam, insert, select, update

from service.store.records import ConflictError, NotFoundError
from service.store.schema import improvements, trials
from service.studies.records import CHANGE, Study, improvement, read_study

RESULTS = Counter("evodesigner_results", "Results stored.")

_OF_STUDY = trials.c.study == bindparam("study_id")
_READ = select(trials.c.id, trials.c.x, trials.c.outcome).where(
    _OF_STUDY, trials.c.id.in_(bindparam("ids", expanding=True))
)
CHANGE_TRIAL = update(trials).where(_OF_STUDY, trials.c.id == bindparam("trial_id"))
_IMPROVE = insert(improvements)


class Outcome(NamedTuple):
    """`value` is a list for several objectives. None, in any place, marks a failed evaluation."""

    value: float | list[float | None] | None
    constraints: list[float | None]

    @property
    def is_failure(self) -> bool:
        return None in [*(self.value if isinstance(self.value, list) else [self.value]), *self.constraints]

    @property
    def max_violation(self) -> float:
        return max([0.0, *filter(None, self.constraints)])


class UnfitResultError(ValueError):
    def __init__(self, message: str, index: int, field: str) -> None:
        super().__init__(message)
        self.index, self.field = index, field


def tell(engine: Engine, id: str, results: Sequence[tuple[int, Outcome]]) -> tuple[Study, int]:
    """Store all results or none. Gives the study, and how many of them were new."""
    with engine.connect() as connection:
        study = read_study(connection, id, locking=True)
        rows = connection.execute(_READ, {"study_id": id, "ids": [trial for trial, _ in results]})
        known = {row.id: row for row in rows}
        constraint_count = _check_shapes(study, results)
        if not (new := _new_among(results, known)):
            return study, 0
        best, steps, changes, now = study.best, [], [], time.time()
        for arrival, (trial, outcome) in enumerate(new.items(), study.told):
            stored = {"arrival": arrival, "told_at": now, "outcome": outcome._asdict()}
            changes.append({"study_id": id, "trial_id": trial, **stored})
            if _is_better(outcome, best, study.maximize):
                facts = {"value": outcome.value, "max_violation": outcome.max_violation}
                best = {"trial": trial, "x": known[trial].x, **facts}
                steps.append(improvement(id, arrival + 1, best))
        connection.execute(CHANGE_TRIAL, changes)
        if steps:
            connection.execute(_IMPROVE, steps)
        totals = {
            "told": study.told + len(new),
            "failed": study.failed + sum(outcome.is_failure for outcome in new.values()),
            "constraint_count": constraint_count,
            "best": best,
        }
        study = connection.execute(CHANGE, {"study_id": id, **totals}).one()
        connection.commit()
    RESULTS.inc(len(new))
    return study, len(new)


def _check_shapes(study: Study, results: Sequence[tuple[int, Outcome]]) -> int | None:
    """Gives the number of constraints, which the first result that is no failure settles."""
    objectives, count = len(study.maximize), study.constraint_count
    for index, (trial, outcome) in enumerate(results):
        length = len(outcome.value) if isinstance(outcome.value, list) else None
        if outcome.value is not None and length != (objectives if objectives > 1 else None):
            wanted = "one number" if objectives == 1 else f"a list of {objectives} numbers"
            raise UnfitResultError(f"The value of trial {trial} must be {wanted}, or null.", index, "value")
        if outcome.is_failure:
            continue
        if count not in (None, len(outcome.constraints)):
            message = (
                f"Trial {trial} has {len(outcome.constraints)} constraint values, but earlier results or the "
                f"samples have {count}."
            )
            raise UnfitResultError(message, index, "constraints")
        count = len(outcome.constraints)
    return count


def _new_among(
    results: Sequence[tuple[int, Outcome]], known: dict[int, Row[Any, Any, Any]]
) -> dict[int, Outcome]:
    new: dict[int, Outcome] = {}
    conflicts = {}
    for index, (trial, outcome) in enumerate(results):
        if trial not in known:
            raise NotFoundError("trial of this study", trial)
        stored = known[trial].outcome
        if (new.setdefault(trial, outcome) if stored is None else Outcome(**stored)) != outcome:
            conflicts[f"#/results/{index}"] = f"Trial {trial} has another result already."
    if conflicts:
        raise ConflictError(
            f"{next(iter(conflicts.values()))} Nothing of this request was stored.", conflicts
        )
    return new


def _is_better(outcome: Outcome, best: dict[str, Any] | None, maximize: list[bool]) -> bool:
    """Less violation comes first, as in the library. With several objectives there is no single best."""
    if outcome.is_failure or not isinstance(outcome.value, float):
        return False
    sign = -1 if maximize[0] else 1
    rank = outcome.max_violation, sign * outcome.value
    return best is None or rank < (best["max_violation"], sign * best["value"])
