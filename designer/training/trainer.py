"""The training loop: workers play the next iteration's episodes while this process learns from the last."""

import json
import math
import time
from collections.abc import Generator
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from designer.files import write_atomically
from designer.policies.model import Model
from designer.policies.vocabulary import Vocabulary
from designer.training import rollouts
from designer.training.checkpoint import Checkpoint
from designer.training.experience import Group
from designer.training.export import Exporter
from designer.training.learner import Learner
from designer.training.recipe import Recipe

CHECKPOINT = "checkpoint.safetensors"
METRICS = "metrics.jsonl"
MODEL = "model"
WEIGHTS = "weights.safetensors"

_PROBLEMS_PER_TASK = 4
_CHECKPOINT_SECONDS = 30


class Trainer:
    """Trains into `folder`, going on from its checkpoint if it has one, else from the model `start_from`.

    `folder/model` always holds the weights with the best validation score so far.
    """

    def __init__(self, recipe: Recipe, folder: Path, start_from: Path | None = None) -> None:
        self.recipe, self.folder = recipe, folder
        torch.set_num_threads(1)  # The workers have all cores; more threads here would only wait on them.
        if (folder / CHECKPOINT).exists():
            self.state = Checkpoint.load(folder / CHECKPOINT)
            _check_same_recipe(self.state.stages[-1], recipe.to_dict(), folder)
        elif (folder / MODEL).exists():
            raise ValueError(f"{folder} holds a model but no checkpoint; train into another folder")
        else:
            self.state = _first_checkpoint(recipe, start_from)
        vocabulary = Vocabulary(self.state.vocabulary)
        self._learner = Learner(vocabulary, recipe)
        self._learner.restore(self.state.weights, self.state.moments)
        self._exporter = Exporter(vocabulary)
        (folder / MODEL).mkdir(parents=True, exist_ok=True)
        self._save()

    @property
    def iteration(self) -> int:
        return len(self.state.metrics)

    def run(self, pool: Executor) -> Generator[dict[str, float], None, None]:
        """Yields each iteration's metrics. Closing the iterator saves a checkpoint."""
        state, recipe = self.state, self.recipe
        saved_at = began = time.monotonic()
        playing = self._submit(pool, self.iteration, state.playing_weights)
        try:
            while self.iteration < recipe.iterations:
                groups = [group for future in playing for group in future.result()]
                playing = self._submit(pool, self.iteration + 1, state.weights)
                row = self._learner.learn(groups, self.iteration) | _summary(groups)
                weights, number = self._learner.weights(), self.iteration + 1
                if number % recipe.validate_every == 0 or number == recipe.iterations:
                    row["validation_score"] = self._validate(pool, weights, number)
                row = {"iteration": number, "seconds": time.monotonic() - began, **row}
                began = time.monotonic()
                moments = {name: tensor.clone() for name, tensor in self._learner.moments().items()}
                state.playing_weights, state.weights, state.moments = state.weights, weights, moments
                state.metrics.append(row)
                if "validation_score" in row or began - saved_at > _CHECKPOINT_SECONDS:
                    self._save()
                    saved_at = began
                yield row
        finally:
            for future in playing:
                future.cancel()
            self._save()

    def _submit(
        self, pool: Executor, iteration: int, weights: dict[str, torch.Tensor]
    ) -> list[Future[list[Group]]]:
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
                recipe.distribution,
                indices,
                recipe.seed,
                recipe.workflows_per_problem,
                use_proposals=self._learner.is_warming_up(iteration),
                control="greedy" if recipe.agents == "agent1" else "explore",
            )
            for indices in _tasks(range(first, first + recipe.problems_per_iteration), _PROBLEMS_PER_TASK)
        ]
        return [pool.submit(rollouts.collect, assignment) for assignment in assignments]

    def _validate(self, pool: Executor, weights: dict[str, torch.Tensor], iteration: int) -> float:
        files, distribution = self._exporter.files(weights), self.recipe.distribution
        tasks = _tasks(range(self.recipe.validation_problems), 4 * _PROBLEMS_PER_TASK)
        futures = [pool.submit(rollouts.validate, files, distribution, indices) for indices in tasks]
        score = float(np.mean([score for future in futures for score in future.result()]))
        if all(score > row.get("validation_score", -math.inf) for row in self.state.metrics):
            *earlier, running = self.state.stages
            stages = [*earlier, running | {"kept_iteration": iteration, "validation_score": score}]
            files = self._exporter.files(weights, stages=stages) | {WEIGHTS: safetensors.torch.save(weights)}
            for name, content in files.items():
                write_atomically(self.folder / MODEL / name, content)
        return score

    def _save(self) -> None:
        self.state.save(self.folder / CHECKPOINT)
        lines = "".join(json.dumps(row) + "\n" for row in self.state.metrics)
        write_atomically(self.folder / METRICS, lines.encode())


def _first_checkpoint(recipe: Recipe, start_from: Path | None) -> Checkpoint:
    if start_from is None:
        stages, vocabulary = [], Vocabulary.of_catalogue()
        weights = Learner(vocabulary, recipe).weights()
    else:
        model = Model.load(start_from)
        stages, vocabulary = model.card["stages"], model.vocabulary
        weights = safetensors.torch.load_file(start_from / WEIGHTS)
    return Checkpoint([*stages, recipe.to_dict()], dict(vocabulary.entries), [], weights, weights, {})


def _check_same_recipe(stored: dict, asked: dict, folder: Path) -> None:
    if differences := [f"{name} was {stored.get(name)}" for name in asked if stored.get(name) != asked[name]]:
        raise ValueError(
            f"{folder} holds a run with other settings ({'; '.join(differences)}). "
            f"Repeat them to resume it, or start a new stage from {folder / MODEL} in another folder"
        )


def _tasks(indices: range, size: int) -> list[range]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def _summary(groups: list[Group]) -> dict[str, float]:
    return {
        "mean_return": float(np.mean([each.earned for group in groups for each in group.compositions])),
        "evaluations": sum(group.evaluations for group in groups),
    }
