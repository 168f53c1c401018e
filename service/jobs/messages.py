"""What a supervisor and its worker process say to each other. Importing this loads nothing heavy."""

from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

LEASE_SECONDS = 30
SILENCE_SECONDS = 20
"""A worker that has no sign of a renewed lease for this long ends itself, before another can take its job."""


class Order(NamedTuple):
    """Train in `folder / RUN`, from the checkpoint there if there is one. `target` has a Target's fields."""

    target: dict[str, str]
    recipe: dict[str, Any]
    folder: Path
    start_from: Path | None
    minutes: float | None
    default_score: float | None
    processes: int
    ray_address: str | None


RUN = "run"


class Saved(NamedTuple):
    iteration: int
    archive: Path


class Progress(NamedTuple):
    """`rows` has the new metrics, by iteration. `validation_score` is the best so far."""

    rows: dict[int, dict[str, float | None]]
    validation_score: float | None
    default_score: float | None
    saved: Saved | None

    def then(self, later: "Progress") -> "Progress":
        return later._replace(rows=self.rows | later.rows, saved=later.saved or self.saved)


class Outcome(Enum):
    FINISHED = auto()
    PAUSED = auto()
    CRASHED = auto()
    """Another attempt may do better."""
    REFUSED = auto()
    """Another attempt would meet the same fault."""


class Ending(NamedTuple):
    """`cause` is for the client, and `trace` for the operator's log."""

    outcome: Outcome
    cause: str | None = None
    trace: str | None = None
