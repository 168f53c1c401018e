"""The run, its branches and the modules that steer them."""

import numpy as np
import pytest

from modular_ec import Evaluator, Range, Run, Space, Workflow, catalogue, randomness
from modular_ec.arena import Sample
from modular_ec.module import REGISTER
from modular_ec.module_types import DifferentialMutation

DE = "rand_1 binomial clip one_to_one"
CMA = "size_log active_cma clip replace_all"


def sphere(x):
    return ((x - 0.3) ** 2).sum(axis=1)


def flat(x):
    return np.zeros(len(x))


def new_run(workflow, budget, dimension=4, **options):
    return Run(Workflow(workflow), Evaluator(Space([(0, 1)] * dimension), budget), 0, **options)


def batches_of(run, objective=sphere):
    batches = []
    while (batch := run.ask()) is not None:
        batches.append(batch.x.copy())
        run.tell(batch, objective(batch.x))
    return batches


def test_the_stream_gives_the_bits_of_numpys_sfc64():
    stream = randomness.new_stream(7)
    assert [randomness.next_word(stream) for _ in range(50)] == np.random.SFC64(7).random_raw(50).tolist()


def test_normal_draws_follow_the_normal_distribution():
    from scipy import stats

    assert stats.kstest(randomness.normals(randomness.new_stream(0), 5001, 3).ravel(), "norm").pvalue > 0.01


def test_a_user_adds_a_module_with_one_subclass():
    try:

        class TowardBest(DifferentialMutation):
            name = "toward_best"
            parameters = (Range("pull", 0.0, 1.0, 0.5),)

            def vary(self, branch, state, x, settings):
                return x + settings["pull"] * (branch.arena.evaluator.best_point - x)

        crossover = catalogue.lookup("binomial")(Cr=1.0)
        run = new_run(
            ["uniform", "size_50", TowardBest(pull=0.25), crossover, "clip", "one_to_one", "end"], 100
        )
        first, second = batches_of(run)
        np.testing.assert_allclose(second, 0.75 * first + 0.25 * first[sphere(first).argmin()])
        assert Workflow.from_json(run.workflow.to_json()) == run.workflow
        with pytest.raises(ValueError, match="taken by"):
            type("Clash", (DifferentialMutation,), {"name": "rand_1"})
    finally:
        del REGISTER["toward_best"]


def test_failed_values_rank_last_and_the_best_survives_any_selection():
    run = new_run("uniform size_50 sbx gaussian_mutation clip roulette restart_on_equal_costs end", 3000)
    x = np.vstack(
        batches_of(run, lambda x: np.select([x[:, 0] > 0.8, x[:, 0] < 0.1], [np.nan, -np.inf], sphere(x)))
    )
    usable = x[(x[:, 0] <= 0.8) & (x[:, 0] >= 0.1)]
    assert run.evaluator.best_value == sphere(usable).min()
    assert np.array_equal(run.evaluator.best_x, usable[sphere(usable).argmin()])
    assert run.evaluator.failures == 3000 - len(usable)


@pytest.mark.parametrize(
    "workflow", [f"uniform {CMA} end", f"uniform rank_split_2 {f'size_50 {DE} end ' * 2}"]
)
def test_a_batch_that_the_budget_cut_short_goes_on_with_more_budget(workflow):
    whole, pieces, run = np.vstack(batches_of(new_run(workflow, 300))), [], new_run(workflow, 1)
    for budget in (3, 77, 78, 300):
        run.evaluator.budget = budget
        pieces += batches_of(run)
    assert np.array_equal(np.vstack(pieces), whole)


@pytest.mark.parametrize("name", ["sobol", "latin_hypercube"])
def test_stratified_initialisations_put_one_point_in_each_stratum(name):
    first = new_run(f"{name} size_log {DE} end", 100).ask().x
    assert np.array_equal(np.sort(np.floor(first * 8), axis=0), np.tile(np.arange(8.0)[:, None], 4))


def test_from_sample_starts_from_the_best_known_points_without_paying_for_them():
    evaluator, known = Evaluator(Space([(0, 1)] * 4), 100), np.random.default_rng(0).random((30, 4))
    run = Run(
        Workflow(f"from_sample size_log {DE} end"),
        evaluator,
        0,
        sample=Sample(*evaluator.admit(known, sphere(known))),
    )
    offspring = run.ask().x
    assert np.array_equal(run.branches[0].x, known[np.argsort(sphere(known))[:8]])
    assert not (offspring[:, None] == known).all(axis=2).any()


