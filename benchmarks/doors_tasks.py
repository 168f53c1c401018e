"""What is timed: each feature through each interface, in the form that its meter takes.

Imports stand inside the functions, so that a case's memory holds only what it uses.
"""

import json
import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import doors_inputs as inputs
import numpy as np
from doors_meters import Call
from service_process import COMMAND, Client

DESIGN_BUDGET = 10_000
ENVIRONMENT = "resource-gathering-v0"
SUM_OF_SQUARES = "BEGIN {{ for (i = 1; i < ARGC; i++) sum += (ARGV[i] - 1) ^ 2; print sum }}"


def design(rows: int, d: int) -> Call:
    import designer

    return partial(designer.design, *inputs.samples(rows, d), budget=DESIGN_BUDGET)


def design_command(rows: int, d: int) -> list[Any]:
    x, y, _ = inputs.samples(rows, d)
    header = ",".join([*(f"x{index}" for index in range(d)), "y"])
    np.savetxt("samples.csv", np.column_stack([x, y]), "%.17g", ",", header=header, comments="")
    bounds = f"--bounds=-{inputs.BOUND}:{inputs.BOUND}"
    return [*COMMAND, "design", "samples.csv", bounds, "--budget", DESIGN_BUDGET]


def design_request(client: Client, rows: int, d: int) -> Call:
    """Each body has another name, so that each design is written to the disk."""
    x, y, bounds = inputs.samples(rows, d)
    body = {"x": x.tolist(), "y": y.tolist(), "bounds": bounds, "budget": DESIGN_BUDGET}
    opening = json.dumps(body).removesuffix("}").encode()
    return lambda: client.call("POST", "/v1/designs", opening + b', "name": "%d"}' % time.time_ns())


def minimize(budget: int, d: int, vectorized: bool = False) -> Call:
    import designer

    fun, box = inputs.objective(d), inputs.box(d)
    return partial(designer.minimize, fun, box, budget=budget, seed=1, vectorized=vectorized)


def pareto(budget: int, d: int, m: int) -> Call:
    import designer

    fun, box = inputs.objective(d, m), inputs.box(d)
    return partial(designer.pareto, fun, box, n_objectives=m, budget=budget, seed=1, vectorized=True)


def orders(budget: int, n: int) -> Call:
    import designer

    return partial(designer.minimize, inputs.waiting, designer.Permutation(n), budget=budget, seed=1)


def study(budget: int, d: int) -> Call:
    import designer

    def call() -> None:
        optimizer = designer.Optimizer(inputs.box(d), budget=budget, seed=1)
        while trials := optimizer.ask():
            optimizer.tell(trials[0], inputs.objective(d)(trials[0].x))
        optimizer.result()

    return call


def study_requests(client: Client, budget: int, batch: int, d: int = 0, m: int = 1, n: int = 0) -> Call:
    """On a box of `d` variables, or on orders of `n` items."""
    fun, space = (
        (inputs.objective(d, m), {"bounds": inputs.box(d)}) if d else (inputs.waiting, {"permutation": n})
    )
    body, ask = {**space, "n_objectives": m, "budget": budget, "seed": 1}, {"count": batch}

    def call() -> None:
        url = f"/v1/studies/{client.call('POST', '/v1/studies', body)['id']}"
        trials = client.call("POST", f"{url}/ask", ask)["trials"]
        while trials:
            values = fun(np.array([trial["x"] for trial in trials])).tolist()
            results = [
                {"id": trial["id"], "value": value} for trial, value in zip(trials, values, strict=True)
            ]
            trials = client.call("POST", f"{url}/tell", {"results": results, "ask": ask})["trials"]
        client.call("GET", f"{url}/result")

    return call


def _run_command(budget: int, d: int, *words: Any) -> list[Any]:
    Path("space.json").write_text(json.dumps({f"x{index}": ends for index, ends in enumerate(inputs.box(d))}))
    os.environ["PYTHONPATH"] = str(Path(inputs.__file__).parent)
    space = ["--space", "space.json"] if d else []
    return [*COMMAND, "run", *space, "--budget", budget, "--seed", 1, *words]


def run_function(budget: int, d: int, workers: int = 1) -> list[Any]:
    return _run_command(budget, d, "--objective", "doors_inputs:named_objective", "--workers", workers)


def run_front(budget: int, d: int) -> list[Any]:
    return _run_command(budget, d, "--objective", "doors_inputs:three_named_objectives", "--n-objectives", 3)


def run_orders(budget: int, n: int) -> list[Any]:
    return _run_command(budget, 0, "--objective", "doors_inputs:waiting", "--permutation", n)


def run_program(budget: int, d: int) -> list[Any]:
    return _run_command(budget, d, "--", "awk", SUM_OF_SQUARES, *(f"{{x{index}}}" for index in range(d)))


def flowshop(budget: int, jobs: int, machines: int) -> Call:
    from designer.permutation import FlowShop, solve

    return partial(solve, FlowShop(inputs.shop_times(jobs, machines)), budget=budget, seed=1)


def flowshop_command(budget: int, jobs: int, machines: int) -> list[Any]:
    np.savetxt("shop.txt", inputs.shop_times(jobs, machines), "%d")
    return [*COMMAND, "flowshop", "shop.txt", "--rows", "jobs", "--budget", budget, "--seed", 1]


def plan(rooms: int) -> Call:
    """The translator is a process of its own, so the task is translated beforehand."""
    from designer import planning

    return partial(planning.plan, planning.read_pddl(*inputs.write_lamps(rooms)))


def plan_command(rooms: int) -> list[Any]:
    return [*COMMAND, "plan", *inputs.write_lamps(rooms)]


def morl(steps: int) -> Call:
    from designer.morl import solve

    return partial(solve, ENVIRONMENT, learner="q-learning", steps=steps, seed=1)


def morl_command(steps: int) -> list[Any]:
    return [*COMMAND, "morl", ENVIRONMENT, "--learner", "q-learning", "--steps", steps, "--seed", 1]


def morl_job(steps: int) -> dict[str, Any]:
    recipe = {"environment": ENVIRONMENT, "learner": "q-learning", "steps": steps, "seed": 1}
    return {"target": "morl", "recipe": recipe}


def script(_: int, text: str) -> list[Any]:
    return [sys.executable, "-c", text]


def help_command(_: int) -> list[Any]:
    return [*COMMAND, "--help"]
