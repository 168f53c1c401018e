"""What a run shows: a progress bar on stderr, and its result as plain data."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from scipy.optimize import OptimizeResult

from designer.optimizer import Optimizer, Trial
from service.running.attempt import Attempt, Status
from service.running.points import plain


@contextmanager
def progress_bar(optimizer: Optimizer) -> Iterator[Callable[[Trial, Attempt], None]]:
    """Yields the function to call after each result. The first failure of each kind is explained."""
    console, explained = Console(stderr=True), {Status.OK}
    bar = Progress(
        BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}", console=console
    )
    start = optimizer.progress()
    if start.nfev:
        console.out(f"Resuming after {start.nfev} evaluations.", highlight=False)
    task = bar.add_task(_caption(start), total=optimizer.budget, completed=start.nfev)

    def watch(trial: Trial, attempt: Attempt) -> None:
        if attempt.status not in explained:
            explained.add(attempt.status)
            console.out(f"Trial {trial.id} failed: {attempt.complaint}", highlight=False)
        bar.update(task, advance=1, description=_caption(optimizer.progress()))

    with bar:
        yield watch


def _caption(best: OptimizeResult) -> str:
    if math.isnan(best.maxcv):
        return "no value yet"
    if best.maxcv:
        return f"least violation {best.maxcv:.3g}"
    if isinstance(best.fun, float):
        return f"best {best.fun:.7g}"
    return f"front of {len(best.fun)} points"


def summary(result: OptimizeResult, history: Path) -> dict[str, Any]:
    """JSON has no NaN, so a missing value is null."""
    return {
        **_point_and_value(result),
        "maxcv": None if math.isnan(result.maxcv) else result.maxcv,
        "success": bool(result.success),
        **{name: result[name] for name in ("message", "nfev", "nfail", "seed")},
        **({"best_observed": _point_and_value(result.best_observed)} if "best_observed" in result else {}),
        "workflow": None if result.design is None else result.design.workflow.to_dict(),
        "history": str(history),
    }


def _point_and_value(best: OptimizeResult) -> dict[str, Any]:
    return {"x": plain(best.x), "fun": None if best.x is None else plain(best.fun)}
