"""One meter for each interface. A meter takes a task and a size, and has a process and a folder to itself."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from multiprocessing import get_context
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
from service_process import Client, serving

WARM_UP_SIZE = 50
SHORT_SECONDS, REPEAT_SECONDS = 0.4, 0.1
KILOBYTES_A_MEGABYTE = 1024
# A child's peak memory starts at its parent's, so a command is started from a bare interpreter.
LAUNCHER = """
import json, os, sys, time
began = time.perf_counter()
to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_stderr), 0)
print(json.dumps([time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss]))
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


Call = Callable[[], object]
Task = Callable[..., Any]
Meter = Callable[[Task, int], Cost]


def measure(meter: Meter, task: Task, size: int) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_in_new_folder, meter, task, size).result()


def _in_new_folder(meter: Meter, task: Task, size: int) -> Cost:
    with TemporaryDirectory() as folder, chdir(folder):
        return meter(task, size)


def python(task: Callable[[int], Call], size: int) -> Cost:
    """`task(size)` makes the input and returns the call to time. Imports are left out."""
    return Cost(*_warm_times(task, size, time.process_time), _peak(RUSAGE_SELF))


def http(task: Callable[[Client, int], Call], size: int) -> Cost:
    """The time of client and server together, after the server's start. The memory is the server's."""
    with serving() as server:
        client = Client(server.port)
        times = _warm_times(partial(task, client), size, lambda: time.process_time() + server.cpu_seconds())
    return Cost(*times, _peak(RUSAGE_CHILDREN))


def job(task: Callable[[int], dict[str, Any]], size: int) -> Cost:
    """From the request until the job has succeeded: the server, and the process that it starts for it."""
    with serving(job_workers=1) as server:
        client, times = Client(server.port), psutil.Process(server.process.pid).cpu_times
        began, before = time.perf_counter(), sum(times())
        url = f"/v1/training-jobs/{client.call('POST', '/v1/training-jobs', task(size))['id']}"
        while (state := client.call("GET", url))["finished_at"] is None:
            time.sleep(0.2)
        if state["error"]:
            raise RuntimeError(state["error"])
        wall, cpu = time.perf_counter() - began, sum(times()) - before
    return Cost(wall, cpu, _peak(RUSAGE_CHILDREN))


def command(task: Callable[[int], list[Any]], size: int) -> Cost:
    """`task(size)` writes the input and returns the command. From start to exit, with its children."""
    words = [sys.executable, "-S", "-c", LAUNCHER, *map(str, task(size))]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall, cpu, kilobytes = json.loads(done.stdout)
    return Cost(wall, cpu, kilobytes / KILOBYTES_A_MEGABYTE)


def _warm_times(
    task: Callable[[int], Call], size: int, cpu_clock: Callable[[], float]
) -> tuple[float, float]:
    """A short call may still have loaded kernels, so it is timed again, as the mean of some repeats."""
    task(min(size, WARM_UP_SIZE))()
    call = task(size)
    wall, cpu = _mean_times(call, cpu_clock, 0)
    return _mean_times(call, cpu_clock, REPEAT_SECONDS) if cpu < SHORT_SECONDS else (wall, cpu)


def _mean_times(call: Call, cpu_clock: Callable[[], float], least_seconds: float) -> tuple[float, float]:
    began, before, calls = time.perf_counter(), cpu_clock(), 0
    while not calls or cpu_clock() - before < least_seconds:
        call()
        calls += 1
    return (time.perf_counter() - began) / calls, (cpu_clock() - before) / calls


def _peak(whose: int) -> float:
    return getrusage(whose).ru_maxrss / KILOBYTES_A_MEGABYTE
