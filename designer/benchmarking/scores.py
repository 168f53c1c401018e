"""Shares of targets and ranks, at every checkpoint of every run."""

from dataclasses import dataclass

import numpy as np

from designer.benchmarking.meter import PRECISION
from designer.benchmarking.peers import PEERS
from designer.benchmarking.runner import Results
from modular_ec.compiled import Floats

TARGETS = np.geomspace(1e2, PRECISION, 51)
RELATIVE_TIE = 1e-9  # where the optimum is unknown
HINDSIGHT = "best peer per run"


@dataclass(frozen=True, eq=False)
class Scores:
    """Each array is (cases, checkpoints), by solver. Gaps and shares are empty if the optima are unknown."""

    ranks: dict[str, Floats]  # in order of mean final rank
    gaps: dict[str, Floats]  # these two also hold HINDSIGHT, if any peer ran
    shares: dict[str, Floats]


def share_of_targets(gaps: Floats) -> Floats:
    return (gaps[..., None] <= TARGETS).mean(axis=-1)


def ranks(values: Floats, *, relative: float = 0.0, absolute: float = 0.0) -> Floats:
    """Ranks along the first axis, from 1. Each rival that is better adds one, and each that ties a half."""
    own, rival = values[:, None], values[None, :]
    close = np.isclose(own, rival, rtol=relative, atol=absolute)
    ties = close | close.swapaxes(0, 1)
    return 0.5 + np.where(ties, 0.5, rival < own).sum(axis=1)


def score(results: Results) -> Scores:
    if results.optima is None:
        all_ranks, gaps = ranks(results.curves, relative=RELATIVE_TIE), {}
    else:
        all_ranks = ranks(results.curves, absolute=PRECISION)
        gaps = dict(zip(results.solvers, results.curves - results.optima[:, None], strict=True))
    if peer_gaps := [gap for name, gap in gaps.items() if name in PEERS]:
        gaps[HINDSIGHT] = np.min(peer_gaps, axis=0)
    order = np.argsort(all_ranks[..., -1].mean(axis=1), kind="stable")
    return Scores(
        {results.solvers[index]: all_ranks[index] for index in order},
        gaps,
        {name: share_of_targets(gap) for name, gap in gaps.items()},
    )
