"""A stage of Q-learning. Only running it imports torch, so that recipes and workers go without."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from designer.policies.q_policy import QPolicy
from designer.training.checkpoint import Snapshot
from designer.training.q.task import QRecipe
from designer.training.stage import Row, Stage


class QTrainer(Stage[QRecipe]):
    """A subclass sets `target`. A checkpoint holds no replay: after a pause, that fills up anew."""

    def default_score(self, pool: Executor) -> float:
        return self._mean_score(pool, None)

    def card_facts(self) -> dict[str, Any]:
        """What else the model's card should say."""
        return {}

    def _start(self, start_from: Path | None) -> None:
        import torch

        from designer.training.q.learner import QLearner

        torch.set_num_threads(1)
        self.task = self.recipe.task()
        self.learner = QLearner(self.task.inputs, self.task.actions, self.recipe)
        if start_from is not None:
            self.learner.adopt(QPolicy.load(start_from, self.target))

    def _restore(self, snapshot: Snapshot) -> None:
        self._start(None)
        self.learner.restore(snapshot.arrays)

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.learner.arrays(), {})

    def _iterate(self, pool: Executor) -> Row:
        recipe, policy, count = self.recipe, self.learner.policy(), self.recipe.episodes_per_iteration
        epsilon = recipe.epsilon_at(self.iteration)
        futures = [
            pool.submit(
                self.task.play, policy, epsilon, index, np.random.default_rng([recipe.seed, 0, index])
            )
            for index in range(self.iteration * count, (self.iteration + 1) * count)
        ]
        episodes = [future.result() for future in futures]
        for episode in episodes:
            self.learner.remember(episode)
        steps = sum(len(episode.rewards) for episode in episodes)
        row = self.learner.learn(
            int(np.ceil(steps * recipe.updates_per_step)),
            recipe.at(recipe.rate, self.iteration),
            np.random.default_rng([recipe.seed, 1, self.iteration]),
        )
        mean_return = float(np.mean([episode.rewards.sum() for episode in episodes]))
        return {"mean_return": mean_return, "steps": steps, "epsilon": epsilon, **row}

    def _validate(self, pool: Executor) -> float:
        return self._mean_score(pool, self.learner.policy())

    def _model_files(self, stages: list[dict[str, Any]]) -> dict[str, bytes]:
        return self.learner.policy().files(self.target, stages=stages, **self.card_facts())

    def _mean_score(self, pool: Executor, policy: QPolicy | None) -> float:
        futures = [pool.submit(self.task.score, policy, n) for n in range(self.recipe.validation_problems)]
        return float(np.mean([future.result() for future in futures]))