def split_by(niching):
    run = new_run(f"uniform {niching} {f'size_50 {DE} end ' * 2}", 1000, dimension=1)
    batch = run.ask()
    run.tell(batch, sphere(batch.x))
    assert np.array_equal(np.sort(np.vstack([branch.x for branch in run.branches]), 0), np.sort(batch.x, 0))
    return run.branches


def test_rank_niching_groups_by_rank():
    better, worse = split_by("rank_split_2")
    assert better.cost.max() < worse.cost.min()


def test_distance_niching_groups_neighbours():
    first, second = split_by("distance_split_2")
    assert not ((second.x > first.x.min()) & (second.x < first.x.max())).any()


@pytest.mark.parametrize(
    ("reduction", "size_at_half"), [("linear_reduction", 55), ("non_linear_reduction", 36)]
)
def test_reduction_follows_its_formula_down_to_the_final_size(reduction, size_at_half):
    sizes = np.array(
        [len(x) for x in batches_of(new_run(f"uniform size_100 {DE} {reduction} final_10 end", 20_000))]
    )
    assert abs(sizes[np.searchsorted(sizes.cumsum(), 10_000) + 1] - size_at_half) <= 1
    assert (np.diff(sizes) <= 0).all() and sizes[-2] == 10


def test_stagnation_is_noticed_after_an_improvement_too():
    run, generations = new_run(f"uniform size_log {DE} restart_on_stagnation end", 10_000), 0
    while not run.branches[0].ledger.restarts:
        batch = run.ask()
        run.tell(batch, np.full(len(batch.x), -min(generations, 20.0)))
        generations += 1
    assert generations == 1 + 20 + 50


def test_a_restart_forgets_the_old_swarm():
    run = new_run("uniform size_50 pso clip replace_all restart_on_equal_costs end", 150)
    *_, redrawn = batches_of(run, flat)
    branch = run.branches[0]
    branch.ask()
    assert branch.ledger.restarts == 1
    assert any(np.array_equal(personal_bests, redrawn) for personal_bests in branch.traits.values())


def test_ipop_doubles_the_population_while_the_budget_can_feed_it():
    sizes = [len(x) for x in batches_of(new_run(f"uniform {CMA} ipop end", 30_000))]
    assert list(dict.fromkeys(sizes))[:4] == [8, 16, 32, 64]


def test_migration_copies_the_donors_point_with_its_cost():
    migration = catalogue.lookup("migration")(target="0")
    run = new_run([*f"uniform rank_split_2 size_50 {DE} end size_50 {DE}".split(), migration, "end"], 1000)
    batch = run.ask()
    run.tell(batch, sphere(batch.x))
    donor, receiver = run.branches
    receiver.ask()
    assert receiver.cost.min() == donor.cost.min()
    np.testing.assert_allclose(receiver.cost, sphere(receiver.x))


def test_hand_over_passes_on_the_point_and_the_curvature():
    def ellipsoid(x):
        return np.cumsum(x - 0.4, axis=1) ** 2 @ 10.0 ** np.arange(6)

    def gap_after(take):
        sharing = catalogue.lookup("hand_over")(take=take)
        workflow = [*f"uniform portfolio_2 {CMA} end {CMA}".split(), sharing, "end"]
        run = new_run(
            workflow, 2700, 6, controller=lambda run: run.give_slice_to(int(run.evaluator.spent > 2000))
        )
        run.finish(ellipsoid)
        return run.branches[1].ledger.attempt_cost

    assert gap_after("everything") < gap_after("point") < gap_after("nothing") / 100


def test_a_portfolio_spends_in_the_controllers_shares_and_nothing_on_a_share_of_zero():
    def controller(run):
        run.shares = [3.0, 0.0, 1.0]

    run = new_run(f"uniform portfolio_3 {f'size_log {DE} end ' * 3}", 20_000, controller=controller)
    run.finish(sphere)
    first, second, third = (branch.ledger.spent for branch in run.branches)
    assert second == 0 and first + third == 20_000
    assert first / third == pytest.approx(3, rel=0.15)


def test_a_round_has_work_for_every_worker():
    run = new_run(f"uniform portfolio_2 nelder_mead end {CMA} end", 1000, workers=12)
    sizes = []
    while batches := run.ask_round():
        sizes.append(sum(len(batch.x) for batch in batches))
        for batch in reversed(batches):
            run.tell(batch, sphere(batch.x))
    assert min(sizes[:-1]) >= 12 and sum(sizes) == 1000
    assert run.evaluator.best_value < 1e-6
