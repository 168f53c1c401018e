"""Finished runs on disk: one file per suite and solver, one tab-separated line per run.

The first line is the format's name and version, then the solver's fingerprint. Each later line is a case's
name, budget, probe value and CPU seconds, then its curve, where an empty field repeats the value before it.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from modular_ec.compiled import Floats

FORMAT = "evodesigner-bench 1"


@dataclass(frozen=True, eq=False)
class Run:
    case: str
    budget: int
    probe: float  # the objective at a fixed point, which tells whether the problem has changed since
    seconds: float
    curve: Floats


class RunFile:
    """The runs of one solver on one suite. Runs stored under another fingerprint are discarded."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        self._header = f"{FORMAT}\t{fingerprint}\n"

    def load(self) -> dict[str, Run]:
        """The latest run of each case."""
        return {run.case: run for run in map(_parse, self._complete_text().splitlines()[1:])}

    def append(self, run: Run) -> None:
        text = self._complete_text()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.truncate(len(text.encode()))
            file.write(("" if text else self._header) + _line(run))

    def _complete_text(self) -> str:
        """The file without a last line that a crash cut short; empty if it holds nothing for this solver."""
        text = self._path.read_text(encoding="utf-8") if self._path.exists() else ""
        text = text[: text.rfind("\n") + 1]
        if text and not text.startswith(f"{FORMAT}\t"):
            raise ValueError(f"{self._path} is not in the format {FORMAT!r}")
        return text if text.startswith(self._header) else ""


def _line(run: Run) -> str:
    curve = ["" if now == before else repr(now) for before, now in pairwise([None, *run.curve.tolist()])]
    return "\t".join([run.case, str(run.budget), f"{run.probe:.10g}", f"{run.seconds:.3g}", *curve]) + "\n"


def _parse(line: str) -> Run:
    case, budget, probe, seconds, *fields = line.split("\t")
    curve = np.minimum.accumulate([float(field or "inf") for field in fields])  # a curve never rises
    return Run(case, int(budget), float(probe), float(seconds), curve)
