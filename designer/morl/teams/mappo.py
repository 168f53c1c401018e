"""MAPPO (Yu et al., 2022) for each of several linear weights, all trained in the same tensors."""

from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from designer.morl.candidates import Candidates
from designer.morl.decomposition import Round
from designer.morl.learners import networks
from designer.morl.learners.actor_critic import ActorCritic, Batch, Update
from designer.morl.policies import Network
from designer.morl.spaces import DiscreteActions, joint_index
from designer.morl.task import SEED_RANGE, Task
from designer.training.checkpoint import Arrays
from designer.training.policy_gradient import generalised_advantages
from modular_ec.multiobjective.weights import spread_weights

_UPDATE = Update(epochs=2, minibatches=2, rate=1e-3, entropy_weight=0.0)
_ENTROPY_WEIGHT_IF_DISCRETE = 0.01
_TRACE_DECAY = 0.95
# The teams for each trade-off, and the steps that each takes for a batch.
_BATCHED = {"cpu": (32, 16), "cuda": (128, 10)}
_ONE_BY_ONE = (4, 64)


class Teams(Protocol):
    """Many episodes at once. An environment offers one through `batched(count, max_steps, device)`."""

    def reset(self, which: Tensor) -> None:
        """Begin a new episode for each team whose flag is set."""

    def observe(self) -> Tensor:
        """(teams, agents, numbers)."""

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each team's reward vector, whether its episode has ended, and whether it is cut off.

        `actions` is (teams, agents) of indices, or (teams, agents, numbers), where −1 … 1 spans the bounds.
        """


class _Copies:
    """`Teams` from copies of an environment that has no batched form."""

    def __init__(self, task: Task, count: int, device: str) -> None:
        self._tasks, self._device = [task.another() for _ in range(count)], device
        self._observations = np.zeros((count, task.observed), np.float32)
        self._agents = len(task.environment.agents)  # type: ignore[attr-defined]
        self.generator = np.random.default_rng(0)

    def reset(self, which: Tensor) -> None:
        for row in np.flatnonzero(which.cpu()):
            self._observations[row] = self._tasks[row].reset(int(self.generator.integers(SEED_RANGE)))

    def observe(self) -> Tensor:
        return torch.tensor(self._observations, device=self._device).unflatten(1, (self._agents, -1))

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        results = []
        for task, action in zip(self._tasks, actions.numpy(force=True), strict=True):
            moves = task.actions
            choice = (
                joint_index(action, moves.sizes) if isinstance(moves, DiscreteActions) else action.ravel()
            )
            results.append(task.step(choice))
        self._observations[:], *rest = (np.array(column) for column in zip(*results, strict=True))
        rewards, is_terminal, is_cut_off = (torch.tensor(column, device=self._device) for column in rest)
        return rewards.float(), is_terminal, is_cut_off


class Mappo:
    """Each trade-off has one actor for all agents, and a critic that sees all observations."""

    def __init__(self, candidates: Candidates, trade_offs: int, seed: int, device: str | None) -> None:
        self.candidates, self.task = candidates, candidates.task
        if device == "cuda" and not torch.cuda.is_available():
            raise ValueError("torch finds no CUDA device; leave the device out, or choose cpu")
        central: Any = self.task.environment
        self._agents, self._count = len(central.agents), trade_offs
        is_batched = hasattr(central.team, "batched")
        self.device = device = device or ("cuda" if is_batched and torch.cuda.is_available() else "cpu")
        self._copies, self._rollout = _BATCHED[device] if is_batched else _ONE_BY_ONE
        count = trade_offs * self._copies
        self._teams: Teams = (
            central.team.batched(count, self.task.max_steps, device)
            if is_batched
            else _Copies(self.task, count, device)
        )
        self._is_flying = False
        self.weights = spread_weights(self.task.objectives, trade_offs)

        # The agents share an actor, so they share the scaling of their inputs too.
        profile, observed = candidates.profile, self.task.observed
        centres, scales = (
            each[:observed].reshape(self._agents, -1) for each in (profile.centre, profile.scale)
        )
        self._centre = np.append(centres.mean(0), np.zeros(self._agents))
        self._scale = np.append(np.hypot(scales.mean(0), centres.std(0)), np.ones(self._agents))
        self._standard = [self._tensor(each[: -self._agents]) for each in (self._centre, self._scale)]
        self._numbers = self._tensor(np.eye(self._agents)).expand(trade_offs, self._copies, -1, -1)

        moves = self.task.actions
        outputs = moves.sizes[0] if isinstance(moves, DiscreteActions) else moves.width // self._agents
        with networks.seeded(seed):
            self.network = ActorCritic(
                trade_offs, len(self._centre), observed, outputs, is_discrete=moves.is_discrete
            )
        self._optimiser = torch.optim.Adam(self.network.to(device).parameters(), fused=True)

    def advance(self, turn: Round) -> None:
        self.train(turn)
        for number in range(self._count):
            layers = networks.layers_of(self.network.actor, number)
            is_discrete = self.network.is_discrete
            self.candidates.offer(
                Network.of_layers(layers, self._centre, self._scale, is_discrete, self._agents)
            )

    def train(self, turn: Round) -> None:
        noise = torch.Generator(self.device).manual_seed(int(turn.generator.integers(SEED_RANGE)))
        if isinstance(self._teams, _Copies):
            self._teams.generator = turn.generator
        if not self._is_flying:
            self._teams.reset(torch.ones(self._count * self._copies, dtype=torch.bool, device=self.device))
            self._is_flying = True
        weights = self._tensor(self.weights / self.candidates.frame()[1])[:, None]
        update = _UPDATE._replace(
            rate=_UPDATE.rate * (1 - turn.progress),
            entropy_weight=_ENTROPY_WEIGHT_IF_DISCRETE * self.network.is_discrete,
        )
        end = self.task.steps + turn.steps
        while self.task.steps < end:
            self.network.improve(self._optimiser, self._play(weights, noise), update, turn.generator)
            self.task.steps += self._count * self._copies * self._rollout

    def snapshot(self) -> Arrays:
        return networks.training_state(self.network, self._optimiser)

    def restore(self, arrays: Arrays) -> None:
        networks.load_training_state(self.network, self._optimiser, arrays)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def _observe(self) -> Tensor:
        centre, scale = self._standard
        return ((self._teams.observe() - centre) / scale).unflatten(0, (self._count, -1))

    @torch.no_grad()
    def _play(self, weights: Tensor, noise: torch.Generator) -> Batch:
        network, steps = self.network, []
        deviations = network.log_deviations.exp()
        for _ in range(self._rollout):
            seen = self._observe()
            views = torch.cat([seen, self._numbers], 3)
            outputs = network.outputs(views)
            if network.is_discrete:
                actions = (outputs - torch.empty_like(outputs).exponential_(generator=noise).log()).argmax(3)
            else:
                actions = outputs + deviations * torch.empty_like(outputs).normal_(generator=noise)
            rewards, is_terminal, is_cut_off = self._teams.step(actions.flatten(0, 1))
            is_over = is_terminal | is_cut_off
            outcome = (each.unflatten(0, (self._count, -1)) for each in (rewards, is_terminal, is_over))
            steps.append((views, actions, seen.flatten(2), self._observe().flatten(2), *outcome))
            self._teams.reset(is_over)
        # (trade-offs, time · copies, …)
        views, actions, states, later, rewards, is_terminal, is_over = (
            torch.cat(column, 1) for column in zip(*steps, strict=True)
        )
        discount, values = min(self.task.gamma, networks.LARGEST_DISCOUNT), network.values(states)
        errors = (rewards * weights).sum(2) + discount * ~is_terminal * network.values(later) - values
        by_time = [
            each.unflatten(1, (self._rollout, -1)).transpose(0, 1)
            for each in (errors, discount * _TRACE_DECAY * ~is_over)
        ]
        advantages = generalised_advantages(*by_time).transpose(0, 1).flatten(1)
        return Batch(views, actions, states, advantages, values + advantages)
