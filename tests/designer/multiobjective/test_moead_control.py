"""MA-DAC's problems, environment, baselines and shipped policy."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.spatial.distance import cdist

import designer
from designer.multiobjective.baselines import BASELINES, Policy, play, play_baseline, play_trained
from designer.multiobjective.environment import MoeadEnvironment
from designer.multiobjective.frrmab import choose_operator, new_window, record_improvement
from designer.multiobjective.generator import generated
from designer.multiobjective.problems import BENCHMARKS, Problem, benchmark
from designer.multiobjective.rewards import REWARDS, Course
from designer.multiobjective.state import PUBLISHED_INPUTS, PublishedState
from designer.multiobjective.team import Team
from modular_ec.multiobjective.controls import DEFAULT, PUBLISHED
from modular_ec.multiobjective.indicators import hypervolume, normalised_igd
from modular_ec.multiobjective.pareto import well_spread
from modular_ec.randomness import new_stream


@pytest.mark.parametrize("objectives", [2, 3, 5, 7])
@pytest.mark.parametrize("name", BENCHMARKS)
def test_problems_agree_with_pymoo(name, objectives, monkeypatch):
    problems = pytest.importorskip("pymoo.problems")
    monkeypatch.setattr("pymoo.problems.many.wfg.WFG.validate", lambda *_: None)
    ours, positions = benchmark(name, objectives), {"k": objectives - 1} if "WFG" in name else {}
    theirs = problems.get_problem(name, n_var=objectives + 9, n_obj=objectives, **positions)
    points = np.random.default_rng(0).uniform(-0.05, 1.05, (60, ours.dimension)).clip(0, 1)
    np.testing.assert_allclose(ours.evaluate(points), theirs.evaluate(points * theirs.xu), atol=1e-9)


def test_reference_fronts_have_the_published_sizes():
    assert [len(benchmark("WFG4", objectives).front) for objectives in (3, 5, 7)] == [990, 715, 952]
    np.testing.assert_allclose(np.linalg.norm(benchmark("WFG4", 3).front / [2, 4, 6], axis=1), 1)


@pytest.mark.parametrize("seed", range(12))
def test_no_point_gets_beyond_a_generated_front(seed):
    problem = generated(seed)
    costs = play_baseline("steady", problem, 0, 3000).evaluated
    leads = (problem.front[:, None] - costs[well_spread(costs)]) / np.ptp(problem.front, axis=0)
    assert leads.min(axis=2).max() < 0.1


def test_plain_moead_reaches_its_published_igd():
    assert play_baseline("moead", benchmark("DTLZ2", 3), 0).igds.min() == pytest.approx(0.04605, rel=0.05)


def test_the_shipped_policy_beats_the_published_igd_with_half_the_evaluations():
    problem = benchmark("WFG7", 5)
    igds, costs = play_trained(None, problem, 0, 52_500)
    assert igds.min() < 0.1858
    assert normalised_igd(costs[well_spread(costs)], problem.front) < 0.1858


def test_pareto_makes_the_run_that_the_policy_was_trained_on():
    problem, seen = benchmark("WFG6", 3), []

    def recorded(points):
        seen.append(problem.evaluate(points))
        return seen[-1]

    designer.pareto(recorded, [(0, 1)] * 12, n_objectives=3, budget=3000, seed=4, vectorized=True)
    np.testing.assert_array_equal(np.vstack(seen), play_trained(None, problem, 4, 3000).evaluated)


def test_every_baseline_is_an_algorithm_of_its_own_that_makes_progress():
    outcomes = {name: play_baseline(name, benchmark("DTLZ2", 3), 0, 210 * 30) for name in BASELINES}
    assert len({outcome.igds[-1] for outcome in outcomes.values()}) == len(BASELINES)
    assert all(outcome.igds[-1] < 0.25 * outcome.igds[0] for outcome in outcomes.values())
    assert [len(outcomes[name].evaluated) / 210 for name in ("moead", "op2", "steady")] == [61, 31, 30]


def test_frrmab_favours_the_operator_that_improved_lately():
    window, stream = new_window(4, 105), new_stream(0)
    for paying in (2, 0):
        for _ in range(500):
            operator = choose_operator(window, stream)
            record_improvement(window, operator, float(operator == paying))
        assert np.bincount(window.operators).argmax() == paying


@pytest.mark.parametrize("algorithm", ["published", "default"])
def test_the_environment_keeps_gymnasium_s_contract(algorithm):
    check_env(gymnasium.make("evodesigner/Moead-v0", algorithm=algorithm, budget=4200).unwrapped)


@pytest.mark.parametrize(("algorithm", "menu"), [("published", PUBLISHED), ("default", DEFAULT)])
def test_every_action_has_an_effect_unless_its_agent_is_frozen(algorithm, menu):
    def final(agent, action, frozen=()):
        environment = MoeadEnvironment(algorithm=algorithm, budget=4200, frozen=frozen)
        return play(environment, Policy((*menu.resting[:agent], action, *menu.resting[agent + 1 :])), 0).igds[
            -1
        ]

    for agent, (name, count) in enumerate(zip(menu._fields, menu.counts, strict=False)):
        assert len({final(agent, action) for action in range(count)}) == count
        assert final(agent, 0, [name]) == final(agent, 1, [name]) == final(agent, menu.resting[agent])


def test_adaptation_is_masked_at_first_after_each_use_and_at_the_end():
    environment = MoeadEnvironment(budget=210 * 100)
    _, info = environment.reset(seed=0)
    allowed = []
    for generation in range(100):
        allowed += [generation] * int(info["action_mask"][0, 1])
        _, _, is_over, _, info = environment.step([1, 1, 1, 1])
    assert allowed == list(range(5, 90, 5))
    assert is_over
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step([0, 0, 0, 0])


def test_rewards_by_hand():
    record, recovery, setback = Course(1, 0.5, 0.6, 0.4), Course(1, 0.5, 0.8, 0.6), Course(1, 0.5, 0.5, 0.6)
    expected = {
        "triangle": [11, 0, 0],
        "drop": [0.2, 0.2, 0],
        "graded": [10, 1, 0],
        "relative": [0.5, 1 / 3, 0],
    }
    expected["logarithmic"] = np.log([0.601 / 0.401, 0.801 / 0.601, 0.501 / 0.601])
    for name, reward in REWARDS.items():
        assert [reward(course) for course in (record, recovery, setback)] == pytest.approx(expected[name])


def test_the_published_state_follows_its_definition():
    problem, generator = benchmark("DTLZ2", 5), np.random.default_rng(0)
    observer, evenness = PublishedState(problem), []
    for step in range(8):
        costs = generator.uniform(0.1, 1, (60, 5))
        costs[0] = costs[1] = [0, 1, 1, 1, 1]
        state = dict(zip(PUBLISHED_INPUTS, observer.observe(costs, step / 100, step == 4), strict=True))
        evenness.append(cdist(costs, costs).mean() / cdist(costs, costs).max())
    beaten = ((costs[:, None] <= costs).all(axis=2) & (costs[:, None] < costs).any(axis=2)).any(axis=0)
    assert list(state.values())[:4] == pytest.approx([1 / 5, 1 / 14, 0.07, 0.3])
    assert state["non_dominated.now"] == pytest.approx(1 - beaten.mean())
    assert state["hypervolume.now"] == pytest.approx(hypervolume(costs / 1.1, 1), rel=0.15)
    recent = evenness[-5:]
    expected = [
        recent[-1],
        recent[-1] - recent[-2],
        np.mean(recent),
        np.std(recent),
        np.mean(evenness),
        np.std(evenness),
    ]
    assert [value for name, value in state.items() if name.startswith("distance")] == pytest.approx(expected)


def test_the_default_state_depends_neither_on_the_true_front_nor_on_units():
    def states(problem):
        environment = MoeadEnvironment(problem, algorithm="default", budget=3000)
        return [environment.reset(seed=0)[0], *(environment.step([1, 0, 4, 2])[0] for _ in range(20))]

    known = benchmark("WFG4", 3)
    disguised = Problem("mine", 12, lambda x: known.evaluate(x) * [2.0**-30, 1, 2.0**50], np.eye(3))
    np.testing.assert_array_equal(states(known), states(disguised))


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: MoeadEnvironment("ZDT1"), "must be one of DTLZ2"),
        (lambda: MoeadEnvironment(objectives=1), "from 2 to 10"),
        (lambda: MoeadEnvironment(reward="square"), "'triangle'"),
        (lambda: MoeadEnvironment(frozen=["size"]), "the agents are weights"),
        (lambda: MoeadEnvironment(algorithm="default", override="sbx"), "override"),
        (lambda: MoeadEnvironment(generated(0)).reset(), "published algorithm runs on"),
        (lambda: MoeadEnvironment(algorithm="default", budget=5).reset(), "budget of 5"),
        (lambda: play(MoeadEnvironment(), Policy((0, 0, 4, 0)), 0), "four whole numbers below"),
        (lambda: play_baseline("steady", Problem("mine", 3, np.sqrt, np.eye(2)), 0), "mine returned costs"),
        (lambda: Team(None, "published"), "steers the default MOEA/D"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
