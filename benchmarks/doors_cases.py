"""The cases. A size counts samples, evaluations, rooms or steps; d variables, m objectives and n items."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import doors_peers as peers
import doors_tasks as tasks
import startup
from doors_meters import Meter, Task, command, http, job, python

INTERFACES = {python: "python", command: "command", http: "http", job: "http"}


class Peer(NamedTuple):
    """It runs on at most `cap` evaluations."""

    name: str
    task: Task
    cap: int
    meter: Meter = python


class Case(NamedTuple):
    series: str
    size: int
    meter: Meter
    task: Task
    peer: Peer | None

    @property
    def name(self) -> str:
        return self.series + (f" size={self.size}" if self.size > 1 else "")


def series(
    feature: str, meter: Meter, task: Task, sizes: list[int], peer: Peer | None = None, **shape: Any
) -> list[Case]:
    name = " ".join([feature, INTERFACES[meter], *(f"{key}={value}" for key, value in shape.items())])
    return [Case(name, size, meter, partial(task, **shape), peer) for size in sizes]


def peer_of(name: str, task: Task, cap: int, **shape: Any) -> Peer:
    return Peer(name, partial(task, **shape), cap)


def _designs() -> Iterator[Case]:
    for d, sizes in ((2, [50]), (10, [1000, 10_000, 100_000]), (100, [100_000]), (1000, [1000])):
        yield from series("design", python, tasks.design, sizes, d=d)
    for meter, task in ((command, tasks.design_command), (http, tasks.design_request)):
        for d, sizes in ((2, [50]), (10, [10_000, 100_000]), (1000, [1000])):
            yield from series("design", meter, task, sizes, d=d)


def _searches() -> Iterator[Case]:
    for d, sizes, cap in ((2, [100], 100), (10, [10_000, 100_000], 5000), (100, [10_000], 3000)):
        yield from series(
            "minimize", python, tasks.minimize, sizes, peer_of("pycma", peers.pycma, cap, d=d), d=d
        )
    peer = peer_of("pycma", peers.pycma, 1000, d=1000)
    yield from series("minimize", python, tasks.minimize, [10_000], peer, d=1000)
    peer = peer_of("pycma", peers.pycma, 5000, d=10, vectorized=True)
    vectorised = partial(tasks.minimize, vectorized=True)
    yield from series("minimize vectorised", python, vectorised, [100_000, 1_000_000], peer, d=10)
    for d, m, sizes in (
        (2, 2, [100]),
        (10, 3, [10_000, 100_000]),
        (100, 10, [10_000, 100_000]),
        (1000, 2, [10_000]),
    ):
        peer = peer_of("pymoo NSGA-II", peers.nsga2, 2000, d=d, m=m)
        yield from series("pareto", python, tasks.pareto, sizes, peer, d=d, m=m)
    for n, sizes in ((100, [10_000, 100_000]), (1000, [10_000])):
        yield from series(
            "orders", python, tasks.orders, sizes, peer_of("pymoo GA", peers.order_ga, 1000, n=n), n=n
        )


def _studies() -> Iterator[Case]:
    peer = peer_of("Optuna", peers.optuna_study, 200, d=10)
    yield from series("study", python, tasks.study, [1000, 10_000], peer, d=10)
    stored = peer_of("Optuna on SQLite", peers.optuna_study, 50, d=10, is_stored=True)
    yield from series("study", http, tasks.study_requests, [100], stored, d=10, batch=1)
    yield from series("study", http, tasks.study_requests, [2000, 20_000], stored, d=10, batch=100)
    yield from series("study", http, tasks.study_requests, [1000], d=1000, batch=100)
    yield from series("study", http, tasks.study_requests, [5000], d=10, m=10, batch=100)
    yield from series("study", http, tasks.study_requests, [2000], n=100, batch=100)
    yield from series("run function", command, tasks.run_function, [1000, 10_000], stored, d=10)
    yield from series("run function", command, tasks.run_function, [200], d=1000)
    yield from series("run function", command, tasks.run_function, [200], d=100, workers=8)
    yield from series("run program", command, tasks.run_program, [100], d=2)
    yield from series("run 3 objectives", command, tasks.run_front, [2000], d=10)
    yield from series("run orders", command, tasks.run_orders, [1000], n=100)


def _solvers() -> Iterator[Case]:
    shop = {"jobs": 50, "machines": 10}
    peer = peer_of("pymoo NSGA-II", peers.shop_nsga2, 2000, **shop)
    yield from series("flowshop", python, tasks.flowshop, [100_000, 1_000_000], peer, **shop)
    yield from series("flowshop", command, tasks.flowshop_command, [1_000_000], peer, **shop)
    yield from series("flowshop", command, tasks.flowshop_command, [100_000], jobs=500, machines=20)
    yield from series("plan", python, tasks.plan, [100, 1000])
    yield from series("plan", command, tasks.plan_command, [100])
    yield from series("morl", python, tasks.morl, [10_000, 100_000])
    yield from series("morl", command, tasks.morl_command, [10_000])
    yield from series("morl", job, tasks.morl_job, [10_000])


def _starts() -> Iterator[Case]:
    peer = Peer("pycma", partial(tasks.script, text=startup.PYCMA), 1, command)
    yield Case("start-up python", 1, command, partial(tasks.script, text=startup.SMALL), peer)
    yield from series("help", command, tasks.help_command, [1], Peer("Optuna", peers.optuna_help, 1, command))


CASES = [*_designs(), *_searches(), *_studies(), *_solvers(), *_starts()]
