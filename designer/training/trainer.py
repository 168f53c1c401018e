"""Training the two agents: workers play the next episodes while this process learns from the last."""

from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from designer.policies.card import WEIGHTS, read_files
from designer.policies.model import Model
from designer.policies.vocabulary import Vocabulary
from designer.training import rollouts
from designer.training.checkpoint import Arrays, Snapshot
from designer.training.experience import Group
from designer.training.export import Exporter
from designer.training.family import Family
from designer.training.learner import Learner
from designer.training.recipe import Recipe
from designer.training.stage import Row, Stage

_PROBLEMS_PER_TASK = 4


class Trainer(Stage[Recipe]):
    """`_playing_weights` are one update behind the learner's: they play the next iteration's episodes."""

    target = "designer"

    def default_score(self, pool: Executor) -> float:
        return self._mean_score(pool, None)

    def _start(self, start_from: Path | None) -> None:
        self._build(Vocabulary.of_catalogue() if start_from is None else Model.load(start_from).vocabulary)
        if start_from is not None:
            weights = safetensors.numpy.load(read_files(start_from, self.target, [WEIGHTS])[WEIGHTS])
            self._learner.restore({"weights": weights})
        self._playing_weights = self._learner.weights()

    def _restore(self, snapshot: Snapshot) -> None:
        self._build(Vocabulary(snapshot.facts["vocabulary"]))
        self._learner.restore(snapshot.arrays)
        self._playing_weights = snapshot.arrays["playing_weights"]

    def _build(self, vocabulary: Vocabulary) -> None:
        recipe = self.recipe
        self._problems: rollouts.Problems = (
            recipe.distribution if recipe.family is None else Family.checked(recipe.family)
        )
        torch.set_num_threads(1)  # The workers have all cores; more threads here would only wait on them.
        self._vocabulary = vocabulary
        self._learner, self._exporter = Learner(vocabulary, recipe), Exporter(vocabulary)
        self._playing: list[Future[list[Group]]] = []

    def _snapshot(self) -> Snapshot:
        arrays = self._learner.arrays() | {"playing_weights": self._playing_weights}
        return Snapshot(arrays, {"vocabulary": self._vocabulary.entries})

    def _iterate(self, pool: Executor) -> Row:
        self._playing = self._playing or self._submit(pool, self.iteration, self._playing_weights)
        groups = [group for future in self._playing for group in future.result()]
        self._playing_weights = self._learner.weights()
        self._playing = self._submit(pool, self.iteration + 1, self._playing_weights)
        return self._learner.learn(groups, self.iteration) | {
            "mean_return": float(np.mean([each.earned for group in groups for each in group.compositions])),
            "evaluations": sum(group.evaluations for group in groups),
        }

    def _validate(self, pool: Executor) -> float:
        return self._mean_score(pool, self._exporter.files(self._learner.weights()))

    def _model_files(self, stages: list[dict[str, Any]]) -> dict[str, bytes]:
        weights = self._learner.weights()
        return self._exporter.files(weights, stages=stages) | {WEIGHTS: safetensors.numpy.save(weights)}

    def _pause(self) -> None:
        while self._playing:
            self._playing.pop().cancel()

    def _submit(self, pool: Executor, iteration: int, weights: Arrays) -> list[Future[list[Group]]]:
        recipe = self.recipe
        if iteration >= recipe.iterations:
            return []
        files = self._exporter.files(weights)
        # Later stages go on to problems that the earlier ones have not seen.
        first = iteration * recipe.problems_per_iteration
        first += sum(
            stage["iterations"] * stage["problems_per_iteration"] for stage in self.state.stages[:-1]
        )
        assignments = [
            rollouts.Assignment(
                files,
                self._problems,
                indices,
                recipe.seed,
                recipe.workflows_per_problem,
                use_proposals=self._learner.is_warming_up(iteration),
                control="greedy" if recipe.agents == "agent1" else "explore",
            )
            for indices in _tasks(range(first, first + recipe.problems_per_iteration), _PROBLEMS_PER_TASK)
        ]
        return [pool.submit(rollouts.collect, assignment) for assignment in assignments]

    def _mean_score(self, pool: Executor, files: dict[str, bytes] | None) -> float:
        tasks = _tasks(range(self.recipe.validation_problems), 4 * _PROBLEMS_PER_TASK)
        futures = [pool.submit(rollouts.validate, files, self._problems, indices) for indices in tasks]
        return float(np.mean([score for future in futures for score in future.result()]))


def _tasks(indices: range, size: int) -> list[range]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]
