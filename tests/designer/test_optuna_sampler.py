import math
import pickle

import pytest

optuna = pytest.importorskip("optuna")

from designer.integrations.optuna import DesignerSampler  # noqa: E402

optuna.logging.set_verbosity(optuna.logging.ERROR)


class CountingSampler(optuna.samplers.RandomSampler):
    def __init__(self):
        super().__init__(seed=0)
        self.drawn = []

    def sample_independent(self, study, trial, name, distribution):
        self.drawn.append((trial.number, name))
        return super().sample_independent(study, trial, name, distribution)


def sampler(budget, **keywords):
    return DesignerSampler(budget, seed=0, design="CMA-ES", **keywords)


def sphere(trial):
    return sum((trial.suggest_float(name, -1, 1) - 0.3) ** 2 for name in "xy")


def studied(objective, trials, chosen, direction="minimize", **keywords):
    study = optuna.create_study(sampler=chosen, direction=direction)
    study.optimize(objective, n_trials=trials, **keywords)
    return study


def test_maximising_goes_on_past_the_budget():
    assert studied(lambda trial: -sphere(trial), 300, sampler(70), "maximize").best_value > -1e-5


def test_every_kind_of_distribution_is_searched_after_the_first_trial():
    def objective(trial):
        trial.suggest_int("single", 4, 4)
        return (
            abs(math.log10(trial.suggest_float("rate", 1e-6, 1, log=True)) + 4)
            + abs(trial.suggest_float("share", 0.1, 0.7, step=0.1) - 0.7)
            + abs(trial.suggest_int("size", 3, 30, step=3) - 12)
            + abs(math.log(trial.suggest_int("width", 1, 1000, log=True)))
            + (trial.suggest_categorical("kind", ["a", None, 2.5]) is not None)
        )

    fallback = CountingSampler()
    best = studied(objective, 500, sampler(500, independent_sampler=fallback)).best_params
    assert {number for number, _ in fallback.drawn} == {0}
    assert best == {
        "single": 4,
        "rate": pytest.approx(1e-4, rel=0.3),
        "share": 0.7,
        "size": 12,
        "width": 1,
        "kind": None,
    }


def test_the_designed_optimiser_repeats_with_a_seed():
    first, second = (studied(sphere, 40, DesignerSampler(40, seed=3)).trials for _ in range(2))
    assert [each.params for each in first] == [each.params for each in second]


def test_failed_and_pruned_trials_rank_last():
    def objective(trial):
        value = sphere(trial)
        if trial.params["x"] < -0.3:
            raise RuntimeError
        if trial.params["y"] < -0.3:
            trial.report(-100, 0)
            raise optuna.TrialPruned
        return value

    study = studied(objective, 300, sampler(300), catch=RuntimeError)
    assert {each.state.name for each in study.trials} == {"COMPLETE", "FAIL", "PRUNED"}
    assert study.best_value < 1e-5


def test_threads_get_distinct_points():
    study = studied(sphere, 300, sampler(300), n_jobs=4)
    assert len({each.params["x"] for each in study.trials if abs(each.params["x"]) < 1}) > 250
    assert study.best_value < 1e-2


def test_an_enqueued_best_trial_reaches_the_search():
    def objective(trial):
        return trial.suggest_int("n", 0, 29) - 100 * (trial.number == 4)

    study = studied(objective, 4, sampler(30))
    study.enqueue_trial({"n": min(set(range(30)) - {each.params["n"] for each in study.trials})})
    study.optimize(objective, n_trials=26)
    assert sorted(each.params["n"] for each in study.trials) == list(range(30))


def test_a_partly_enqueued_trial_is_not_credited_to_the_point_that_it_overrode():
    study = studied(sphere, 20, sampler(50))
    study.enqueue_trial({"x": 0.99})
    study.optimize(sphere, n_trials=2)
    overridden, following = (each.params for each in study.trials[-2:])
    assert overridden["x"] == 0.99 != following["x"]
    assert overridden["y"] == following["y"]


def test_conditional_and_changed_parameters_go_to_the_independent_sampler():
    def objective(trial):
        extra = trial.suggest_float("extra", 0, 1) if trial.number % 2 else 0
        return sphere(trial) + 0 * (extra + trial.suggest_float("z", 0, 1 + (trial.number >= 20)))

    fallback = CountingSampler()
    assert studied(objective, 300, sampler(300, independent_sampler=fallback)).best_value < 1e-4
    assert {name for number, name in fallback.drawn if number > 20} == {"extra", "z"}


def test_a_small_space_is_tried_whole_before_any_repeat():
    study = studied(lambda trial: trial.suggest_int("n", 0, 5), 9, sampler(9))
    assert sorted(each.value for each in study.trials[:6]) == [0, 1, 2, 3, 4, 5]


def test_constraints_set_on_trials_are_met():
    def objective(trial):
        value = sphere(trial)
        trial.set_constraint("sum", trial.params["x"] + trial.params["y"] - 0.2)
        return value

    assert studied(objective, 400, sampler(400)).best_value == pytest.approx(0.08, abs=2e-3)


@pytest.mark.parametrize("restored", [lambda _: sampler(400), lambda old: pickle.loads(pickle.dumps(old))])
def test_a_stored_study_goes_on_without_repeats(restored):
    storage, first = optuna.storages.InMemoryStorage(), sampler(400)
    optuna.create_study(storage=storage, study_name="s", sampler=first).optimize(sphere, n_trials=60)
    study = optuna.load_study(storage=storage, study_name="s", sampler=restored(first))
    study.optimize(sphere, n_trials=240)
    assert len({tuple(each.params.values()) for each in study.trials}) == 300
    assert study.best_value < 1e-5


def test_several_objectives_are_searched_in_their_directions():
    def objective(trial):
        x, y = (trial.suggest_float(name, -1, 1) for name in "xy")
        if trial.number % 10 == 9:
            raise optuna.TrialPruned
        return x + 5 * y**2, x - 5 * y**2

    counting = CountingSampler()
    chosen = DesignerSampler(300, seed=0, independent_sampler=counting)
    study = optuna.create_study(sampler=chosen, directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=300)
    late = sorted(abs(trial.params["y"]) for trial in study.trials[200:])
    assert late[50] < 0.2 and {number for number, _ in counting.drawn} == {0}


def test_a_design_for_several_objectives_is_refused():
    with pytest.raises(ValueError, match="one objective"):
        optuna.create_study(sampler=sampler(9), directions=["minimize"] * 2).ask()
