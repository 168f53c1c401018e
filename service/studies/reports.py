"""What a study has found, at a size that does not grow with its length."""

import math
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from service.store.schema import improvements
from service.studies.records import Study, state_of
from service.studies.replica import Replica

REASONS = {"running": "The study is not finished.", "waiting": "The study waits for its last results."}


def convergence(connection: Connection, study: Study, most: int) -> list[dict[str, Any]]:
    """Up to `most` of the results that were the best so far, always with the first and the last."""
    query = select(improvements.c.evaluations, improvements.c.value, improvements.c.max_violation)
    told = improvements.c.study == study.id, improvements.c.evaluations <= study.told
    steps = connection.execute(query.where(*told).order_by(improvements.c.evaluations)).all()
    chosen = np.linspace(0, len(steps) - 1, min(most, len(steps))).round().astype(int)
    return [steps[index]._asdict() for index in chosen]


def result(study: Study, replica: Replica, front_size: int) -> dict[str, Any]:
    found = replica.optimizer.result(REASONS.get(state_of(study)), front_size=front_size)
    point = replica.definition.search_space.json_point
    report = {
        "success": bool(found.success),
        "message": found.message,
        "evaluations": found.nfev,
        "max_violation": None if math.isnan(found.maxcv) else found.maxcv,
        "workflow": None if found.design is None else found.design.workflow.to_dict(),
    }
    if len(study.maximize) > 1:
        front = [
            {"x": point(x), "value": value} for x, value in zip(found.x, found.fun.tolist(), strict=True)
        ]
        return report | {"front": front}
    return report if found.x is None else report | {"x": point(found.x), "value": found.fun}
