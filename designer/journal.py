"""A run as a file: its configuration, then every ask and tell, one JSON object a line.

A run depends only on its seed and the order of asks and tells, so replaying these restores it exactly.
Where the replay proposes other points (another release, model or processor), the run goes on from its results.
"""

import json
import os
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from designer.configuration import Configuration
from designer.dispatch import Dispatcher
from designer.files import write_atomically
from designer.policies.model import ModelChoice
from modular_ec.compiled import Floats
from modular_ec.workflow import check_version

FORMAT = "evodesigner-run"
FORMAT_VERSION = 1
WARM_RESTART = "The saved run could not be replayed exactly, so the search started afresh from its results."

_ASK, _TELL, _EXTEND, _ADOPT = range(4)
_WHOLE_BATCHES = 0

Event = dict[str, Any]


class Journal:
    """A dispatcher, and the record of the calls that changed it. With a `path`, each is appended at once."""

    def __init__(self, configuration: Configuration, model: ModelChoice) -> None:
        self.configuration = configuration
        self.dispatcher: Dispatcher = configuration.dispatcher(model)
        self.path: Path | None = None
        # Four numbers for each call: its kind, its count, and the first and the after-last of its rows.
        self._calls = array("q")

    @property
    def is_warm_restart(self) -> bool:
        return len(self._calls) > 0 and self._calls[0] == _ADOPT

    def ask(self, count: int | None) -> slice:
        rows = self.dispatcher.ask(count)
        self._note(_ASK, count or _WHOLE_BATCHES, rows)
        return rows

    def tell(self, rows: slice, values: Floats, constraints: Floats | None) -> None:
        self.dispatcher.tell(rows, values, constraints)
        self._note(_TELL, 0 if constraints is None else constraints.shape[1], rows)

    def extend(self, evaluations: int) -> None:
        self.dispatcher.extend(evaluations)
        self._note(_EXTEND, evaluations, slice(0, 0))

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "version": FORMAT_VERSION, **self.configuration.to_dict()}
        calls = (self._calls[start : start + 4] for start in range(0, len(self._calls), 4))
        write_atomically(path, b"".join([_line(header), *(_line(self._event(*call)) for call in calls)]))

    @classmethod
    def load(cls, path: Path, model: ModelChoice) -> Self:
        try:
            header, *events = _read(path)
            if header.get("format") != FORMAT:
                raise ValueError("its first line does not say so")
            check_version(header, "saved run", FORMAT_VERSION)
            configuration = Configuration.from_dict(header)
            journal = cls(configuration, model)
            if not all(journal._replay(event) for event in events):
                journal = cls(configuration, model)
                journal._restart_from(events)
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, SyntaxError) as error:
            cause = error if isinstance(error, ValueError) else repr(error)
            raise ValueError(f"cannot load {path} as a saved run: {cause}") from None
        return journal

    def _note(self, kind: int, count: int, rows: slice) -> None:
        self._calls.extend((kind, count, rows.start, rows.stop))
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(_line(self._event(kind, count, rows.start, rows.stop)))
                if kind == _TELL:
                    file.flush()
                    os.fsync(file.fileno())

    def _event(self, kind: int, count: int, start: int, stop: int) -> Event:
        history = self.dispatcher.history
        if kind == _EXTEND:
            return {"extend": count}
        if kind == _TELL:
            constraints = history.constraints[start:stop].tolist() if count else None
            return {
                "tell": start - self.dispatcher.first,
                "y": history.y[start:stop].tolist(),
                "constraints": constraints,
            }
        x = history.x[start:stop].tolist()
        return {"adopt": True, "x": x} if kind == _ADOPT else {"ask": count or None, "x": x}

    def _replay(self, event: Event) -> bool:
        """False if the search now asks for other points than it did then."""
        dispatcher = self.dispatcher
        if "ask" in event:
            rows = self.ask(event["ask"])
            return dispatcher.history.x[rows].tolist() == event["x"]
        if "adopt" in event:
            x = np.array(event["x"], float).reshape(-1, self.configuration.domain.width)
            self._note(_ADOPT, 0, dispatcher.adopt(x))
        elif "extend" in event:
            self.extend(event["extend"])
        else:
            rows = slice(dispatcher.first + event["tell"], dispatcher.first + event["tell"] + len(event["y"]))
            if (
                not dispatcher.first <= rows.start < rows.stop <= dispatcher.issued
                or dispatcher.history.told[rows].any()
            ):
                raise ValueError(f"it has a result for trial {event['tell']}, which was not waiting for one")
            constraints = None if event["constraints"] is None else np.array(event["constraints"], float)
            self.tell(rows, np.array(event["y"], float), constraints)
        return True

    def _restart_from(self, events: list[Event]) -> None:
        """Trials keep their ids, and those without a result still wait for it."""
        self._replay({"adopt": True, "x": [point for event in events for point in event.get("x", [])]})
        for event in events:
            if "x" not in event:
                self._replay(event)


def _line(document: dict[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _read(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield json.loads(line)
            except ValueError:
                # A kill may have torn the last line. That call never returned, so nothing is lost.
                if number == 1 or line.endswith(b"\n"):
                    raise ValueError(f"line {number} is not JSON") from None
