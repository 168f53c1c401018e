"""`evodesigner bench`: this optimiser beside its peers."""

from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors


def bench(
    suites: Annotated[
        list[str] | None,
        typer.Argument(help="Suites to run; --list names them.", show_default="bbob-200 bbob-2000"),
    ] = None,
    solvers: Annotated[
        list[str] | None,
        typer.Option(
            "--solver",
            "-s",
            help="evodesigner, preset-NAME, a peer's name, or peers for all of a suite's. Repeatable.",
            show_default="evodesigner and peers",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="A trained model's folder, in place of the shipped one."
        ),
    ] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Holds the data of the protein and hpob suites."),
    ] = None,
    results_dir: Annotated[
        Path, typer.Option(file_okay=False, help="Where finished runs are kept and reused.")
    ] = Path("benchmarks/results"),
    plot_dir: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write a convergence plot per suite here.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
    list_suites: Annotated[bool, typer.Option("--list", help="Name the suites, and stop.")] = False,
) -> None:
    """Run evodesigner beside other optimisers, and print the scores as Markdown."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with explained_errors(extra="bench"):
        from designer.benchmarking import plots, runner, scores, tables
        from designer.benchmarking.solvers import OURS, find_solver
        from designer.benchmarking.suites import SUITES, find_suite

    if list_suites:
        for name, suite in SUITES.items():
            typer.echo(f"{name:16}{suite.title}")
        return

    plans = []
    try:
        for name in suites or ["bbob-200", "bbob-2000"]:
            suite, cases = find_suite(name, data_dir)
            entrants = dict.fromkeys(
                entrant
                for choice in solvers or [OURS, "peers"]
                for entrant in (suite.peers if choice == "peers" else [choice])
            )
            plans.append((name, suite, cases, [find_solver(entrant, model) for entrant in entrants]))
    except (ValueError, FileNotFoundError) as error:
        raise typer.BadParameter(str(error)) from error

    for name, suite, cases, chosen in plans:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(name, total=None)
            results = runner.run_suite(
                cases,
                chosen,
                results_dir / name,
                noise=suite.noise,
                workers=workers,
                on_progress=lambda done, total: bar.update(task, completed=done, total=total),  # noqa: B023
            )
        suite_scores = scores.score(results)
        typer.echo(tables.report(suite, results, suite_scores))
        if plot_dir:
            plots.save_plot(suite.title, suite_scores, plot_dir / f"{name}.png")
