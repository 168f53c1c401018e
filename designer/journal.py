"""A run as a file: its configuration, then every ask and tell, one JSON object a line.

A run depends only on its seed and the order of asks and tells, so replaying these restores it exactly.
If the replay proposes other points (another release, model or processor), the run goes on from its results.
"""

import json
import os
import time
from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from designer.configuration import Configuration
from designer.dispatch import Dispatcher
from designer.files import write_atomically
from designer.isolation import isolated_caller
from designer.objective import read_outcome
from designer.policies.model import ModelChoice
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count
from modular_ec.workflow import check_version

FORMAT = "evodesigner-run"
FORMAT_VERSION = 1
WARM_RESTART = "The saved run could not be replayed exactly, so the search started afresh from its results."

_ASK, _TELL, _EXTEND, _ADOPT = range(4)
_WHOLE_BATCHES = 0
_SECONDS_BETWEEN_SYNCS = 1.0
"""Every line survives a kill. Only a power cut needs the disk's own flush, which takes milliseconds."""

Event = dict[str, Any]
Events = Callable[[], Iterator[Event]]
"""Reads them anew at each call, since a long run's would not fit in memory as Python objects."""


class Journal:
    """A dispatcher, and the record of the calls that changed it. With a `path`, each is appended at once.

    `is_torn` is true after a call that an exception, such as Ctrl-C, left half done.
    """

    def __init__(self, configuration: Configuration, model: ModelChoice) -> None:
        self.configuration = configuration
        self._isolated = isolated_caller(configuration.domain.space.dimension)
        self.dispatcher: Dispatcher = self._isolated(configuration.dispatcher, model)
        self.path: Path | None = None
        self.is_torn = False
        self._model, self._next_sync = model, 0.0
        # Four numbers for each call: its kind, its count, and the first and the after-last of its rows.
        self._calls = array("q")

    @property
    def is_warm_restart(self) -> bool:
        return len(self._calls) > 0 and self._calls[0] == _ADOPT

    def ask(self, count: int | None) -> slice:
        was_torn, self.is_torn = self.is_torn, True
        rows = self._isolated(self.dispatcher.ask, count)
        self._note(_ASK, count or _WHOLE_BATCHES, rows)
        self.is_torn = was_torn
        return rows

    def tell(self, rows: slice, values: Floats, constraints: Floats | None) -> None:
        self.dispatcher.history.prepare_for(values, constraints)
        was_torn, self.is_torn = self.is_torn, True
        self._isolated(self.dispatcher.tell, rows, values, constraints)
        self._note(_TELL, 0 if constraints is None else constraints.shape[1], rows)
        self.is_torn = was_torn

    def extend(self, evaluations: int) -> None:
        self.dispatcher.extend(evaluations)
        self._note(_EXTEND, evaluations, slice(0, 0))

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "version": FORMAT_VERSION, **self.configuration.to_dict()}
        write_atomically(path, b"".join([_line(header), *map(_line, self._events())]))

    def rebuilt(self) -> Self:
        """The run as it was after the calls that were completed."""
        journal = self._from_events(self.configuration, self._model, self._events)
        if self.path is not None:
            journal.save(self.path)
        journal.path = self.path
        return journal

    @classmethod
    def load(cls, path: Path, model: ModelChoice) -> Self:
        try:
            header = next(_read(path), {})
            if header.get("format") != FORMAT:
                raise ValueError(f'its first line does not have "format": "{FORMAT}"')
            check_version(header, "saved run", FORMAT_VERSION)
            return cls._from_events(
                Configuration.from_dict(header), model, lambda: islice(_read(path), 1, None)
            )
        except (ValueError, KeyError, TypeError, AttributeError, IndexError, SyntaxError) as error:
            cause = error if isinstance(error, ValueError) else repr(error)
            raise ValueError(f"cannot load {path} as a saved run: {cause}") from None

    @classmethod
    def _from_events(cls, configuration: Configuration, model: ModelChoice, events: Events) -> Self:
        journal = cls(configuration, model)
        if not all(map(journal._replay, events())):
            journal = cls(configuration, model)
            journal._restart_from(events)
        return journal

    def _events(self) -> Iterator[Event]:
        return (self._event(*self._calls[start : start + 4]) for start in range(0, len(self._calls), 4))

    def _note(self, kind: int, count: int, rows: slice) -> None:
        self._calls.extend((kind, count, rows.start, rows.stop))
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(_line(self._event(kind, count, rows.start, rows.stop)))
                if kind == _TELL and time.monotonic() >= self._next_sync:
                    file.flush()
                    os.fsync(file.fileno())
                    self._next_sync = time.monotonic() + _SECONDS_BETWEEN_SYNCS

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
            rows = self.ask(None if event["ask"] is None else checked_count(event["ask"], "ask"))
            return dispatcher.history.x[rows].tolist() == event["x"]
        if "adopt" in event:
            x = np.array(event["x"], float).reshape(-1, self.configuration.domain.width)
            self._note(_ADOPT, 0, dispatcher.adopt(x))
        elif "extend" in event:
            self.extend(checked_count(event["extend"], "extend"))
        else:
            rows = slice(dispatcher.first + event["tell"], dispatcher.first + event["tell"] + len(event["y"]))
            if (
                not dispatcher.first <= rows.start < rows.stop <= dispatcher.issued
                or dispatcher.history.told[rows].any()
            ):
                raise ValueError(f"it has a result for trial {event['tell']}, which was not waiting for one")
            self.tell(rows, *read_outcome((event["y"], event["constraints"]), len(event["y"])))
        return True

    def _restart_from(self, events: Events) -> None:
        """Trials keep their ids, and those without a result still wait for it."""
        self._replay({"adopt": True, "x": [point for event in events() for point in event.get("x", [])]})
        for event in events():
            if "x" not in event:
                self._replay(event)
        if self.dispatcher.issued - self.dispatcher.first > self.dispatcher.budget:
            raise ValueError("it has more trials than its budget allows")


def _line(document: dict[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _read(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                event = json.loads(line)
            except ValueError:
                # A kill may have torn the last line. That call never returned, so nothing is lost.
                if number == 1 or line.endswith(b"\n"):
                    raise ValueError(f"line {number} is not JSON") from None
                return
            if not isinstance(event, dict):
                raise ValueError(f"line {number} is not a JSON object")
            yield event
