import numpy as np
import pytest

from designer.planning import plan

check_env = pytest.importorskip("gymnasium.utils.env_checker").check_env

from designer.planning.environment import PlanningEnv  # noqa: E402


@pytest.mark.filterwarnings("ignore:.*Box observation space")
def test_it_keeps_gymnasiums_contract(switches):
    check_env(PlanningEnv([switches(3), switches(4)]), skip_render_check=True)


def test_observations_add_up_to_the_change_in_the_lists_and_the_episode_is_cut_off(switches):
    environment = PlanningEnv([switches(8)], max_steps=30)
    total, _ = environment.reset(seed=0)
    assert not total.any()
    first = environment.search.statistics()
    for step in range(1, 31):
        observation, reward, is_over, is_cut_off, _ = environment.step(step % 3)
        total += observation
        assert (reward, is_over, is_cut_off) == (-1, False, step == 30)
    assert total == pytest.approx((environment.search.statistics() - first).ravel())


@pytest.mark.parametrize("policy", ["ff", "alternation", "barman"])
def test_a_policy_takes_as_many_steps_here_as_in_the_planner(courier, policy):
    environment = PlanningEnv(courier)
    environment.reset(options={"problem": 1})
    rewards = []
    for action in environment.actions(policy):
        _, reward, is_over, _, info = environment.step(action)
        rewards.append(reward)
        if is_over:
            break
    assert info["is_solved"]
    assert sum(rewards) == -plan(environment.search.task, policy=policy).steps


def test_episodes_go_through_the_problems_in_turn(switches):
    environment = PlanningEnv([switches(1), switches(2)])
    assert [environment.reset(seed=seed)[1]["problem"] for seed in (None, None, None, 5)] == [0, 1, 0, 0]


def test_an_action_that_names_no_list_is_refused(switches):
    environment = PlanningEnv([switches(1)])
    environment.reset()
    for action in np.array([-1, 4]):
        with pytest.raises(ValueError, match="numbered 0 to 3"):
            environment.step(action)
