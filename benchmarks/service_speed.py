"""Time designs, asks and tells over HTTP on loopback, beside Optuna. Prints a Markdown table. Needs Linux.

Usage: python benchmarks/service_speed.py [--database-url URL] [--without-job]
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import optuna
from doors_inputs import samples
from service_process import Client, Server, serving

DIMENSION, BUDGET, FAST_FORWARD_BATCH = 10, 25_000, 100
ROUNDS, CALLS_A_ROUND = 5, 40
JOB = {"start_from": "shipped-designer", "recipe": {"problems_per_iteration": 8, "validation_problems": 4}}


def rastrigin(x: Any) -> float:
    shifted = np.array(x) - 1
    return float((shifted**2 - 10 * np.cos(2 * np.pi * shifted) + 10).sum())


def compare(
    server: Server, calls: Mapping[str, Callable[[], object]], calls_a_round: int = CALLS_A_ROUND
) -> None:
    """The calls take turns, so that a change in the machine's load meets them all."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    cpu = dict.fromkeys(calls, 0.0)
    for _ in range(ROUNDS):
        for name, call in calls.items():
            cpu[name] -= server.cpu_seconds() + time.process_time()
            for _ in range(calls_a_round):
                start = time.perf_counter()
                call()
                seconds[name].append(time.perf_counter() - start)
            cpu[name] += server.cpu_seconds() + time.process_time()
    for name, each in seconds.items():
        print(
            f"| {name} | {1000 * statistics.median(each):.1f} | {1000 * cpu[name] / len(each):.1f} |",
            flush=True,
        )


def design_call(client: Client) -> Callable[[], object]:
    """Each body differs, so that each design is written to the disk."""
    x, y, bounds = samples(1000, DIMENSION)
    opening = json.dumps({"x": x.tolist(), "y": y.tolist(), "bounds": bounds}).removesuffix("}").encode()
    return lambda: client.call(
        "POST", "/v1/designs", opening + b', "budget": 10000, "name": "%d"}' % time.time_ns()
    )


class HttpStudy:
    def __init__(self, client: Client, trials: int) -> None:
        """It starts half of the measured calls before trial number `trials`."""
        body = {"bounds": [[-5, 5]] * DIMENSION, "budget": BUDGET, "seed": 0}
        self._client, self._url = client, f"/v1/studies/{client.call('POST', '/v1/studies', body)['id']}"
        self._held: list[dict[str, Any]] = []
        for _ in range(FAST_FORWARD_BATCH):
            self.ask_and_tell()
        for _ in range((trials - ROUNDS * CALLS_A_ROUND // 2) // FAST_FORWARD_BATCH - 1):
            self.ask_and_tell(FAST_FORWARD_BATCH)

    def ask_and_tell(self, count: int = 1) -> None:
        self._held = self._client.call("POST", f"{self._url}/ask", {"count": count})["trials"]
        self._tell()

    def tell_that_asks(self) -> None:
        self._held = self._tell(ask={})

    def _tell(self, **further: Any) -> list[dict[str, Any]]:
        results = [{"id": trial["id"], "value": rastrigin(trial["x"])} for trial in self._held]
        return self._client.call("POST", f"{self._url}/tell", {"results": results, **further})["trials"]


def optuna_call(server: Server) -> Callable[[], object]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = f"sqlite:///{server.log.parent / 'optuna.db'}"
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.CmaEsSampler(seed=0))

    def call() -> None:
        trial = study.ask()
        study.tell(trial, rastrigin([trial.suggest_float(f"x{n}", -5, 5) for n in range(DIMENSION)]))

    for _ in range(FAST_FORWARD_BATCH):
        call()
    return call


def main(database_url: str | None, without_job: bool) -> None:
    print("| Call | Median ms | CPU ms, client and server |\n|---|---|---|")
    with serving(database_url, job_workers=1) as server:
        peer, client = optuna_call(server), Client(server.port)
        long, short, combined = (HttpStudy(client, trials) for trials in (20_000, 200, 200))
        trial_calls = {
            "Ask and tell around trial 200": short.ask_and_tell,
            "Ask and tell around trial 20,000": long.ask_and_tell,
            "A tell that also asks, around trial 200": combined.tell_that_asks,
            "Optuna's CMA-ES sampler on SQLite, in process, around trial 200": peer,
        }
        compare(server, trial_calls)
        compare(server, {"Design from 1,000 × 10 samples": design_call(client)}, 10)
        if not without_job:
            url = f"/v1/training-jobs/{client.call('POST', '/v1/training-jobs', JOB)['id']}"
            while not (job := client.call("GET", url))["iteration"] and job["finished_at"] is None:
                time.sleep(0.5)
            compare(server, {"The same while a job trains": design_call(client)}, 10)
            assert client.call("POST", f"{url}/cancel")["error"] is None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url")
    parser.add_argument("--without-job", action="store_true", help="Leave out the part that needs torch.")
    main(**vars(parser.parse_args()))
