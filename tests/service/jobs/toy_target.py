"""A target that trains in no time, and misbehaves on request. Worker processes import it."""

import fcntl
import json
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from designer.policies.card import CARD, write_card
from designer.training.checkpoint import Snapshot
from designer.training.settings import Settings
from designer.training.stage import Stage
from designer.training.targets import TARGETS, Target

TOY = Target("A toy", "toy_target:ToyRecipe", "toy_target:ToyStage")


def notes():
    """A folder that the test shares with its workers."""
    return Path(os.environ["TOY_NOTES"])


def serve():
    from service.cli import main

    TARGETS["moead"] = TOY
    main()


@dataclass(frozen=True, kw_only=True)
class ToyRecipe(Settings):
    """After `halt_at` iterations the `fault` strikes, or it waits for the file `go`."""

    LOCAL_FIELDS = ("problems",)

    iterations: int = 8
    validate_every: int = 3
    halt_at: int | None = None
    fault: str | None = None
    waits_in_pool: bool = False
    problems: str | None = None


class ToyStage(Stage):
    """Its whole state is the list of the iterations that it has done."""

    target = "moead"

    def default_score(self, pool):
        return 0.5

    def _start(self, start_from):
        self._restore(Snapshot({}, {"done": []}))

    def _restore(self, snapshot):
        self._done = snapshot.facts["done"]
        self._only_worker = (notes() / "worker.lock").open("w")
        fcntl.flock(self._only_worker, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _snapshot(self):
        return Snapshot({}, {"done": self._done})

    def _iterate(self, pool):
        if self.iteration == self.recipe.halt_at:
            self._halt(pool)
        self._done = [*self._done, self.iteration + 1]
        with (notes() / "played").open("a") as played:
            print(self.iteration + 1, file=played)
        return {"mean_return": 1.0, "loss": float("nan")}

    def _halt(self, pool):
        match self.recipe.fault:
            case "signal":
                os.kill(os.getpid(), signal.SIGKILL)
            case "exception":
                raise RuntimeError("the simulator fell over")
            case "input":
                raise ValueError("the problems are malformed")
        facts = {"pid": os.getpid(), "niceness": os.nice(0)}
        if self.recipe.waits_in_pool:
            pool.submit(_wait, facts).result()
        else:
            _wait(facts)

    def _validate(self, pool):
        return float(len(self._done))

    def _model_files(self, stages):
        return {CARD: write_card(self.target, done=self._done, problems=self.recipe.problems)}


def _wait(facts):
    with (notes() / "waiter.lock").open("w") as alive:
        fcntl.flock(alive, fcntl.LOCK_EX)
        (notes() / "draft").write_text(json.dumps(facts))
        (notes() / "draft").replace(notes() / "waiting")
        while not (notes() / "go").exists():
            time.sleep(0.05)
