"""Train one recipe over HTTP twice: unbroken, and with the server killed, then stopped. Compare the models.

python benchmarks/killed_job.py [--database-url URL]
"""

import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from designer.policies.card import WEIGHTS
from service.models.archives import unpack

JOB = {
    "start_from": "shipped-designer",
    "recipe": {
        "iterations": 36,
        "validate_every": 6,
        "problems_per_iteration": 4,
        "validation_problems": 4,
        "distribution": {"dimension_bands": [[2, 5, 1]], "budget_cap": 400},
    },
}


@contextmanager
def server(folder, ending_signal):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        Path(sys.executable).with_name("evodesigner"),
        "serve",
        "--port",
        str(port),
        "--data-dir",
        folder,
    ]
    with (
        Path(folder, "log").open("a") as log,
        subprocess.Popen([*command, *sys.argv[1:]], stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        try:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/healthz")
                    break
                time.sleep(0.5)
            yield client
        finally:
            process.send_signal(ending_signal)
    print(*(line for line in Path(folder, "log").read_text().splitlines() if '"level": "info"' not in line))


def watch(client, url, iteration=None):
    """Until the job has ended, or has done this iteration."""
    while True:
        job = client.get(url).json()
        if job["finished_at"] or (iteration and job["iteration"] >= iteration):
            report(job)
            return job
        time.sleep(0.5)


def report(job):
    print({key: job[key] for key in ("status", "attempts", "iteration", "checkpoint_iteration", "error")})


def outcome(client, url):
    job = watch(client, url)
    rows = client.get(f"{url}/metrics").json()["items"]
    weights = unpack(client.get(f"/v1/models/{job['model']}/archive").content)[WEIGHTS]
    return weights, [row | {"seconds": None} for row in rows]


def main():
    with tempfile.TemporaryDirectory() as folder:
        with server(folder, signal.SIGKILL) as client:
            unbroken = outcome(client, client.post("/v1/training-jobs", json=JOB).headers["location"])
            url = client.post("/v1/training-jobs", json=JOB).headers["location"]
            killed_at = watch(client, url, 8)["iteration"]
        print("killed the server")
        with server(folder, signal.SIGTERM) as client:
            watch(client, url, killed_at + 6)
        print("stopped the server")
        with server(folder, signal.SIGTERM) as client:
            report(client.get(url).json())
            broken = outcome(client, url)
    print("equal weights:", broken[0] == unbroken[0], " equal metrics:", broken[1] == unbroken[1])


if __name__ == "__main__":
    main()
