"""What a dispatcher needs of a search, which works in batches and keeps within a budget."""

from abc import ABC, abstractmethod

import numpy as np

from designer.designs import Design
from modular_ec import Run
from modular_ec.compiled import Floats
from modular_ec.evaluator import Account
from modular_ec.run import Batch


class Search(ABC):
    """`workers` may be raised until it `has_begun`. Only a designed search has a `design` and a `run`."""

    patience = 10
    """After this many batches in a row without a new point, a random one moves the search on."""

    def __init__(self, account: Account, seed: np.random.SeedSequence, workers: int) -> None:
        self.account, self.workers = account, workers
        self.generator = np.random.default_rng(seed)
        self.has_begun = False
        self.design: Design | None = None
        self.run: Run | None = None

    @abstractmethod
    def ask(self, wanted: int) -> Batch | None:
        """The next batch, of any size; if the searchers are waiting, up to about `wanted` surplus points.

        None once the budget is handed out.
        """

    @abstractmethod
    def tell(
        self,
        batch: Batch,
        values: Floats,
        constraints: Floats | None,
        violations: Floats | None,
        repeats: int,
    ) -> None:
        """`values` are minimised. `repeats` of them were known already, and cost nothing."""

    @abstractmethod
    def admit(self, x: Floats, values: Floats, violations: Floats | None) -> None:
        """Take results that belong to no batch: the user's samples, or ones that came too late."""

    def note_stagnation(self) -> None:  # noqa: B027
        """Called when `patience` has run out."""

    def loose_batch(self, points: Floats) -> Batch:
        """As many of these points as the budget pays for."""
        points = points[: self.account.reserve(len(points))]
        return Batch(self.account.space.decode(points), points, None)
