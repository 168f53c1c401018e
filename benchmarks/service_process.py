"""What the service's benchmarks share: a server on loopback, and a plain client. Measuring it needs Linux."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

COMMAND = [sys.executable, "-c", "from service.cli import main; main()"]
USER_TIME_FIELD = 13
SECONDS_TO_WAIT = 600  # The first start and the first asks after an install compile kernels.


class Client:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=SECONDS_TO_WAIT)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """`body` is JSON data, or bytes that hold it. Any answer but a success raises RuntimeError."""
        try:
            self._connection.request(
                method, path, body if isinstance(body, bytes | None) else json.dumps(body).encode()
            )
            response = self._connection.getresponse()
            content = response.read()
        except BaseException:
            self._connection.close()
            raise
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {content.decode()}")
        return json.loads(content)


class Server:
    """It keeps its port and its folder when it is started again."""

    def __init__(self, folder: Path, database_url: str | None, job_workers: int) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.log = folder / "log"
        options = {
            "port": self.port,
            "data-dir": folder,
            "database-url": database_url or "",
            "job-workers": job_workers,
        }
        self._command = [*COMMAND, "serve", *(f"--{name}={value}" for name, value in options.items())]

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stderr=log)
        while self.process.poll() is None:
            try:
                Client(self.port).call("GET", "/healthz")
                return
            except ConnectionError:
                time.sleep(0.1)
        raise RuntimeError(self.log.read_text())

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().split()[USER_TIME_FIELD:][:2]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return (
            int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) / 1024
        )


@contextmanager
def serving(database_url: str | None = None, job_workers: int = 0) -> Iterator[Server]:
    with TemporaryDirectory() as folder:
        server = Server(Path(folder), database_url, job_workers)
        try:
            server.start()
            yield server
        finally:
            server.process.terminate()
            server.process.wait()
