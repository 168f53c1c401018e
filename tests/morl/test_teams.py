"""Surround against its published check values, and the two ways to train a team."""

import numpy as np
import pytest
import torch
from pettingzoo.test import parallel_api_test

from designer.morl import PolicySet, solve
from designer.morl.teams.surround import Surround, surround_pair


def step(team, **moves):
    return team.step({agent: np.array(moves.get(agent, (0, 0, 0)), float) for agent in team.agents})


def started(team):
    team.reset()
    return team


def test_standing_still_pays_the_check_values():
    rewards = step(started(Surround()))[1]
    expected = [[0, 1.74755], [0, 1.27614], [0, 1.41202], [0, 2.15957]]
    np.testing.assert_allclose(list(rewards.values()), expected, atol=5e-6)


def test_a_drone_sees_itself_the_target_and_the_others_and_moves_a_fifth():
    observations, rewards, *_ = step(started(Surround()), drone_1=(0, 0, 7))
    np.testing.assert_allclose(observations["drone_1"], [1, 1, 1.2, 1, 1, 2.5, 0, 0, 1, 0, 1, 1, 2, 2, 1])
    assert rewards["drone_1"][0] == pytest.approx(0.2)


def test_a_drone_stays_in_the_box_until_the_cut_off():
    team = started(surround_pair())
    results = [step(team, drone_0=(-1, -1, 1)) for _ in range(200)]
    np.testing.assert_allclose(results[-1][0]["drone_0"][:3], [-5, -5, 3])
    assert [any(result[3].values()) for result in results] == [False] * 199 + [True]
    assert not team.agents


@pytest.mark.parametrize(
    ("make", "moves", "steps", "paying"),
    [
        (Surround, {"drone_0": (0, 0, -1)}, 5, [0]),
        (Surround, {"drone_0": (0, 1, 0)}, 5, [0, 2]),
        (Surround, {"drone_1": (0, 0, 0.75)}, 10, [1]),
        (surround_pair, {"drone_0": (0, 0, -0.9)}, 5, [0, 1]),
    ],
    ids=["ground", "drone", "target", "everyone pays"],
)
def test_a_crash_ends_the_episode_for_all(make, moves, steps, paying):
    team = started(make())
    _, rewards, endings, _, _ = [step(team, **moves) for _ in range(steps)][-1]
    assert all(endings.values())
    assert [number for number, each in enumerate(rewards.values()) if each.tolist() == [-10, -10]] == paying


def test_surround_keeps_pettingzoos_contract(capsys):
    parallel_api_test(Surround(), num_cycles=20)
    assert "Passed" in capsys.readouterr().out


def test_teams_in_a_batch_fly_as_they_would_alone():
    actions = np.random.default_rng(0).uniform(-1, 1, (4, 3, 4, 3))
    batch, alone = Surround().batched(3, 200, "cpu"), started(Surround())
    for moves in actions:
        rewards = batch.step(torch.tensor(moves).float())[0]
        observations, own, *_ = alone.step(dict(zip(alone.agents, moves[1], strict=True)))
        np.testing.assert_allclose(rewards[1], np.mean(list(own.values()), axis=0), atol=1e-5)
    batch.reset(torch.tensor([True, False, False]))
    np.testing.assert_allclose(batch.observe()[1], list(observations.values()), atol=1e-5)
    np.testing.assert_allclose(batch.observe()[0], list(Surround().reset()[0].values()))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_trained_drones_beat_standing_still_in_each_objective(device, tmp_path):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    arena = {"starts": [[-2, -2, 2], [2, 2, 2]], "target": [0, 0, 2], "size": 5}
    settings = {"gamma": 1, "max_steps": 8, "trade_offs": 2, "iterations": 2, "device": device}
    found = solve("surround-v0", options=arena, steps=40_000 if device == "cpu" else 120_000, **settings)
    # Standing still gives (0, 45.3). Flying straight in gives 2.26, and straight out about 66.
    assert (found.front.max(axis=0) > [1.0, 49]).all()
    found.save(tmp_path)
    replayed = PolicySet.load(tmp_path).replay(0, "surround-v0", options=arena)
    np.testing.assert_allclose(replayed.returns[0], found.front[0])


@pytest.mark.parametrize("learner", ["mappo", "q-learning"])
def test_any_parallel_environment_is_decomposed_or_centralised(signals, learner):
    found = solve(signals(), learner=learner, trade_offs=2, steps=5000, iterations=2, episodes=50)
    assert found.front[[0, -1]].tolist() == [[0, 2], [2, 0]]


def test_a_team_that_takes_turns_is_refused(signals):
    from pettingzoo.utils import parallel_to_aec

    team = signals()
    team.render_mode = None
    with pytest.raises(ValueError, match="parallel form"):
        solve(parallel_to_aec(team))
