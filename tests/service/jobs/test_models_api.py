"""Versions, promotion and deletion, with copies of the shipped weights standing in for trained ones."""

import pytest

from designer.policies.model import resolve_model
from service.jobs.messages import Progress
from service.jobs.queue import JobQueue
from service.models.store import ModelStore
from service.store.records import NotFoundError

pytestmark = pytest.mark.parametrize("settings", ["sqlite", "postgres"], indirect=True)

SHIPPED = "shipped-designer"


@pytest.fixture
def trained(engine):
    def finish_a_job(target="designer"):
        queue = JobQueue(engine)
        queue.submit(target=target, recipe={})
        job = queue.claim([target])
        queue.renew(job, Progress({}, 0.75, 0.5, None))
        queue.finish(job, ModelStore(engine).archive(SHIPPED))
        return queue.get(job.id).model

    return finish_a_job


def test_a_model_is_the_default_only_while_it_is_the_last_one_promoted(client, engine, trained):
    first, second, store = trained(), trained(), ModelStore(engine)
    assert store.resolve(None) == (SHIPPED, resolve_model(None))
    for action, model, default in [
        ("promote", second, second),
        ("promote", first, first),
        ("demote", first, second),
        ("demote", second, SHIPPED),
        ("promote", first, first),
        ("promote", SHIPPED, SHIPPED),
    ]:
        assert client.post(f"/v1/models/{model}/{action}").status_code == 200
        assert store.resolve(None)[0] == default
        page = client.get("/v1/models", params={"target": "designer"}).json()
        assert [each["id"] for each in page["items"] + page["shipped"] if each["default"]] == [default]


def test_versions_count_for_each_target_and_are_never_given_twice(client, engine, trained):
    first, other, second = trained(), trained("planning"), trained()
    ModelStore(engine).resolve(second)
    assert client.delete(f"/v1/models/{second}").status_code == 204
    third = trained()
    listed = [(each["id"], each["version"]) for each in client.get("/v1/models").json()["items"]]
    assert listed == [(third, 3), (other, 1), (first, 1)]
    assert client.get(f"/v1/models/{second}/archive").status_code == 404
    with pytest.raises(NotFoundError):
        ModelStore(engine).resolve(second)


def test_a_model_in_use_is_not_deleted(client, submit, trained):
    model = trained()
    url = f"/v1/models/{model}"
    client.post(f"{url}/promote")
    assert "promoted" in client.delete(url).json()["detail"]
    study = client.post("/v1/studies", json={"bounds": [[0, 1]] * 2, "budget": 50}).json()["id"]
    client.post(f"{url}/demote")
    assert study in client.delete(url).json()["detail"]
    client.delete(f"/v1/studies/{study}")
    job = submit(start_from=model)
    assert client.delete(url).status_code == 409
    client.post(f"{job}/cancel")
    assert client.delete(url).status_code == 204
    assert client.delete(f"/v1/models/{SHIPPED}").status_code == 409


def test_a_job_cannot_start_from_a_model_of_another_target(client, trained):
    refusal = client.post("/v1/training-jobs", json={"start_from": trained("planning")})
    assert refusal.status_code == 422 and "target planning" in refusal.json()["detail"]
