"""Studies across restarts, several services on one database, and changes of release."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import update

import designer
from service.settings import Settings
from service.store import schema
from service.store.database import SQLITE_FILE, open_database
from service.studies import replica

STUDY = {"bounds": [[-1, 1]] * 3, "budget": 80, "seed": 1}
on_both_databases = pytest.mark.parametrize("start", ["sqlite", "postgres"], indirect=True)


def created(client, **fields):
    return client.post("/v1/studies", json=STUDY | fields).headers["location"]


def step(client, url, count=4):
    """Gives the points of one round. Its results arrive in reverse."""
    trials = client.post(f"{url}/ask", json={"count": count}).json()["trials"]
    results = [{"id": each["id"], "value": float(np.square(each["x"]).sum())} for each in reversed(trials)]
    assert client.post(f"{url}/tell", json={"results": results}).json()["stored"] == len(trials)
    return [each["x"] for each in trials]


def change(client, table, **values):
    with client.app.state.engine.begin() as connection:
        connection.execute(update(table).values(values))


@on_both_databases
def test_services_that_take_turns_make_the_run_of_one(start):
    alone, other = start(), start()
    url, shared = created(alone), created(alone)
    for round in range(22):
        if round == 20:
            for each in (url, shared):
                alone.patch(each, json={"budget": 88})
        turn = start() if round == 15 else (alone, other)[round % 2]
        assert step(turn, shared) == step(alone, url) != []
        assert other.get(f"{shared}/result").json()["evaluations"] == 4 * (round + 1)
    assert alone.get(shared).json()["notes"] == []


@on_both_databases
def test_services_that_race_hand_out_each_trial_once(start):
    clients = [start(), start()]
    url = created(clients[0], budget=40)

    def work(client):
        ids = []
        while (response := client.post(f"{url}/ask")).status_code == 503 or response.json()["trials"]:
            ids += [trial["id"] for trial in response.json().get("trials", [])]
        return ids

    with ThreadPoolExecutor(4) as pool:
        assert sorted(id for ids in pool.map(work, clients * 2) for id in ids) == list(range(40))


def another_release(client):
    with client.app.state.engine.connect() as connection:
        definition = connection.execute(schema.study_inputs.select()).one().definition
    change(client, schema.study_inputs, definition=definition | {"seed": 2})


def lost_module(client):
    with client.app.state.engine.connect() as connection:
        definition = connection.execute(schema.study_inputs.select()).one().definition
    design = {"version": 1, "workflow": {"version": 1, "modules": ["withdrawn"]}}
    change(client, schema.study_inputs, definition=definition | {"design": design})


@pytest.mark.parametrize(
    ("damage", "note"),
    [
        (another_release, "started afresh"),
        (lambda client: change(client, schema.events, event={"unknown": 1}), "started afresh"),
        (lambda client: change(client, schema.studies, model="gone"), "The model gone no longer loads"),
        (lost_module, "The design no longer loads"),
    ],
)
def test_a_study_that_cannot_be_replayed_goes_on_from_its_trials(start, damage, note):
    first = start()
    url = created(first)
    points = [x for _ in range(10) for x in step(first, url)]
    [pending] = first.post(f"{url}/ask").json()["trials"]
    damage(first)
    second = start()
    points += step(second, url)
    notes = second.get(url).json()["notes"]
    assert note in " ".join(notes)
    third = start()
    assert (
        third.post(f"{url}/tell", json={"results": [{"id": pending["id"], "value": -1}]}).status_code == 200
    )
    for client in (third, second, first) * 3:
        points += step(client, url)
    assert len({tuple(x) for x in points}) == len(points) == 79
    assert third.get(f"{url}/result").json()["x"] == pending["x"]


def test_an_optimiser_that_fails_is_replaced(start, monkeypatch):
    client = start()
    url = created(client)
    step(client, url)

    def failing_once(*_):
        monkeypatch.undo()
        raise np.linalg.LinAlgError

    monkeypatch.setattr(designer.Optimizer, "ask", failing_once)
    assert len(step(client, url)) == 4
    assert client.get(url).json()["notes"] == [replica.RESTARTED]


def test_a_study_that_left_the_memory_goes_on_exactly(start, monkeypatch):
    monkeypatch.setattr(replica, "MOST_CACHED_BYTES", 1)
    client, loads = start(), []
    monkeypatch.setattr(replica.BUILT, "inc", lambda: loads.append(1))
    first, second = created(client), created(client)
    for _ in range(8):
        assert step(client, first) == step(client, second)
    assert len(loads) == 16


def test_a_long_replay_holds_up_only_the_asks_of_its_study(start, monkeypatch):
    client = start()
    slow, quick = created(client, seed=7), created(client)
    [trial] = client.post(f"{slow}/ask").json()["trials"]
    client, replaying, answered = start(), threading.Event(), threading.Event()
    replay = designer.Optimizer.replay

    def held_replay(optimizer, events):
        if optimizer.configuration.seed == 7:
            replaying.set()
            assert answered.wait(120)
        replay(optimizer, events)

    monkeypatch.setattr(designer.Optimizer, "replay", held_replay)
    with ThreadPoolExecutor(45) as pool:  # More than the service has threads.
        waiting = [pool.submit(client.post, f"{slow}/ask") for _ in range(45)]
        assert replaying.wait(120)
        assert len(step(client, quick)) == 4
        assert (
            client.post(f"{slow}/tell", json={"results": [{"id": trial["id"], "value": 1}]}).json()["told"]
            == 1
        )
        assert not any(each.done() for each in waiting)
        answered.set()
    assert client.get(slow).json()["asked"] == 46


@pytest.mark.parametrize("on_postgres", [False, True])
def test_starts_at_once_migrate_to_the_declared_schema(request, tmp_path, on_postgres):
    settings = Settings(tmp_path, request.getfixturevalue("postgres_url") if on_postgres else None)
    with ThreadPoolExecutor(4) as pool:
        engines = list(pool.map(open_database, [settings] * 4))
    with engines[0].connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    for engine in engines:
        engine.dispose()


def test_a_database_of_the_first_revision_is_migrated_and_goes_on(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / SQLITE_FILE)) as connection:
        connection.executescript((Path(__file__).parent / "revision_0001.sql").read_text())
    client = start()
    [design], [study] = (client.get(f"/v1/{kind}").json()["items"] for kind in ("designs", "studies"))
    url = f"/v1/studies/{study['id']}"
    assert (study["design_id"], study["asked"], study["told"], study["failed"]) == (design["id"], 4, 3, 1)
    assert client.post(f"{url}/tell", json={"results": [{"id": 3, "value": -1}]}).json()["best"]["trial"] == 3
    assert len(step(client, url)) == 4
    assert client.get(f"{url}/result").json()["evaluations"] == 8
    assert client.post("/v1/studies", json={"design_id": design["id"]}).json()["best"]["value"] == 0
    assert client.get("/v1/training-jobs").json()["items"] == []


def test_a_database_of_a_later_release_is_left_alone(tmp_path):
    open_database(Settings(tmp_path)).dispose()
    with closing(sqlite3.connect(tmp_path / SQLITE_FILE)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(OSError, match="later release"):
        open_database(Settings(tmp_path))
