"""The answer, in scipy's form."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import OptimizeResult

from designer.configuration import Configuration
from designer.dispatch import Dispatcher
from designer.explanation import Explanation
from modular_ec.compiled import Floats


class Evaluations(NamedTuple):
    """A run's own evaluations, in the order in which they were handed out. It can be passed as `samples`.

    `x` is a read-only (n, d) array, or for named variables a dict of columns.
    `y` is (n,), or (n, objectives) for several. `constraints` is (n, k).
    """

    x: Any
    y: Floats
    constraints: Floats

    def __repr__(self) -> str:
        return f"<{len(self.y)} evaluations: x, y, constraints>"


_Base: Any = OptimizeResult  # Type stubs know only the fields of scipy's own solvers.


class Result(_Base):
    """An `OptimizeResult`: a dict whose entries are also attributes."""

    def __repr__(self) -> str:
        """scipy's layout, with the long and the nested entries on one line each."""
        brief = {name: repr(value) for name, value in self.items() if isinstance(value, Explanation)}
        if isinstance(self["x"], dict):
            brief["x"] = repr(self["x"])
        elif isinstance(self["x"], list):
            brief["x"] = f"<{len(self['x'])} dicts>"
        if isinstance(self.get("maximize"), list):
            brief["maximize"] = repr(self["maximize"])
        return repr(_Base({**self, **brief}))


def progress_of(
    dispatcher: Dispatcher, configuration: Configuration, front_size: int | None, *, is_final: bool = False
) -> Result:
    """The best observation so far, or for several objectives up to `front_size` of the best."""
    history, best = dispatcher.history, dispatcher.standings.best_rows(front_size, is_final=is_final)
    x: Any = configuration.domain.points(history.x[best])
    values: Any = history.y[best]
    if configuration.objectives == 1:
        x, values = (x[0], values.item()) if len(best) else (None, math.nan)
    violation = abs(history.worst_violations(best[:1]).item()) if len(best) else math.nan
    evaluations = dispatcher.issued - dispatcher.first - dispatcher.outstanding
    return Result(x=x, fun=values, maxcv=violation, nfev=evaluations)


@np.errstate(all="ignore")
def result_of(
    dispatcher: Dispatcher,
    configuration: Configuration,
    front_size: int | None,
    reason: str,
    notes: list[str],
) -> Result:
    """`success` means that `x` is feasible and its value finite: a spent budget is the normal end."""
    history, search, domain = dispatcher.history, dispatcher.search, configuration.domain
    result, remarks = progress_of(dispatcher, configuration, front_size, is_final=True), [reason]
    if (
        dispatcher.referee is not None
        and (verdict := dispatcher.referee.verdict())
        and verdict[2] <= result.maxcv
    ):
        result.best_observed = Result(x=result.x, fun=result.fun)
        result.update(x=domain.points(verdict[0][None, :])[0], fun=verdict[1], maxcv=verdict[2])
        remarks.append("The objective is noisy, so fun is the mean of repeated evaluations at x.")
    if math.isnan(result.maxcv):
        remarks.append("No finite value was seen.")
    elif result.maxcv > 0:
        remarks.append("No feasible point was found; x violates the constraints least.")
    if (
        configuration.is_designed
        and search.design is None
        and result.nfev >= dispatcher.budget
        and dispatcher.batches
        and domain.space.dimension
    ):
        remarks.append("All of it went to the sample, so no optimiser was designed.")
    rows = dispatcher.first + np.flatnonzero(history.told[dispatcher.first : dispatcher.issued])
    # A long run's points are most of its memory, so they are shared where no pending trial leaves a gap.
    issued = slice(dispatcher.first, dispatcher.issued)
    x = history.x[issued] if history.told[issued].all() else history.x[rows]
    x.flags.writeable = False
    result.update(
        success=result.maxcv == 0,
        nfev=len(rows),
        message=" ".join([*remarks, *notes]),
        nfail=int(np.isnan(history.worst_violations(rows)).sum()),
        nit=dispatcher.batches,
        seed=configuration.seed,
        maximize=configuration.maximize,
        design=search.design,
        explanation=Explanation.of(search.run, result.nfev) if configuration.is_designed else None,
        history=Evaluations(domain.table(x), history.y[rows], history.constraints[rows]),
    )
    return result
