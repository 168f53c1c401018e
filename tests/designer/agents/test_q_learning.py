"""The Q-learners, on the Sigmoid task (Biedenkapp et al. 2020), whose best policy is known."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pytest
import torch
from scipy.special import expit

from designer.policies.model import Model
from designer.policies.q_policy import QPolicy
from designer.training.q.learner import QLearner
from designer.training.q.replay import Replay
from designer.training.q.task import Experience, QRecipe
from designer.training.q.trainer import QTrainer

STEPS = 10


@dataclass(frozen=True)
class Sigmoid:
    """Each agent follows its own sigmoid with 0, 1/2 or 1. The team earns the product of their fits."""

    agents: int
    is_joint: bool

    @property
    def inputs(self):
        return tuple(map(str, range(1 + 3 * self.agents)))

    @property
    def actions(self):
        return (3**self.agents,) if self.is_joint else (3,) * self.agents

    def episode(self, choose, generator):
        shift, slope = generator.normal(5, 2.5, self.agents), generator.uniform(-2, 2, self.agents)
        last, states, actions, rewards, best = np.ones(self.agents), [], [], [], 0.0
        for step in range(STEPS + 1):
            states.append(np.concatenate([[(step - 5) / 2.5], (shift - 5) / 2.5, slope, (last - 1) / 10]))
            if step < STEPS:
                actions.append(choose(states[-1]))
                last = (
                    np.array(np.unravel_index(actions[-1][0], (3,) * self.agents))
                    if self.is_joint
                    else actions[-1]
                )
                curve = expit(slope * (step - shift))
                rewards.append(np.prod(1 - abs(curve - last / 2)))
                best += np.prod(1 - abs(curve - np.round(2 * curve) / 2))
        return Experience(np.array(states), np.array(actions), np.array(rewards), True), best

    def play(self, policy, epsilon, index, generator):
        return self.episode(lambda state: policy.act(state, None, epsilon, generator), generator)[0]

    def score(self, policy, index):
        """The share of the optimal return. The default policy always takes the middle."""
        choose = policy.act if policy else lambda state: np.array(self.actions) // 2
        experience, best = self.episode(choose, np.random.default_rng([9, index]))
        return experience.rewards.sum() / best


@dataclass(frozen=True, kw_only=True)
class SigmoidRecipe(QRecipe):
    agents: int = 5
    is_joint: bool = False

    def task(self):
        return Sigmoid(self.agents, self.is_joint)


class SigmoidTrainer(QTrainer):
    target = "sigmoid"


RECIPE = SigmoidRecipe(
    iterations=60,
    episodes_per_iteration=60,
    validation_problems=50,
    rate=(5e-3, 5e-4),
    epsilon=(1.0, 0.05),
    exploring_share=0.6,
    discount=0.1,
    batch=256,
    replay=15_000,
    updates_per_step=0.05,
    target_rate=0.05,
)
SHORT = replace(RECIPE, iterations=4, validate_every=2, episodes_per_iteration=2, validation_problems=2)


@pytest.mark.parametrize(
    "changes",
    [
        {"mixing": "vdn"},
        {"mixing": "qmix", "iterations": 35},
        {"mixing": "iql", "agents": 2, "iterations": 20},
        {"agents": 2, "is_joint": True, "iterations": 20},
    ],
    ids=str,
)
def test_each_learner_nears_the_optimum_of_the_sigmoid_task(tmp_path, changes):
    trainer = SigmoidTrainer(replace(RECIPE, **changes), tmp_path)
    with ThreadPoolExecutor(1) as pool:
        list(trainer.run(pool))
        assert trainer.default_score(pool) < 0.6 < 0.9 < trainer.best_score


def test_the_compiled_policy_agrees_with_torch_and_survives_its_files():
    learner = QLearner("abcd", (2, 5, 3), replace(RECIPE, hidden=(7, 9, 4)))
    for parameter in learner.team.parameters():
        parameter.data.normal_(generator=torch.Generator().manual_seed(1))
    policy = QPolicy.from_files(learner.policy().files("sigmoid"), "sigmoid")
    state = np.array([0.3, -1.0, 2.0, -0.5])
    expected = learner.team.agents(torch.tensor(state[None], dtype=torch.float32))[:, 0].detach().numpy()
    for agent, count in enumerate(policy.actions):
        np.testing.assert_allclose(policy.values(state)[agent, :count], expected[agent, :count], atol=1e-4)
        assert policy.act(state)[agent] == expected[agent, :count].argmax()


def test_exploration_takes_every_legal_action_and_no_other():
    policy, generator = QLearner("a", (2, 3), RECIPE).policy(), np.random.default_rng(0)
    legal = np.array([[True, True, True], [True, False, True]])
    taken = {tuple(policy.act(np.zeros(1), legal, 1.0, generator)) for _ in range(100)}
    assert taken == {(0, 0), (0, 2), (1, 0), (1, 2)}


@pytest.mark.parametrize(("is_terminal", "decays"), [(True, [0.25, 0, 0]), (False, [0.25, 0.25, 0.5])])
def test_two_step_returns_match_a_hand_worked_case(is_terminal, decays):
    learner = QLearner("a", (2,), replace(RECIPE, discount=0.5, return_steps=2))
    learner.remember(
        Experience(np.arange(4.0)[:, None], np.zeros((3, 1)), np.array([1.0, 2, 8]), is_terminal)
    )
    batch = learner.replay.sample(np.random.default_rng(0), 50)
    rows = torch.hstack([batch[name] for name in ("states", "returns", "later_states", "decay")]).unique(
        dim=0
    )
    assert rows.T.tolist() == [[0, 1, 2], [2, 6, 8], [2, 3, 3], decays]


def test_the_replay_keeps_the_latest_rows():
    replay = Replay(4)
    for rows in (np.arange(3), np.arange(3, 12), np.arange(12, 13)):
        replay.add(number=rows)
    assert replay.sample(np.random.default_rng(0), 99)["number"].unique().tolist() == [9, 10, 11, 12]


def test_a_paused_stage_goes_on_with_its_weights_and_only_for_its_own_target(tmp_path):
    first = SigmoidTrainer(SHORT, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        rows = first.run(pool)
        list(islice(rows, 3))
        rows.close()
        resumed = SigmoidTrainer(SHORT, tmp_path)
        assert np.array_equal(resumed.learner.policy().parameters, first.learner.policy().parameters)
        assert [row["iteration"] for row in resumed.run(pool)] == [4]
    assert (
        QPolicy.load(tmp_path / "model", "sigmoid").card["stages"][0]["validation_score"]
        == resumed.best_score
    )
    with pytest.raises(ValueError, match="trained for the target 'sigmoid', not 'designer'"):
        Model.load(tmp_path / "model")
