"""Convergence plots."""

from pathlib import Path
from typing import Any

import numpy as np

from designer.benchmarking.meter import CHECKPOINTS
from designer.benchmarking.peers import PEERS
from designer.benchmarking.scores import HINDSIGHT, Scores
from designer.benchmarking.solvers import OURS
from designer.extras import needing

with needing("bench"):
    from matplotlib import colormaps
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

PANEL_INCHES = (5.2, 4.4)
LEGEND_INCHES = 2.0


def convergence_figure(title: str, scores: Scores) -> Figure:
    """The mean share of targets (where the optima are known) and the mean rank, as the budget is spent."""
    panels = {"Share of targets reached": scores.shares} if scores.shares else {}
    panels["Mean rank"] = scores.ranks
    width, height = PANEL_INCHES
    figure = Figure((width * len(panels) + LEGEND_INCHES, height), layout="constrained")
    for axes, (label, values) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for name in scores.ranks | values:
            axes.plot(
                np.array(CHECKPOINTS) / 1000, values[name].mean(axis=0), label=name, **_style(name, scores)
            )
        axes.set(xlabel="Budget spent", ylabel=label, xlim=(0, 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_inverted(values is scores.ranks)
        axes.grid(color="0.92")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(title, fontweight="bold")
    return figure


def save_plot(title: str, scores: Scores, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    convergence_figure(title, scores).savefig(path, dpi=120)


def _style(name: str, scores: Scores) -> dict[str, Any]:
    """A peer has the same colour in every plot."""
    if name == OURS:
        return {"color": "black", "linewidth": 3.0, "zorder": 3}
    if name == HINDSIGHT:
        return {"color": "0.4", "linestyle": ":"}
    if name in PEERS:
        return {"color": colormaps["tab10"](list(PEERS).index(name))}
    presets = sorted(scores.ranks.keys() - PEERS.keys())
    return {"color": colormaps["tab20b"](presets.index(name) * 3 % 20), "linestyle": "--"}
