"""`evodesigner flowshop`: the orders of jobs that trade makespan against flowtime."""

import json
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors

_MOST_EVALUATIONS = 10**15


def flowshop(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="The processing times: in Taillard's format, or a table with a row for each job.",
        ),
    ],
    budget: Annotated[
        int, typer.Option(min=1, max=_MOST_EVALUATIONS, metavar="N", help="Schedules to evaluate.")
    ] = 2_000_000,
    seed: Annotated[int | None, typer.Option(min=0, metavar="S", help="It repeats a run.")] = None,
    rows: Annotated[
        str | None, typer.Option(help="'jobs' or 'machines': what a row is, if the file leaves it open.")
    ] = None,
    instance: Annotated[
        int | None, typer.Option(min=1, help="Which of several in the file, from 1.", show_default="1")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="'.' or ',', if the file leaves it open.")] = None,
    approach: Annotated[
        str, typer.Option(help="'default', or a published one such as ndom, rand_2 or greedy_ltl_20.")
    ] = "default",
    gantt: Annotated[
        Path | None, typer.Option(dir_okay=False, metavar="CHART.svg", help="Draw a schedule here.")
    ] = None,
    gantt_member: Annotated[
        int, typer.Option(help="Its place in the front: 0 has the least makespan, -1 the least flowtime.")
    ] = 0,
) -> None:
    """Order the jobs of a flow shop. Prints the front of makespan and flowtime as JSON; jobs count from 0."""
    from designer.files import write_atomically
    from designer.permutation import FlowShop, gantt_svg, solve
    from service.shops import read_shop

    with explained_errors():
        if gantt:
            _check_chart_path(gantt, file)
        shop = read_shop(file, rows=rows, instance=instance, decimal=decimal)
        problem = FlowShop(shop.times)
        jobs, machines = shop.times.shape
        typer.echo("\n".join([*shop.notes, f"Jobs: {jobs}. Machines: {machines}."]), err=True)
        front = solve(problem, budget=budget, seed=seed, settings=approach)
        members = [
            {"order": order, "makespan": _number(makespan), "flowtime": _number(flowtime)}
            for order, (makespan, flowtime) in zip(front.orders.tolist(), front.costs.tolist(), strict=True)
        ]
        facts = {"evaluations": front.evaluations, "exact": front.is_exact, "seed": front.seed}
        names = {"jobs": shop.jobs} if shop.jobs else {}
        typer.echo(json.dumps({"front": members, **facts, **names}))
        if gantt:
            if not -len(members) <= gantt_member < len(members):
                raise ValueError(f"no chart was drawn: the front's members are 0 to {len(members) - 1}.")
            chart = gantt_svg(problem, front.orders[gantt_member], shop.jobs, shop.machines)
            write_atomically(gantt, chart.encode())


def _check_chart_path(chart: Path, file: Path) -> None:
    if chart.suffix.lower() != ".svg":
        raise ValueError(f"the chart is an SVG image: name it {chart.stem}.svg.")
    if not chart.parent.is_dir():
        raise ValueError(f"the chart's folder {chart.parent} does not exist.")
    if chart.exists() and chart.samefile(file):
        raise ValueError(f"--gantt would overwrite the input {file}. Name another file.")


def _number(value: float) -> float:
    return int(value) if value.is_integer() else value
