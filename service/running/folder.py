"""The folder of a run: the optimiser's journal, the command that it belongs to, and the history."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from designer.files import write_atomically
from designer.minimization import resumed
from designer.optimizer import Optimizer, Trial
from modular_ec.workflow import check_version
from service.running.attempt import Attempt, Status, Value
from service.running.history_file import HistoryFile, Row
from service.running.points import Point, named, names_of

JOURNAL, ATTEMPTS, HISTORY = "journal.jsonl", "attempts.jsonl", "history.csv"
FORMAT_VERSION = 1


class _Entry(NamedTuple):
    trial: int
    point: Point
    status: str
    seconds: float
    value: Value
    constraints: list[float] | None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system drops the lock when its holder dies, so none is ever stale."""
    path.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path / ".lock", os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(
                f"another run is using {path}. Wait for it, or choose another --output."
            ) from None
        yield
    finally:
        os.close(descriptor)


class Folder:
    """`ATTEMPTS` names the command. Then it has a line for each evaluation, with its status and duration.

    A worker writes that line at once, since the optimiser may be too busy to take the result before a kill.
    """

    def __init__(
        self, path: Path, command: list[str], fresh: Optimizer, model: Path | None, *, same_seed: bool
    ) -> None:
        self._attempts, self._journal = path / ATTEMPTS, path / JOURNAL
        configuration = fresh.configuration
        self.history = HistoryFile(path / HISTORY, names_of(configuration.domain), configuration.objectives)
        entries = []
        if self._attempts.exists():
            entries = self._read_attempts(command)
        elif self._journal.exists() or self.history.path.exists():
            raise ValueError(
                f"{path} has a {JOURNAL} or {HISTORY} of unknown origin. Choose another --output."
            )
        header = {"version": FORMAT_VERSION, "command": command}
        write_atomically(self._attempts, b"".join(map(_line, [header, *entries])))
        self.optimizer = resumed(fresh, self._journal, model, same_seed=same_seed)
        self._details = {entry.trial: (entry.status, entry.seconds) for entry in entries}
        pending = {trial.id: named(trial.x) for trial in self.optimizer.pending}
        self.untold = {
            entry.trial: (Attempt(Status(entry.status), entry.value, entry.constraints), entry.seconds)
            for entry in entries
            if pending.get(entry.trial) == entry.point
        }
        self.rewrite_history()

    def note(self, trial: Trial, attempt: Attempt, seconds: float) -> None:
        """For any thread: an append in one write does not mix with another."""
        entry = _Entry(trial.id, named(trial.x), attempt.status, seconds, attempt.value, attempt.constraints)
        with self._attempts.open("ab", buffering=0) as file:
            file.write(_line(entry))

    def record(self, trial: Trial, attempt: Attempt, seconds: float) -> None:
        self._details[trial.id] = attempt.status, seconds
        self.optimizer.tell(trial, attempt.value, attempt.constraints)
        constraints = attempt.constraints or []
        if len(constraints) > self.history.constraint_count:
            self.rewrite_history()
        else:
            self.history.append(
                Row(trial.id, named(trial.x).values(), attempt.value, attempt.status, seconds, constraints)
            )

    def rewrite_history(self) -> None:
        x, y, constraints = self.optimizer.result().history
        pending = {trial.id for trial in self.optimizer.pending}
        trials = [trial for trial in range(len(y) + len(pending)) if trial not in pending]
        points = zip(
            *(column.tolist() for column in (x.values() if isinstance(x, dict) else [x])), strict=True
        )
        rows = (
            Row(trial, point, value, *self._details_of(trial, value), limits)
            for trial, point, value, limits in zip(
                trials, points, y.tolist(), constraints.tolist(), strict=True
            )
        )
        self.history.rewrite(rows, constraints.shape[1])

    def discard(self) -> None:
        for path in (self.history.path, self._journal, self._attempts):
            path.unlink()

    def _details_of(self, trial: int, value: Value) -> tuple[str, float | None]:
        """A power cut can lose details, which unlike results are not forced to the disk."""
        return self._details.get(trial, (Status.OK if np.isfinite(value).all() else Status.NO_VALUE, None))

    def _read_attempts(self, command: list[str]) -> list[_Entry]:
        first, *lines = self._attempts.read_bytes().split(b"\n")
        try:
            header = json.loads(first)
            stored = header["command"]
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"{self._attempts} is damaged: its first line does not name a command") from None
        check_version(header, "run folder", FORMAT_VERSION)
        if stored != command:
            raise ValueError(
                f"{self._attempts.parent} holds a run of another command: {' '.join(stored):.300}\n"
                "Repeat that command, delete the folder, or choose another --output."
            )
        entries = []
        for line in lines:
            with suppress(ValueError):  # A kill may have torn the last line.
                entries.append(_Entry(*json.loads(line)))
        return entries


def _line(document: Any) -> bytes:
    return json.dumps(document).encode() + b"\n"
