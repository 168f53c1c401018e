"""Servers that tests in several folders need."""

import os
import shutil
import signal
import socket
import subprocess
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
