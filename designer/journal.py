"""A run as a list of events, one for each ask and tell. In a file they follow its configuration, one a line.

A run depends only on its seed and the order of asks and tells, so replaying these restores it exactly.
If the replay proposes other points (another release, model or processor), the run goes on from its results.
Even then no event changes: the list only ever grows.
"""

import json
import os
import time
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np

from designer.configuration import Configuration, json_numbers
from designer.dispatch import Dispatcher
from designer.files import write_atomically
from designer.isolation import isolated_caller
from designer.policies.model import ModelChoice
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count
from modular_ec.workflow import check_version

FORMAT = "evodesigner-run"
FORMAT_VERSION = 1
WARM_RESTART = "The saved run could not be replayed exactly, so the search started afresh from its results."

_ASK, _TELL, _EXTEND, _RESTART = range(4)
_NUMBERS_PER_CALL = 4
_WHOLE_BATCHES = 0
_NO_ROWS = slice(0, 0)
_SECONDS_BETWEEN_SYNCS = 1.0
"""Every line survives a kill. Only a power cut needs the disk's own flush, which takes milliseconds."""

Event = dict[str, Any]
"""Strict JSON data: a number that is not finite is the text "nan", "inf" or "-inf"."""


class Journal:
    """A dispatcher, and the record of the calls that changed it. With a `path`, each is appended at once.

    `is_torn` is true after a call that an exception, such as Ctrl-C, left half done.
    """

    def __init__(self, configuration: Configuration, model: ModelChoice) -> None:
        self.configuration = configuration
        self._isolated = isolated_caller(configuration.domain.space.dimension * configuration.is_designed)
        self.dispatcher: Dispatcher = self._isolated(configuration.dispatcher, model)
        self.path: Path | None = None
        self.is_torn = self.is_warm_restart = False
        self._model, self._next_sync = model, 0.0
        # For each call: its kind, its count, and the first and the after-last of its rows.
        self._calls = array("q")

    @property
    def event_count(self) -> int:
        return len(self._calls) // _NUMBERS_PER_CALL

    def ask(self, count: int | None) -> slice:
        was_torn, self.is_torn = self.is_torn, True
        rows = self._isolated(self.dispatcher.ask, count)
        self._note(_ASK, count or _WHOLE_BATCHES, rows)
        self.is_torn = was_torn
        return rows

    def tell(self, rows: slice, values: Floats, constraints: Floats | None) -> None:
        self.dispatcher.history.prepare_for(values, constraints)
        was_torn, self.is_torn = self.is_torn, True
        self.dispatcher.tell(rows, values, constraints)
        self._note(_TELL, 0 if constraints is None else constraints.shape[1], rows)
        self.is_torn = was_torn

    def extend(self, evaluations: int) -> None:
        self.catch_up()
        self.dispatcher.extend(evaluations)
        self._note(_EXTEND, evaluations, _NO_ROWS)

    def catch_up(self) -> None:
        """Brings the search's account of itself up to date. It is no event: the next would do the same."""
        if not self.is_torn:
            self.is_torn = True
            self._isolated(self.dispatcher.catch_up)
            self.is_torn = False

    def events(self, start: int = 0) -> Iterator[Event]:
        places = range(start * _NUMBERS_PER_CALL, len(self._calls), _NUMBERS_PER_CALL)
        return (self._event(*self._calls[place : place + _NUMBERS_PER_CALL]) for place in places)

    def replay(self, events: Iterable[Event]) -> None:
        """Make these calls again. From an ask that now gives other points, the recorded ones are adopted."""
        is_adopting = False
        for event in events:
            if "ask" in event:
                is_adopting = self._replay_ask(event, is_adopting)
            elif "extend" in event:
                self.extend(checked_count(event["extend"], "extend"))
            elif "restart" in event:
                self._restart()
                is_adopting = False
            else:
                self._replay_tell(event)
        if is_adopting:
            self._restart()

    def save(self, path: Path) -> None:
        header = {"format": FORMAT, "version": FORMAT_VERSION, **self.configuration.to_dict()}
        write_atomically(path, b"".join([_line(header), *map(_line, self.events())]))

    def rebuilt(self) -> Self:
        """The run as it was after the calls that were completed."""
        journal = type(self)(self.configuration, self._model)
        journal.replay(self.events())
        if self.path is not None:
            journal.save(self.path)
        journal.path = self.path
        return journal

    @classmethod
    def load(cls, path: Path, model: ModelChoice) -> Self:
        try:
            lines = _read(path)
            header = next(lines, {})
            if header.get("format") != FORMAT:
                raise ValueError(f'its first line does not have "format": "{FORMAT}"')
            check_version(header, "saved run", FORMAT_VERSION)
            journal = cls(Configuration.from_dict(header), model)
            journal.replay(lines)
            return journal
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            IndexError,
            SyntaxError,
            OverflowError,
        ) as error:
            cause = error if isinstance(error, ValueError) else repr(error)
            raise ValueError(f"cannot load {path} as a saved run: {cause}") from None

    def _note(self, kind: int, count: int, rows: slice) -> None:
        self._calls.fromlist([kind, count, rows.start, rows.stop])
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(_line(self._event(kind, count, rows.start, rows.stop)))
                if kind == _TELL and time.monotonic() >= self._next_sync:
                    file.flush()
                    os.fsync(file.fileno())
                    self._next_sync = time.monotonic() + _SECONDS_BETWEEN_SYNCS

    def _event(self, kind: int, count: int, start: int, stop: int) -> Event:
        history = self.dispatcher.history
        if kind == _ASK:
            return {"ask": count or None, "x": history.x[start:stop].tolist()}
        if kind == _TELL:
            return {
                "tell": start - self.dispatcher.first,
                "y": json_numbers(history.y[start:stop]),
                "constraints": json_numbers(history.constraints[start:stop]) if count else None,
            }
        return {"extend": count} if kind == _EXTEND else {"restart": True}

    def _replay_ask(self, event: Event, is_adopting: bool) -> bool:
        """Whether its points had to be adopted."""
        dispatcher, issued = self.dispatcher, self.dispatcher.issued
        count = None if event["ask"] is None else checked_count(event["ask"], "ask")
        if not is_adopting:
            rows = self._isolated(dispatcher.ask, count)
            if dispatcher.history.x[rows].tolist() != event["x"]:
                is_adopting = True
                self._start_afresh(issued)
        if is_adopting:
            rows = self.dispatcher.adopt(self.configuration.domain.stored_rows(event["x"]))
        self._note(_ASK, count or _WHOLE_BATCHES, rows)
        return is_adopting

    def _replay_tell(self, event: Event) -> None:
        dispatcher, values = self.dispatcher, np.array(event["y"], float)
        rows = slice(dispatcher.first + event["tell"], dispatcher.first + event["tell"] + len(values))
        if (
            not dispatcher.first <= rows.start < rows.stop <= dispatcher.issued
            or dispatcher.history.told[rows].any()
        ):
            raise ValueError(f"it has a result for trial {event['tell']}, which was not waiting for one")
        if values.shape != dispatcher.history.y[rows].shape:
            raise ValueError(f"the result of trial {event['tell']} has another number of objectives")
        table = event["constraints"]
        self.tell(rows, values, None if table is None else np.array(table, float).reshape(len(values), -1))

    def _restart(self) -> None:
        self._start_afresh(self.dispatcher.issued)
        self.is_warm_restart = True
        self._note(_RESTART, 0, _NO_ROWS)

    def _start_afresh(self, issued: int) -> None:
        """Trials keep their ids, and those without a result still wait for it."""
        former, self.dispatcher = self.dispatcher, self._isolated(self.configuration.dispatcher, self._model)
        self.dispatcher.take_over(former, issued)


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
