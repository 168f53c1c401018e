"""Servers that tests in several folders need."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest


def _missing(what):
    """`.ci/run` installs every program that the tests use, so there a missing one is a failure."""
    if os.environ.get("EVODESIGNER_TESTS_REQUIRE_PROGRAMS"):
        pytest.fail(f"{what} is not installed", pytrace=False)
    pytest.skip(f"{what} is not installed")


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser."""
    return shutil.which("chromium") or _missing("Chromium")


@pytest.fixture(scope="session")
def curl_and_jq():
    for program in ("curl", "jq"):
        if not shutil.which(program):
            _missing(program)


@pytest.fixture(scope="session")
def _postgres_server():
    """The URL of a throwaway cluster on loopback, without a database name."""
    import psycopg

    # Debian keeps the server's programs off the PATH.
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    programs = Path(initdb or _missing("PostgreSQL")).resolve().parent
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="evodesigner-postgres-")))
        password = uuid.uuid4().hex
        (folder / "password").write_text(password)
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(folder, user)
        as_owner = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        accounts = ["--username=tests", "--pwfile=password", "--auth=scram-sha-256"]
        create = [programs / "initdb", "data", "--no-sync", "--encoding=UTF8", "--locale=C", *accounts]
        subprocess.run(create, check=True, **as_owner)
        start = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        log = cleanup.enter_context((folder / "log").open("wb"))
        server = cleanup.enter_context(subprocess.Popen(start, stderr=log, **as_owner))
        cleanup.callback(server.send_signal, signal.SIGINT)  # Its "fast shutdown".
        url = f"postgresql://tests:{password}@127.0.0.1:{port}"
        while True:
            assert server.poll() is None, (folder / "log").read_text()
            try:
                psycopg.connect(f"{url}/postgres").close()
                break
            except psycopg.OperationalError:
                time.sleep(0.1)
        yield url


@pytest.fixture
def postgres_url(_postgres_server):
    """The URL of a fresh database, as a user would write it: postgresql://user:password@host:port/name."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{_postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{_postgres_server}/{name}"


_RAY_HEAD = """
import sys, ray
small = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80_000_000}
cluster = ray.init("local", include_dashboard=False, _temp_dir=sys.argv[1], **small)
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def ray_address(monkeypatch):
    """A Ray cluster of one node that keeps to loopback. docs/deployment.md explains each setting."""
    monkeypatch.setenv("RAY_AUTH_TOKEN", uuid.uuid4().hex)
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # A short path, since Ray puts sockets there.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # Without it, Ray probes for cloud metadata.
        quiet = {"HOME": home, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [sys.executable, "-c", _RAY_HEAD, home], env=os.environ | quiet, **pipes
        ) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address
