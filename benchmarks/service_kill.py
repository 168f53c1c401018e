"""Kill the server at random moments under eight clients, and check that every study is intact. Needs Unix.

Usage: python benchmarks/service_kill.py [--kills N] [--database-url URL]
With PostgreSQL two servers share the database, and each request goes to either.
"""

import argparse
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPException
from typing import Any

from service_process import Client, Server, serving

CLIENTS = 8
STUDY = {"bounds": [[-5, 5]] * 5, "budget": 250, "seed": 0}
MOST_RESULTS_BETWEEN_KILLS = 300


class Crowd:
    """The clients work through one study after another. Each value is unique, so a mix-up would show."""

    def __init__(self, servers: list[Server]) -> None:
        self.servers, self.studies = servers, []
        self.acknowledged: dict[str, list[tuple[int, Any, float | None]]] = defaultdict(list)
        self.counts: Counter[str] = Counter()
        self.is_last_study = threading.Event()
        self._lock = threading.Lock()

    def work(self, number: int) -> None:
        chance, index = random.Random(number), 0
        while (url := self._study(index, chance)) is not None:
            ask = {"count": 1 + number % 3, "client_id": f"client-{number}"}
            answer = self._retried(chance, f"{url}/ask", ask)
            while trials := answer["trials"]:
                values = [_value(trial["x"], chance) for trial in trials]
                results = [
                    {"id": trial["id"], "value": value} for trial, value in zip(trials, values, strict=True)
                ]
                answer = self._retried(chance, f"{url}/tell", {"results": results, "ask": ask})
                with self._lock:
                    self.acknowledged[url] += [
                        (each["id"], each["x"], value) for each, value in zip(trials, values, strict=True)
                    ]
                    self.counts.update(results=len(results), resent=len(results) - answer["stored"])
            index += 1

    def _study(self, index: int, chance: random.Random) -> str | None:
        with self._lock:
            if index == len(self.studies) and not self.is_last_study.is_set():
                self.studies.append(f"/v1/studies/{self._retried(chance, '/v1/studies', STUDY)['id']}")
            return self.studies[index] if index < len(self.studies) else None

    def _retried(self, chance: random.Random, path: str, body: dict[str, Any]) -> Any:
        while True:
            server = chance.choice(self.servers)
            try:
                return Client(server.port).call("POST", path, body)
            except (ConnectionError, HTTPException):
                if self.is_last_study.wait(0.1):
                    return Client(server.port).call("POST", path, body)


def _value(x: list[float], chance: random.Random) -> float | None:
    return None if chance.random() < 0.05 else sum(each**2 for each in x) + 1e-3 * chance.random()


def check(client: Client, url: str, acknowledged: list[tuple[int, Any, float | None]]) -> None:
    export, result = client.call("GET", f"{url}/export"), client.call("GET", f"{url}/result")
    study, values = export["study"], [value for _, _, value in acknowledged]
    stored = [(trial["id"], trial["x"], trial["value"]) for trial in export["trials"]]
    assert stored == sorted(acknowledged, key=lambda trial: trial[0]), "a result was lost, changed or doubled"
    assert len(stored) == study["asked"] == study["told"] == result["evaluations"] == STUDY["budget"]
    assert study["failed"] == values.count(None)
    assert study["best"]["value"] == result["value"] == min(each for each in values if each is not None)
    assert study["notes"] == [], "a replay was not exact"


def main(kills: int, database_url: str | None) -> None:
    chance = random.Random(0)
    with ExitStack() as running:
        servers = [running.enter_context(serving(database_url)) for _ in range(2 if database_url else 1)]
        crowd, pool = Crowd(servers), running.enter_context(ThreadPoolExecutor(CLIENTS))
        clients = [pool.submit(crowd.work, number) for number in range(CLIENTS)]
        try:
            for _ in range(kills):
                goal = crowd.counts["results"] + chance.randrange(1, MOST_RESULTS_BETWEEN_KILLS)
                while crowd.counts["results"] < goal and not any(each.done() for each in clients):
                    time.sleep(chance.uniform(0, 0.02))
                server = chance.choice(servers)
                server.process.kill()
                server.process.wait()
                server.start()
        finally:
            crowd.is_last_study.set()
        for each in clients:
            each.result()
        for url in crowd.studies:
            check(Client(servers[0].port), url, crowd.acknowledged[url])
    print(
        f"{kills} kills, {len(crowd.studies)} studies, {crowd.counts['results']} acknowledged results. "
        f"{crowd.counts['resent']} were stored before a kill and sent again. "
        "None was lost, doubled or over budget."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--database-url")
    main(**vars(parser.parse_args()))
