import math

import numpy as np
import pytest

from modular_ec.bandits import ESTIMATE, RULES, Bandit
from modular_ec.randomness import new_stream


def played(rule, rewards, **options):
    bandit = Bandit(len(rewards), rule, **options)
    for arm, history in enumerate(rewards):
        for reward in history:
            bandit.reward(arm, reward)
    return bandit


@pytest.mark.parametrize(
    ("rule", "rewards", "chances"),
    [
        ("random", [[1], [5], []], [1 / 3, 1 / 3, 1 / 3]),
        ("epsilon-greedy", [[1], [5], [2]], [0.1 / 3, 0.9 + 0.1 / 3, 0.1 / 3]),
        ("epsilon-greedy", [[0], [0], [-1]], [0.45 + 0.1 / 3, 0.45 + 0.1 / 3, 0.1 / 3]),
        ("epsilon-greedy", [[9], [], []], [0, 0.5, 0.5]),
        ("probability-matching", [[1], [3], [-2]], [0.05 + 0.85 / 4, 0.05 + 0.85 * 3 / 4, 0.05]),
        ("probability-matching", [[0], [0], [0]], [1 / 3, 1 / 3, 1 / 3]),
    ],
)
def test_chances_follow_the_formulas(rule, rewards, chances):
    assert played(rule, rewards).chances() == pytest.approx(chances)


def test_ucb_turns_to_the_rarer_arm_where_its_bonus_closes_the_gap():
    gap = math.sqrt(2 * math.log(5)) - math.sqrt(2 * math.log(5) / 4)
    assert played("ucb", [[gap + 0.01] * 4, [0]]).chances().tolist() == [1, 0]
    assert played("ucb", [[gap - 0.01] * 4, [0]]).chances().tolist() == [0, 1]


def test_an_estimate_is_the_mean_or_starts_at_the_first_reward_and_moves_at_its_rate():
    assert played("ucb", [[1, 2, 6]]).arms[ESTIMATE, 0] == pytest.approx(3)
    assert played("ucb", [[10, 0]], rate=0.8).arms[ESTIMATE, 0] == pytest.approx(2)


def test_choices_are_drawn_by_their_chances():
    bandit, stream = played("probability-matching", [[1], [3], [0]]), new_stream(0)
    shares = np.bincount([bandit.choose(stream) for _ in range(5000)]) / 5000
    assert shares == pytest.approx(bandit.chances(), abs=0.02)


@pytest.mark.parametrize("rule", RULES)
def test_removal_takes_the_worst_arm_and_spares_the_last(rule):
    bandit = played(rule, [[2], [1], [3]])
    bandit.remove()
    assert bandit.chances()[1] == 0
    bandit.remove(2)
    bandit.remove(0)
    assert bandit.chances() == pytest.approx([1, 0, 0])


def test_bad_settings_and_rewards_are_refused():
    with pytest.raises(ValueError, match="one of random"):
        Bandit(2, "softmax")
    with pytest.raises(ValueError, match="exploration"):
        Bandit(2, "epsilon-greedy", exploration=2)
    with pytest.raises(ValueError, match="finite"):
        Bandit(2).reward(0, math.nan)
    with pytest.raises(ValueError, match="arms are 0 to 1"):
        Bandit(2).reward(2, 1.0)
