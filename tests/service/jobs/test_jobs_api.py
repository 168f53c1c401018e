"""Submitting and watching jobs. No worker runs here."""

import pytest

from designer import extras
from service.jobs import offers, queue
from service.jobs.messages import Progress

JOBS = "/v1/training-jobs"


def test_a_job_shows_its_whole_recipe_and_fine_tuning_has_its_own_defaults(client, submit):
    fresh = client.get(submit(recipe={"iterations": 7}, name="first")).json()
    tuned = client.get(submit(start_from="shipped-designer")).json()
    assert (fresh["status"], fresh["name"], fresh["recipe"]["iterations"]) == ("queued", "first", 7)
    assert fresh["recipe"]["warm_start_iterations"] > 0 == tuned["recipe"]["warm_start_iterations"]
    assert client.get(JOBS).json()["items"] == [tuned, fresh]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"target": "chess"}, "target"),
        ({"recipe": {"iterationz": 3}}, "iterationz"),
        ({"recipe": {"iterations": 0}}, "iterations"),
        ({"recipe": {"iterations": 10**9}}, "at most 100000"),
        ({"recipe": {"distribution": {"dimension_bands": [[1, 10**6, 1]]}}}, "at most 200"),
        ({"recipe": {"family": "os:getpid"}}, "names code or a path"),
        ({"family": "os:getpid"}, "does not offer"),
        ({"target": "planning", "recipe": {"problems": "/etc"}}, "names code or a path"),
        ({"target": "planning", "problems": ".."}, "does not offer"),
        ({"target": "planning"}, "needs one of the names"),
        ({"target": "morl", "recipe": {"environment": "antigravity:Env-v0"}}, "takes no code"),
        ({"start_from": "designer/policies/default"}, "No model"),
        ({"minutes": 0}, "minutes"),
    ],
)
def test_a_faulty_job_is_refused_with_its_cause(client, body, cause):
    response = client.post(JOBS, json=body)
    assert response.status_code == 422 and cause in response.json()["detail"]
    assert client.get(JOBS).json()["items"] == []


def test_without_the_extra_a_job_is_refused_with_the_install_command(client, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: module != "torch")
    response = client.post(JOBS, json={})
    assert response.status_code == 422 and "pip install '.[train]'" in response.json()["detail"]
    assert not client.get("/v1/training-options").json()["targets"][0]["installed"]


def test_clients_name_what_the_operator_registered_and_see_no_code_or_path(
    client, submit, settings, tmp_path, monkeypatch, request
):
    package = tmp_path / "pumps-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: pumps\nVersion: 1")
    (package / "entry_points.txt").write_text("[evodesigner.families]\npump = pump_models:draw")
    monkeypatch.syspath_prepend(tmp_path)
    offers.families.cache_clear()
    request.addfinalizer(offers.families.cache_clear)
    (settings.data_dir / "planning-problems" / "depots").mkdir(parents=True)
    (settings.data_dir / "planning-problems" / "notes.txt").touch()

    options = client.get("/v1/training-options").json()
    assert "pump" in options["families"] and options["problems"] == ["depots"]
    job = client.get(submit(family="pump"))
    assert job.json()["family"] == "pump" and "pump_models" not in job.text
    assert offers.local_settings("pump", None, settings.data_dir) == {"family": "pump_models:draw"}
    assert "takes none" in client.post(JOBS, json={"problems": "depots"}).json()["detail"]


def test_a_full_queue_refuses_until_a_job_is_cancelled(client, submit, monkeypatch):
    monkeypatch.setattr(queue, "MOST_UNFINISHED", 2)
    first, _ = submit(), submit()
    refusal = client.post(JOBS, json={})
    assert refusal.status_code == 429 and refusal.headers["retry-after"]
    assert client.delete(first).status_code == 409
    assert client.post(f"{first}/cancel").json()["status"] == "cancelled"
    submit()
    assert client.post(f"{first}/resume").status_code == 429
    assert len(client.get(JOBS, params={"status": "queued"}).json()["items"]) == 2
    assert client.delete(first).status_code == 204
    assert client.get(first).status_code == 404


@pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)
def test_metrics_come_in_pages_or_thinned_with_the_validations_and_the_last(client, submit, engine):
    url, jobs = submit(recipe={"validate_every": 70}), queue.JobQueue(engine)
    rows = {number: {"iteration": number, "mean_return": number / 2} for number in range(1, 251)}
    jobs.renew(jobs.claim(["designer"]), Progress(rows, None, None, None))

    first = client.get(f"{url}/metrics", params={"limit": 200}).json()
    second = client.get(f"{url}/metrics", params={"page_token": first["next_page_token"]}).json()
    assert first["items"] + second["items"] == list(rows.values()) and second["next_page_token"] is None
    thinned = client.get(f"{url}/metrics", params={"points": 4}).json()["items"]
    assert [row["iteration"] for row in thinned] == [63, 70, 126, 140, 189, 210, 250]
