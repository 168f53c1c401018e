"""MORL/D's parts, alone and in combination, and policies for a known utility."""

import numpy as np
import pytest

from designer.morl import solve
from designer.morl.recipe import MorlSettings
from designer.morl.schedules import adapted_weights, corner_weights, supporting_weights
from designer.morl.solver import Solver

ENDS, ALL = [[0, 10], [10, 0]], [[0, 10], [3, 3], [10, 0]]


def test_adaptation_favours_the_objective_in_which_a_policy_leads():
    front = np.array([[0.0, 1.0], [0.4, 0.4], [1.0, 0.0]])
    moved = adapted_weights(np.array([[0.5, 0.5], [0.0, 1.0]]), front[[0, 2]], front)
    np.testing.assert_allclose(moved[0], [1 / 2.21, 1.21 / 2.21])
    assert moved[1, 0] > 0.01


def test_corner_weights_are_where_the_best_point_changes():
    corners = corner_weights(np.array([[0.0, 4.0], [3.0, 3.0], [4.0, 0.0], [1.0, 3.1]]))
    np.testing.assert_allclose(corners[:, 0], [0, 0.25, 0.75, 1], atol=1e-8)
    assert [1 / 3] * 3 in [pytest.approx(corner) for corner in corner_weights(np.eye(3)).tolist()]


def test_linear_support_goes_where_most_may_be_gained():
    front, tried = np.array([[0.0, 4.0], [1.0, 3.9], [4.0, 0.0]]), np.array([[1, 0], [0, 1], [0.2, 0.8]])
    chosen = supporting_weights(np.array([[0.5, 0.5]]), tried, front, np.random.default_rng(1))
    np.testing.assert_allclose(chosen, [[3.9 / 6.9, 3 / 6.9]], atol=1e-8)


def test_linear_support_finds_the_convex_hull_with_fewer_weights_than_points():
    def count(weights):
        settings = {"scalarisation": "linear", "trade_offs": 3, "steps": 20_000, "iterations": 8}
        return len(solve("deep-sea-treasure-v0", gamma=0.99, weights=weights, **settings))

    assert count("fixed") <= 4
    assert count("ols") == 10


@pytest.mark.parametrize(
    ("learner", "scalarisation", "weights", "cooperation", "front"),
    [
        ("q-learning", "linear", "fixed", "none", ENDS),
        ("q-learning", "chebyshev", "adapted", "transfer", ALL),
        ("q-learning", "pbi", "fixed", "shared-buffer", ALL),
        ("evolution", "chebyshev", "fixed", "none", ALL),
        ("evolution", "linear", "ols", "shared-buffer", ALL),
        ("eupg", "linear", "fixed", "conditioned", ENDS),
        ("ppo", "chebyshev", "fixed", "conditioned", ALL),
        ("ppo", "linear", "adapted", "none", ENDS),
        ("envelope", "linear", "fixed", "conditioned", ENDS),
        ("envelope", "linear", "ols", "shared-buffer", ENDS),
    ],
)
def test_the_parts_are_interchangeable(menu, learner, scalarisation, weights, cooperation, front):
    parts = {"scalarisation": scalarisation, "weights": weights, "cooperation": cooperation}
    steps = 6000 if learner in ("eupg", "ppo") else 600
    with_decoys = menu([[-4, -4], [-4, 0], [0, -4]] * 2 + ALL)
    found = solve(with_decoys, learner=learner, trade_offs=3, steps=steps, iterations=2, **parts)
    assert all(point in found.front.tolist() for point in front)


def test_transfer_hands_on_what_a_neighbour_learned(menu):
    def last_learners_steps(cooperation):
        settings = MorlSettings(
            learner="q-learning", cooperation=cooperation, trade_offs=3, steps=60, iterations=1
        )
        solver = Solver(menu, settings)
        solver.advance(0)
        return solver.searches[0].learners[-1].transitions.columns().counts.sum()

    assert last_learners_steps("transfer") == 3 * last_learners_steps("none")


def test_envelope_learning_looks_ahead():
    """The best fruit for an objective is five steps away."""
    found = solve(
        "fruit-tree-v0", options={"depth": 5}, gamma=1, learner="envelope", steps=3000, iterations=6
    )
    truth = solve("fruit-tree-v0", options={"depth": 5}, gamma=1).front
    assert (found.front.max(axis=0) > np.quantile(truth, 0.8, axis=0)).all()


@pytest.mark.parametrize("learner", [None, "ppo"])
def test_continuous_actions_give_points_along_the_true_curve(split, learner):
    found = solve(split, learner=learner, steps=4000, iterations=2, trade_offs=5, episodes=40)
    # The curve (x, 1 − x²) encloses 2/3, and its two ends alone nothing.
    assert 0.45 < found.hypervolume([0, 0]) < 2 / 3


def test_the_two_criteria_differ_for_a_utility_that_wants_both(menu):
    each_episode = solve(menu, utility=min, steps=200)
    assert (each_episode.front.tolist(), each_episode.utility) == ([[3, 3]], 3)
    on_average = solve(menu, utility=min, criterion="ser", steps=200)
    assert on_average.utility == pytest.approx(5, abs=0.3)
    assert {tuple(row) for row in on_average.replay(0, menu, episodes=30).returns} == {(0, 10), (10, 0)}


def test_eupg_reacts_to_the_reward_so_far():
    """With even chances and 10 steps, no fixed division of the time yields min(fish, wood) above 1.89."""
    options = {"fishproba": 0.5, "woodproba": 0.5}
    settings = {"gamma": 1, "max_steps": 10, "steps": 30_000, "iterations": 3, "episodes": 600}
    assert solve("fishwood-v0", options=options, utility=min, learner="eupg", **settings).utility > 2.05
