"""Seeds, saved runs, checkpoints and more budget."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import designer
from designer.policies.model import SHIPPED
from designer.training.proposals import random_workflow
from modular_ec import catalogue

BOX = [(-1, 1)] * 3
FIXTURES = Path(__file__).parent / "fixtures"
AFRESH = "started afresh"


def sphere(x):
    return float(((x - 0.3) ** 2).sum())


def advance(optimizer, told, pending=0):
    """One at a time, with `pending` further trials out."""
    running = optimizer.pending
    for _ in range(told):
        running += optimizer.ask(max(pending + 1 - len(running), 1))
        trial = running.pop(0)
        optimizer.tell(trial, sphere(trial.x))
    return optimizer


def ids(trials):
    return [trial.id for trial in trials]


@pytest.fixture
def saved(tmp_path):
    advance(designer.Optimizer(BOX, budget=400, seed=0), 137, pending=3).save(tmp_path / "run.jsonl")
    return tmp_path / "run.jsonl"


def test_a_new_process_repeats_a_seed_and_goes_on_from_a_file(saved):
    script = """
import json, sys, designer
sphere = lambda x: float(((x - 0.3) ** 2).sum())
loaded = designer.Optimizer.load(sys.argv[1])
pending = [trial.id for trial in loaded.pending]
space = {"kind": designer.Categorical({"a", "b", "c", "d"}), "x": (-1, 1)}
fresh = designer.minimize(lambda p: ord(p["kind"]) + p["x"] ** 2, space, budget=200, seed=0)
print(json.dumps([pending, loaded.minimize(sphere).history.x.tolist(), fresh.history.y.tolist()]))
"""
    environment = os.environ | {"PYTHONHASHSEED": "4321"}
    output = subprocess.check_output([sys.executable, "-c", script, saved], env=environment)
    pending, resumed, repeated = json.loads(output)
    unbroken = advance(designer.Optimizer(BOX, budget=400, seed=0), 137, pending=3).minimize(sphere)
    assert pending == [137, 138, 139] and resumed == unbroken.history.x.tolist()
    space = {"kind": designer.Categorical({"a", "b", "c", "d"}), "x": (-1, 1)}
    fresh = designer.minimize(lambda p: ord(p["kind"]) + p["x"] ** 2, space, budget=200, seed=0)
    assert repeated == fresh.history.y.tolist()


def test_an_omitted_seed_is_drawn_and_reported():
    first, second = (designer.minimize(sphere, BOX, budget=50) for _ in range(2))
    assert first.seed != second.seed
    assert np.array_equal(
        designer.minimize(sphere, BOX, budget=50, seed=first.seed).history.x, first.history.x
    )


def test_every_module_and_200_random_workflows_resume_exactly(tmp_path):
    generator, unseen, tried = np.random.default_rng(0), {each.name for each in catalogue.modules()}, 0
    for _ in range(20_000):
        workflow = random_workflow(generator)
        if tried >= 200 and not unseen & set(workflow.names):
            continue
        unseen, tried = unseen - set(workflow.names), tried + 1
        optimizer = designer.Optimizer(BOX, budget=1000, seed=tried, design=workflow)
        optimizer.minimize(sphere, callback=lambda best: best.nfev >= 500)
        optimizer.ask(3)
        optimizer.save(tmp_path / "run")
        result = designer.Optimizer.load(tmp_path / "run").minimize(sphere)
        assert AFRESH not in result.message, workflow
        assert np.array_equal(result.history.x, optimizer.minimize(sphere).history.x), workflow
        if tried >= 200 and not unseen:
            break
    assert not unseen


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("stop", [5, 150, 290])
def test_a_checkpoint_resumes_a_run_with_every_feature(tmp_path, noisy, stop):
    calls = []

    def simulate(p):
        calls.append(p)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return np.nan if p["n"] == 0 else (p["a"] * p["n"] - len(p["kind"]), [p["a"] ** 2 - 0.5])

    space = {"a": (-1, 1), "n": designer.Integer(0, 4), "kind": designer.Categorical(["", "x", (1, 2)])}
    options = {"budget": 300, "seed": 0, "maximize": True, "noisy": noisy, "concurrency": 3}
    assert designer.minimize(simulate, space, checkpoint=tmp_path / "run", **options).nfev == stop - 1
    result = designer.minimize(simulate, space, checkpoint=tmp_path / "run", **options)
    assert len(calls) == 301
    unbroken = designer.minimize(simulate, space, **options)
    assert np.array_equal(result.history.y, unbroken.history.y, equal_nan=True) and result.x == unbroken.x


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bounds": BOX[:2]}, "bounds"),
        ({"seed": 1}, "seed"),
        ({"maximize": True}, "maximize"),
        ({"budget": 9}, "raised"),
    ],
)
def test_a_checkpoint_of_another_run_is_refused_and_kept(saved, changes, cause):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match=cause):
        designer.minimize(sphere, **({"bounds": BOX, "budget": 400} | changes), checkpoint=saved)
    assert saved.read_bytes() == before


@pytest.mark.parametrize("design", [None, "L-SHADE", "IPOP-CMA-ES"])
def test_a_finished_run_takes_more_budget(tmp_path, design):
    optimizer = designer.Optimizer(BOX, budget=300, seed=0, design=design)
    values = [optimizer.minimize(sphere).fun]
    for _ in range(2):
        optimizer.extend(200)
        values.append((result := optimizer.minimize(sphere)).fun)
    assert result.nfev == 700 and values == sorted(values, reverse=True)
    for budget in (300, 500, 700):
        stored = designer.minimize(
            sphere, BOX, budget=budget, seed=0, design=design, checkpoint=tmp_path / "run"
        )
    assert np.array_equal(stored.history.x, result.history.x)


def test_a_run_that_replays_differently_goes_on_from_its_results(saved):
    before = designer.Optimizer.load(saved)
    saved.write_text(saved.read_text().replace('"seed":0', '"seed":1'))
    optimizer = designer.Optimizer.load(saved)
    assert ids(optimizer.pending) == [137, 138, 139]
    assert np.array_equal([trial.x for trial in optimizer.pending], [trial.x for trial in before.pending])
    advance(optimizer, 50, pending=3).save(saved)
    again, result = designer.Optimizer.load(saved).minimize(sphere), optimizer.minimize(sphere)
    assert (
        result.nfev == 400 and AFRESH in result.message and np.array_equal(again.history.x, result.history.x)
    )
    assert np.array_equal(result.history.y[:137], before.result().history.y)


def test_a_run_goes_on_under_another_model(saved, tmp_path):
    """The other model lacks the first searcher of the design, so it must write another."""
    searchers = [module.name for module in designer.Optimizer.load(saved).result().design.workflow.modules]
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    card = (folder / "model.json").read_text()
    (folder / "model.json").write_text(card.replace(f'"{searchers[0]}"', '"retired"'))
    optimizer = designer.Optimizer.load(saved, model=folder)
    assert ids(optimizer.pending) == [137, 138, 139]
    result = optimizer.minimize(sphere)
    assert result.nfev == 400 and result.design.workflow.names[0] != searchers[0]


@pytest.mark.parametrize("cut", [1, 2, 10, 200])
def test_a_torn_last_line_loses_only_that_call(saved, cut):
    saved.write_bytes(saved.read_bytes()[:-cut])
    assert 134 <= designer.Optimizer.load(saved).result().nfev <= 137
    assert designer.minimize(sphere, BOX, budget=150 + 250, checkpoint=saved).nfev == 400
    assert designer.Optimizer.load(saved).result().nfev == 400


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "format"),
        (lambda text: "x,y\n1,2\n", "line 1 is not JSON"),
        (lambda text: "[1]\n", "line 1 is not a JSON object"),
        (lambda text: text.replace('"version":1', '"version":99', 1), "upgrade"),
        (lambda text: text.replace('{"tell":5,', "{oops,"), "is not JSON"),
        (lambda text: text.replace('{"tell":5,', '{"tell":4,'), "not waiting"),
        (lambda text: text.replace('{"tell":5,', '{"tell":999,'), "not waiting"),
        (lambda text: text.replace('"budget":400', '"budget":20'), "more trials than its budget"),
        (lambda text: text.replace('"domain"', '"other"'), "domain"),
        (lambda text: text + '{"extend":-5}\n', "extend"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(saved, damage, cause):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(ValueError, match=f"cannot load .*{cause}"):
        designer.Optimizer.load(saved)


def test_a_save_that_fails_keeps_the_old_file(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="cannot be saved"):
        designer.Optimizer({"f": designer.Categorical([sum, max])}, budget=5).save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_a_run_of_format_version_1_still_opens():
    optimizer = designer.Optimizer.load(FIXTURES / "run-v1.jsonl")
    result = optimizer.result()
    assert (optimizer.budget, result.nfev, result.nfail, ids(optimizer.pending)) == (60, 27, 1, [27, 28, 29])
    assert result.x == {"rate": 0.01, "layers": 3, "solver": "bdf"} and result.fun == 0
    assert optimizer.minimize(lambda p: (1.0, [p["layers"] - 6])).nfev == 60
