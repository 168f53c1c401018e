from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata

from designer.benchmarking import plots, runner, scores, tables
from designer.benchmarking.meter import CHECKPOINTS, measure
from designer.benchmarking.peers import PEERS
from designer.benchmarking.solvers import find_solver, fingerprint
from designer.benchmarking.store import Run, RunFile
from designer.benchmarking.suites import SUITES, Suite, find_suite
from designer.problems import Problem

STORED = Path(__file__).parents[2] / "benchmarks" / "results"


def recording(function, bounds, budget, optimum=None):
    seen = []

    def objective(points):
        seen.extend(points.copy())
        return function(points)

    return Problem("recorded", objective, np.array(bounds, dtype=float), budget, optimum), seen


def first_coordinate(points):
    return points[:, 0]


def test_the_budget_cuts_a_batch_and_the_curve_is_the_best_so_far():
    problem, seen = recording(first_coordinate, [(0, 2000)], 1000)
    curve = measure(lambda meter, seed: meter(np.arange(2000, 0, -1)[:, None]), problem, seed=0)
    assert len(seen) == 1000
    assert curve.tolist() == [2001 - count for count in CHECKPOINTS]


def test_a_solver_that_stops_early_starts_again_with_another_seed():
    problem, seen = recording(first_coordinate, [(0, 2**31)], 10)
    measure(lambda meter, seed: meter([[seed]]), problem, seed=0)
    assert len(np.unique(seen)) == 10


def test_points_outside_the_box_and_failed_values_earn_nothing():
    problem, _ = recording(lambda points: np.where(points[:, 0] > 1.9, -np.inf, points[:, 0]), [(1, 2)], 4)
    assert measure(lambda meter, seed: meter([[2], [-50], [np.nan], [2]]), problem, seed=0)[-1] == 1


def test_a_run_ends_at_the_last_target():
    problem, seen = recording(first_coordinate, [(0, 1)], 1000, optimum=0.0)
    curve = measure(lambda meter, seed: [meter([[10.0**-power]]) for power in range(20)], problem, seed=0)
    assert len(seen) == 10
    assert curve[-1] == 1e-9


def test_noise_scales_with_the_gap_and_stays_out_of_the_record():
    problem, _ = recording(first_coordinate, [(100, 200)], 5001, optimum=100.0)
    told = []
    curve = measure(lambda meter, seed: told.extend(meter(np.full((5000, 1), 110))), problem, 0, noise=0.01)
    assert (np.mean(told), np.std(told)) == pytest.approx((110, 0.1), abs=0.005)
    assert (curve == 110).all()


def test_a_broken_solver_is_reported():
    problem, _ = recording(first_coordinate, [(0, 1)], 10)
    with pytest.raises(RuntimeError, match="without evaluating"):
        measure(lambda meter, seed: None, problem, seed=0)


@pytest.mark.parametrize("name", [*PEERS, "evodesigner", "preset-CMA-ES"])
def test_a_solver_spends_the_budget_well_and_repeatably_and_leaves_no_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    problem, seen = recording(
        lambda points: (((points - [0.3, 700]) / [1, 1000]) ** 2).sum(axis=1), [(0, 1), (0, 1000)], 250
    )
    first, second = (measure(find_solver(name).solve, problem, seed=3) for _ in range(2))
    assert len(seen) == 2 * 250
    assert first[-1] < 1e-3
    np.testing.assert_array_equal(first, second)
    assert not list(tmp_path.iterdir())


def test_runs_survive_storage_exactly_and_a_torn_line_is_dropped(tmp_path):
    path = tmp_path / "suite" / "solver.tsv"
    run = Run("a", 10, 1.5, 0.25, np.array([np.inf, 1 / 3, 1 / 3, 0.0, 0.0]))
    RunFile(path, "one").append(run)
    path.write_text(path.read_text() + "b\t10\t1.5\t0.25\t7")
    assert list(RunFile(path, "one").load()) == ["a"]
    RunFile(path, "one").append(replace(run, case="c"))
    loaded = RunFile(path, "one").load()
    assert list(loaded) == ["a", "c"]
    np.testing.assert_array_equal(loaded["c"].curve, run.curve)


def test_runs_under_another_fingerprint_are_discarded(tmp_path):
    path, run = tmp_path / "solver.tsv", Run("a", 10, 1.5, 0.25, np.ones(2))
    RunFile(path, "old").append(run)
    assert RunFile(path, "new").load() == {}
    RunFile(path, "new").append(replace(run, case="b"))
    assert list(RunFile(path, "new").load()) == ["b"]


def test_a_file_in_another_format_is_refused_and_kept(tmp_path):
    path = tmp_path / "solver.tsv"
    path.write_text("evodesigner-bench 2\tpeer\n")
    with pytest.raises(ValueError, match="not in the format"):
        RunFile(path, "peer").append(Run("a", 10, 1.5, 0.25, np.ones(2)))
    assert path.read_text() == "evodesigner-bench 2\tpeer\n"


