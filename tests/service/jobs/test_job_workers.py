"""Jobs in real worker processes, which are stopped, killed and made to crash."""

import fcntl
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import update

import designer
from designer.policies.model import resolve_model
from service.jobs.supervisor import WORK_FOLDER, job_workers
from service.models.archives import extract, unpack
from service.models.store import ModelStore
from service.store.training_schema import jobs

ALL = list(range(1, 9))


@pytest.fixture
def halted(client, submit, toy, eventually):
    """Submits a job that waits after iteration 5, with a checkpoint at 3; `wait` gives the worker's facts."""
    url = submit(target="moead", recipe={"halt_at": 5, "waits_in_pool": True})

    def wait():
        eventually(lambda: (toy / "waiting").exists() and client.get(url).json()["iteration"] == 5)
        return json.loads((toy / "waiting").read_text())

    return url, wait


def no_process_is_left(notes):
    """The worker and the process in its pool each hold a lock for as long as they live."""
    try:
        for name in ("worker.lock", "waiter.lock"):
            with (notes / name).open() as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def played(notes):
    return [int(line) for line in (notes / "played").read_text().split()]


def card_of(client, job):
    assert job["status"] == "succeeded", job["error"]
    return json.loads(unpack(client.get(f"/v1/models/{job['model']}/archive").content)["model.json"])


def test_a_killed_worker_leaves_no_orphan_and_its_job_resumes(
    client, settings, toy, halted, ended, eventually
):
    url, wait = halted
    with job_workers(settings):
        worker = wait()
        os.kill(worker["pid"], signal.SIGKILL)
        eventually(lambda: client.get(url).json()["attempts"] == 2)
        (toy / "go").touch()
        job = ended(url)
    assert worker["niceness"] > os.nice(0) or os.nice(0) == 19
    assert no_process_is_left(toy) and not list((settings.data_dir / WORK_FOLDER).iterdir())
    assert played(toy) == [1, 2, 3, 4, 5, 4, 5, 6, 7, 8]
    assert card_of(client, job)["done"] == ALL
    assert (job["validation_score"], job["default_score"], job["error"]) == (8, 0.5, None)
    rows = client.get(f"{url}/metrics").json()["items"]
    assert [(row["iteration"], row["loss"]) for row in rows] == [(number, None) for number in ALL]


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_a_killed_server_leaves_no_orphan_and_another_host_resumes_its_job(
    client, settings, engine, toy, halted, ended, eventually
):
    url, wait = halted
    command = [sys.executable, "-c", "import toy_target; toy_target.serve()", "serve", "--port", "0"]
    command += ["--data-dir", toy / "other host", "--database-url", settings.database_url]
    with subprocess.Popen(command, cwd=Path(__file__).parent) as server:
        try:
            wait()
            assert not no_process_is_left(toy)
        finally:
            server.kill()
    eventually(lambda: no_process_is_left(toy))
    (toy / "go").touch()
    with engine.begin() as connection:
        connection.execute(update(jobs).values(held_until=0))  # In place of waiting for the lease to end.
    with job_workers(settings):
        job = ended(url)
    assert played(toy) == [1, 2, 3, 4, 5, 4, 5, 6, 7, 8]
    assert card_of(client, job)["done"] == ALL


def test_stopping_the_server_or_cancelling_loses_no_iteration(
    client, settings, submit, toy, ended, eventually
):
    url = submit(target="moead", recipe={"halt_at": 5})
    with job_workers(settings):
        eventually((toy / "waiting").exists)
    paused = client.get(url).json()
    assert (paused["status"], paused["checkpoint_iteration"], paused["error"]) == ("queued", 5, None)
    assert no_process_is_left(toy)

    (toy / "waiting").unlink()
    with job_workers(replace(settings, job_workers=2)):
        eventually((toy / "waiting").exists)
        assert client.post(f"{url}/cancel").json()["status"] == "cancelling"
        assert ended(url)["status"] == "cancelled" and no_process_is_left(toy)
        (toy / "go").touch()
        client.post(f"{url}/resume")
        job = ended(url)
    assert played(toy) == ALL == card_of(client, job)["done"]
    assert client.post(f"{url}/cancel").status_code == client.post(f"{url}/resume").status_code == 409


@pytest.mark.parametrize(
    ("fault", "attempts", "cause"),
    [
        ("signal", 2, "killed by signal 9"),
        ("exception", 2, "RuntimeError: the simulator fell over"),
        ("input", 1, "the problems are malformed"),
    ],
)
def test_a_job_that_cannot_go_on_fails_with_its_cause(
    settings, submit, toy, ended, monkeypatch, fault, attempts, cause
):
    monkeypatch.setattr("service.jobs.queue.MOST_CRASHES", 2)
    url = submit(target="moead", recipe={"halt_at": 4, "fault": fault})
    with job_workers(settings):
        job = ended(url)
    assert (job["status"], job["attempts"], job["model"]) == ("failed", attempts, None)
    assert cause in job["error"]


def test_a_job_gets_its_problem_set_and_ends_at_the_first_validation_after_its_time(
    client, settings, submit, toy, ended
):
    folder = settings.data_dir / "planning-problems" / "depots"
    folder.mkdir(parents=True)
    url = submit(target="moead", problems="depots", minutes=1e-12)
    with job_workers(settings):
        card = card_of(client, ended(url))
    assert (card["done"], card["problems"]) == ([1, 2, 3], str(folder))


def test_a_job_over_http_yields_a_model_that_designs(
    client, settings, engine, submit, ended, tmp_path, monkeypatch
):
    monkeypatch.setattr("service.jobs.supervisor.cpu_count", lambda: 1)
    small = {"dimension_bands": [[2, 3, 1]], "budget_cap": 200}
    recipe = {"iterations": 2, "problems_per_iteration": 2, "validation_problems": 2, "distribution": small}
    url = submit(start_from="shipped-designer", recipe=recipe, name="small")
    with job_workers(settings):
        job = ended(url)
    assert job["status"] == "succeeded", job["error"]
    record = client.get(f"/v1/models/{job['model']}").json()
    assert (record["version"], record["name"], record["default"]) == (1, "small", False)
    assert np.isfinite([record["validation_score"], record["default_score"]]).all()

    x = np.random.default_rng(0).random((30, 2))
    task = {"x": x.tolist(), "y": x.sum(axis=1).tolist(), "bounds": [[0, 1]] * 2, "budget": 99}
    extract(client.get(f"/v1/models/{job['model']}/archive").content, tmp_path / "downloaded")
    local = designer.design(x, x.sum(axis=1), task["bounds"], budget=99, model=tmp_path / "downloaded")
    assert local.model != resolve_model(None).id

    named = client.post("/v1/designs", json=task | {"model": job["model"]}).json()
    assert (named["model"], named["workflow"]) == (job["model"], local.workflow.to_dict())
    assert ModelStore(engine).resolve(job["model"])[1].id == local.model
    assert client.post("/v1/designs", json=task).json()["model"] == "shipped-designer"
    client.post(f"/v1/models/{job['model']}/promote")
    assert client.post("/v1/designs", json=task).json()["model"] == job["model"]
