"""A suite's scores as Markdown."""

from collections.abc import Sequence

import numpy as np

from designer.benchmarking.meter import CHECKPOINTS
from designer.benchmarking.peers import PEERS
from designer.benchmarking.runner import Results
from designer.benchmarking.scores import Scores
from designer.benchmarking.suites import Suite

HALF = CHECKPOINTS.index(500)


def report(suite: Suite, results: Results, scores: Scores) -> str:
    parts = [f"## {suite.title} ({len(results.groups)} runs)", _summary(suite, results, scores)]
    for key in results.groups[0]:
        labels = [groups[key] for groups in results.groups]
        if len(set(labels)) > 1:
            measure = "Share of targets" if scores.shares else "Mean rank"
            parts += [f"### {measure} at the end, by {key}", _breakdown(key, labels, scores)]
    return "\n\n".join(parts) + "\n"


def _summary(suite: Suite, results: Results, scores: Scores) -> str:
    columns: dict[str, dict[str, str]] = {}
    for title, values, digits in (("targets", scores.shares, 3), ("mean rank", scores.ranks, 2)):
        for moment, checkpoint in (("half", HALF), ("end", -1)):
            columns[f"{title}, {moment}"] = {
                name: f"{value[:, checkpoint].mean():.{digits}f}" for name, value in values.items()
            }
    for thousandths in suite.gap_checkpoints:
        columns[f"median gap, {thousandths / 1000:.0%}"] = {
            name: f"{np.median(gap[:, CHECKPOINTS.index(thousandths)]):.2g}"
            for name, gap in scores.gaps.items()
        }
    columns["CPU s per run"] = {
        name: f"{seconds.mean():.3f}" for name, seconds in zip(results.solvers, results.seconds, strict=True)
    }
    filled = {title: cells for title, cells in columns.items() if cells}
    rows = [
        [name, *(cells.get(name, "") for cells in filled.values())] for name in scores.ranks | scores.shares
    ]
    return _markdown(["solver", *filled], rows)


def _breakdown(key: str, labels: Sequence[str], scores: Scores) -> str:
    """The best in each row is bold. Each of our solvers also gets its lead over the row's best peer."""
    values, sign = (scores.shares, 1) if scores.shares else (scores.ranks, -1)
    peers = [name for name in scores.ranks if name in PEERS]
    ours = [name for name in scores.ranks if name not in PEERS] if peers else []
    rows = []
    for label in sorted(set(labels), key=lambda text: (len(text) if text[-1].isdigit() else 0, text)):
        chosen = np.array(labels) == label
        merit = {name: sign * values[name][chosen, -1].mean() for name in scores.ranks}
        best = max(merit.values())
        cells = [
            f"**{abs(value):.2f}**" if value == best else f"{abs(value):.2f}" for value in merit.values()
        ]
        leads = [f"{merit[name] - max(merit[peer] for peer in peers):+.2f}" for name in ours]
        rows.append([label, str(chosen.sum()), *leads, *cells])
    return _markdown([key, "runs", *(f"lead of {name}" for name in ours), *scores.ranks], rows)


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    first, *others = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    return "\n".join(
        "| " + " | ".join([label.ljust(first), *map(str.rjust, cells, others)]) + " |"
        for label, *cells in [header, rule, *rows]
    )
