import numpy as np
import pytest

from modular_ec.evaluator import FAILED

DE = "rand_2_archive binomial clip {}"
GA = "sbx random_reset clip {}"


def column(*values):
    return np.array(values, float)[:, None]


def archived(branch):
    archive = branch.arena.archive
    return sorted(archive.x[: archive.count, 0])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clip", [0, 1, 0, 1, 0.3, 1]),
        ("wrap", [0.8, 0.3, 0.6, 0.5, 0.3, 1]),
        ("reflect", [0.2, 0.7, 0.6, 0.5, 0.3, 1]),
        ("halving", [0.2, 0.7, 0.2, 0.7, 0.3, 1]),
    ],
)
def test_repairs_match_hand_worked_cases(name, expected, branch_of):
    branch = branch_of(f"rand_1 binomial {name} one_to_one", np.full((1, 6), 0.4))
    x = np.array([[-0.2, 1.3, -1.4, 22.5, 0.3, 1.0]] * 2)
    branch.boundary.repair(branch, x, {})
    np.testing.assert_allclose(x, [expected] * 2)


def test_redraw_spreads_only_the_genes_outside_over_the_box(branch_of):
    branch = branch_of("rand_1 binomial redraw one_to_one", np.zeros((4, 2)))
    x = np.tile([1.5, 0.25], (2000, 1))
    branch.boundary.repair(branch, x, {})
    assert (x[:, 1] == 0.25).all()
    np.testing.assert_allclose(np.quantile(x[:, 0], [0, 0.5, 1]), [0, 0.5, 1], atol=0.04)


@pytest.mark.parametrize(
    ("name", "survivors", "displaced"),
    [
        ("one_to_one", [0.1, 0.4, 0.15, 0.9], [0.7]),
        ("crowding", [0.15, 0.4, 0.7, 0.85], [0.1, 0.9]),
        ("replace_oldest", [0.45, 0.15, 0.7, 0.9], [0.1, 0.4]),
    ],
)
def test_differential_selections_match_hand_worked_cases(name, survivors, displaced, branch_of):
    branch = branch_of(DE.format(name), column(0.1, 0.4, 0.7, 0.9), cost=[2, 3, 4, 5])
    branch.selection.select(branch, column(0.85, 0.45, 0.15, 0.6), np.array([4, 3, 1, FAILED]))
    assert branch.x.ravel().tolist() == survivors
    assert archived(branch) == displaced


def test_the_oldest_member_is_still_known_after_a_reduction(branch_of):
    branch = branch_of(DE.format("replace_oldest"), column(0.1, 0.2, 0.3, 0.4))
    branch.selection.select(branch, column(0.5, 0.6, 0, 0), np.array([0.0, 1, 9, 9]))
    branch.keep(np.array([1, 0, 2]))
    branch.selection.select(branch, column(0.7, 0, 0), np.array([0.0, 9, 9]))
    assert branch.x.ravel().tolist() == [0.6, 0.5, 0.7]


def test_ranking_keeps_the_best_of_parents_and_children(branch_of):
    branch = branch_of(GA.format("ranking"), column(0.1, 0.2, 0.3), cost=[1, 5, 3])
    branch.selection.select(branch, column(0.4, 0.5, 0.6), np.array([4.0, 0, 6]))
    assert (branch.x.ravel().tolist(), branch.cost.tolist()) == ([0.5, 0.1, 0.3], [0, 1, 3])


@pytest.mark.parametrize("name", ["tournament", "roulette"])
def test_no_candidate_survives_twice_and_only_the_displaced_are_archived(name, branch_of):
    x = np.random.default_rng(0).random((40, 1))
    branch = branch_of(GA.format(name), x[:20], cost=x[:20, 0])
    branch.arena.archive = branch_of(DE.format("one_to_one"), x).arena.archive
    branch.selection.select(branch, x[20:], x[20:, 0])
    assert np.array_equal(branch.x[:, 0], branch.cost)
    assert len(set(branch.cost)) == 20
    assert archived(branch) == sorted(set(x[:20, 0]) - set(branch.cost))


@pytest.mark.parametrize(
    ("name", "cost", "chances"),
    [
        ("tournament", [0, 1, 2, 3], [3 / 6, 2 / 6, 1 / 6, 0]),
        ("roulette", [0, 3, 4, FAILED], [0.8, 0.2, 0, 0]),
        ("roulette", [-4e-12, -1e-12, 0, 0], [0.8, 0.2, 0, 0]),
    ],
)
def test_the_first_survivor_has_its_textbook_chance(name, cost, chances, branch_of):
    branch = branch_of(GA.format(name), np.zeros((4, 1)))
    firsts = [branch.selection.order(branch.arena.stream, np.array(cost, float))[0] for _ in range(3000)]
    np.testing.assert_allclose(np.bincount(firsts, minlength=4) / 3000, chances, atol=0.03)
