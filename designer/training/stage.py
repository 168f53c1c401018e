"""The training loop of every target: checkpoints, resuming, metrics, and keeping the best model."""

import json
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from designer.files import write_atomically
from designer.policies.card import CARD, read_card, read_files
from designer.training.checkpoint import Checkpoint, Snapshot
from designer.training.settings import Settings

CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
MODEL = "model"

_CHECKPOINT_SECONDS = 30

AnyRecipe = TypeVar("AnyRecipe", bound=Settings)
Row = dict[str, float]


class Stage(ABC, Generic[AnyRecipe]):
    """Trains into `folder`, going on from its checkpoint if it has one, else from the model `start_from`.

    `folder/model` holds the model with the best validation score so far. Higher scores are better.
    """

    target: ClassVar[str]

    def __init__(self, recipe: AnyRecipe, folder: Path, start_from: Path | None = None) -> None:
        self.recipe, self.folder = recipe, folder
        if (folder / CHECKPOINT).exists():
            self.state = Checkpoint.load(folder / CHECKPOINT)
            self._check_same_run()
            self._restore(self.state.snapshot)
        elif (folder / MODEL).exists():
            raise ValueError(f"{folder} holds a model but no checkpoint; train into another folder")
        else:
            card = {} if start_from is None else read_card(read_files(start_from, self.target), self.target)
            self._start(start_from)
            stages = [*card.get("stages", []), recipe.record()]
            self.state = Checkpoint(self.target, stages, [], self._snapshot())
        folder.mkdir(parents=True, exist_ok=True)
        self._save()

    @property
    def metrics(self) -> list[Row]:
        """For each finished iteration: `iteration`, `seconds`, `mean_return`, and the learner's own."""
        return self.state.metrics

    @property
    def iteration(self) -> int:
        return len(self.metrics)

    @property
    def best_score(self) -> float | None:
        return max(
            (row["validation_score"] for row in self.metrics if "validation_score" in row), default=None
        )

    def run(self, pool: Executor) -> Generator[Row, None, None]:
        """Yields each iteration's metrics. Closing the iterator saves a checkpoint."""
        recipe, saved_at = self.recipe, time.monotonic()
        try:
            while self.iteration < recipe.iterations:
                began, number = time.monotonic(), self.iteration + 1
                row = self._iterate(pool)
                if number % recipe.validate_every == 0 or number == recipe.iterations:
                    row["validation_score"] = self._keep_if_best(self._validate(pool), number)
                row = {"iteration": number, "seconds": time.monotonic() - began, **row}
                self.state.snapshot = self._snapshot()
                self.metrics.append(row)
                if "validation_score" in row or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                    self._save()
                    saved_at = time.monotonic()
                yield row
        finally:
            self._pause()
            self._save()

    @abstractmethod
    def default_score(self, pool: Executor) -> float | None:
        """The validation score of what the product does with no model named; None if there is no such."""

    @abstractmethod
    def _start(self, start_from: Path | None) -> None:
        """Build the learner for a first iteration. `self.state` does not exist yet."""

    @abstractmethod
    def _restore(self, snapshot: Snapshot) -> None:
        """Build the learner as it was at `_snapshot`."""

    @abstractmethod
    def _snapshot(self) -> Snapshot:
        """Taken after every iteration."""

    @abstractmethod
    def _iterate(self, pool: Executor) -> Row:
        """Play and learn once, in a few seconds. `self.iteration` counts from 0. Returns finite metrics."""

    @abstractmethod
    def _validate(self, pool: Executor) -> float:
        """The present score, on the same problems each time."""

    @abstractmethod
    def _model_files(self, stages: list[dict[str, Any]]) -> dict[str, bytes]:
        """The present model by file name. Its card comes from `write_card` and holds `stages`."""

    def _pause(self) -> None:
        """Cancel work that was submitted ahead."""

    def _keep_if_best(self, score: float, iteration: int) -> float:
        if score > (-math.inf if self.best_score is None else self.best_score):
            *earlier, running = self.state.stages
            stages = [*earlier, running | {"kept_iteration": iteration, "validation_score": score}]
            files = self._model_files(stages)
            (self.folder / MODEL).mkdir(exist_ok=True)
            for name in sorted(files, key=CARD.__eq__):
                write_atomically(self.folder / MODEL / name, files[name])
        return score

    def _save(self) -> None:
        self.state.save(self.folder / CHECKPOINT)
        lines = "".join(json.dumps(row) + "\n" for row in self.metrics)
        write_atomically(self.folder / METRICS, lines.encode())

    def _check_same_run(self) -> None:
        stored = {"target": self.state.target} | self.state.stages[-1]
        asked = {"target": self.target} | self.recipe.record()
        names = asked if self.state.target == self.target else ["target"]
        if differences := [
            f"{name} was {stored.get(name)}" for name in names if stored.get(name) != asked[name]
        ]:
            raise ValueError(
                f"{self.folder} holds a run with other settings ({'; '.join(differences)}). "
                f"Repeat them to resume it, or start a new stage from {self.folder / MODEL} in another folder"
            )