def test_the_fingerprint_follows_the_weights_but_not_compiled_caches(tmp_path):
    (tmp_path / "weights").write_text("1")
    before, ours_before = fingerprint([tmp_path]), find_solver("evodesigner", tmp_path).fingerprint
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__" / "kernel.nbc").write_text("compiled")
    assert fingerprint([tmp_path]) == before
    (tmp_path / "weights").write_text("2")
    assert find_solver("evodesigner", tmp_path).fingerprint != ours_before


def test_only_missing_runs_and_runs_on_changed_problems_are_made(tmp_path):
    cases = find_suite("bbob-30")[1][:4]
    kept, other_budget, other_function = (
        replace(RunFile(STORED / "bbob-30" / "slsqp.tsv", "peer").load()[case.name], seconds=99.0)
        for case in cases[:3]
    )
    file = RunFile(tmp_path / "slsqp.tsv", "peer")
    for run in (kept, replace(other_budget, budget=7), replace(other_function, probe=0.0)):
        file.append(run)
    results = runner.run_suite(cases, [find_solver("slsqp")], tmp_path, workers=1)
    assert (results.seconds[0] == 99).tolist() == [True, False, False, False]
    np.testing.assert_array_equal(results.curves[0], [file.load()[case.name].curve for case in cases])


@pytest.mark.parametrize("name", [name for name in SUITES if name not in ("protein", "hpob", "hpob-metabox")])
def test_the_stored_peers_cover_their_suite(name):
    suite, cases = find_suite(name)
    assert len({case.name for case in cases}) == len(cases)
    for peer in suite.peers:
        assert RunFile(STORED / name / f"{peer}.tsv", "peer").load().keys() == {case.name for case in cases}


def test_the_share_counts_targets_from_100_down_to_1e_minus_8():
    shares = scores.share_of_targets(np.array([np.inf, 101, 100, 0.9, 1.1e-8, 1e-8, 0]))
    np.testing.assert_allclose(shares * 51, [0, 0, 1, 11, 50, 51, 51])


def test_ranks_agree_with_scipy():
    values = np.random.default_rng(0).choice([1.0, 2.0, 3.0, np.inf], (6, 30))
    np.testing.assert_array_equal(scores.ranks(values), rankdata(values, axis=0))


def results_of(finals, optima):
    """Two cases per solver, whose values are 1000 up to and including half of the budget."""
    curves = np.where(np.array(CHECKPOINTS) <= 500, 1000.0, np.array(list(finals.values()))[..., None])
    groups = [{"function": "f2"}, {"function": "f10"}]
    return runner.Results(list(finals), groups, curves, np.ones((len(finals), 2)), optima)


def test_ties_are_absolute_with_a_known_optimum_and_relative_without():
    finals = {"slsqp": [1e-12, 500.0], "rdex": [9e-9, 500 + 1e-7]}
    assert scores.score(results_of(finals, np.zeros(2))).ranks["rdex"][:, -1].tolist() == [1.5, 2]
    assert scores.score(results_of(finals, None)).ranks["rdex"][:, -1].tolist() == [2, 1.5]


def rows_of(results):
    text = tables.report(Suite("Title", list), results, scores.score(results))
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in text.splitlines()]
    return {label: rest for label, *rest in cells}


FINALS = {"slsqp": [0.0, 900.0], "rdex": [900.0, 0.9], "evodesigner": [0.9, 0.0]}


def test_the_report_shows_hindsight_among_peers_only_and_where_we_lose():
    rows = rows_of(results_of(FINALS, np.zeros(2)))
    assert rows["slsqp"][:4] == ["0.000", "0.500", "2.00", "2.00"]
    assert rows["best peer per run"][1] == f"{(51 + 11) / 102:.3f}"
    assert rows["f2"] == ["1", "-0.78", "0.22", "**1.00**", "0.00"]


def test_without_optima_the_breakdown_is_by_rank():
    assert rows_of(results_of(FINALS, None))["f10"] == ["1", "+1.00", "**1.00**", "3.00", "2.00"]


def test_the_plot_draws_each_solvers_mean_share():
    figure = plots.convergence_figure("Title", scores.score(results_of(FINALS, np.zeros(2))))
    ends = {line.get_label(): line.get_ydata()[-1] * 102 for line in figure.axes[0].lines}
    assert ends == pytest.approx({"evodesigner": 62, "slsqp": 51, "rdex": 11, "best peer per run": 62})


def test_every_suite_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "benchmarking.md").read_text(encoding="utf-8")
    assert [name for name in [*SUITES, *PEERS] if f"`{name}`" not in manual] == []
