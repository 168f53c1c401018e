"""The searches that need no design: MOEA/D for several objectives, and local search for orders."""

from collections.abc import Callable
from functools import partial

import numpy as np

from designer.policies.model import Model, ModelChoice
from designer.search import Search
from modular_ec.compiled import Floats
from modular_ec.evaluator import Account
from modular_ec.run import Batch
from modular_ec.searcher import Proposal, Searcher
from modular_ec.space import Orders, Space

_PATIENCE_WITH_ORDERS = 200
"""A local search proposes single orders and often walks through known ones, which is no stagnation."""


class SpecialistSearch(Search):
    """The searcher is made at the first ask, when the number of workers is known."""

    def __init__(
        self,
        account: Account,
        seed: int,
        *,
        objectives: int,
        model: ModelChoice,
        x0: Floats | None,
        workers: int,
    ) -> None:
        super().__init__(account, np.random.SeedSequence(seed).spawn(1)[0], workers)
        self._new_searcher = partial(_maker(account.space, model), account.space.dimension, objectives)
        self._seed, self._x0 = seed, x0
        if isinstance(account.space, Orders):
            self.patience = _PATIENCE_WITH_ORDERS
        self._searcher: Searcher | None = None
        self._early_results: list[tuple[Floats, Floats, Floats | None]] = []
        self._proposals: dict[int, Proposal] = {}

    def ask(self, wanted: int) -> Batch | None:
        account = self.account
        if account.handed_out >= account.budget:
            return None
        if (x0 := self._x0) is not None:
            self._x0, batch = None, self.loose_batch(account.space.encode(x0[None, :]))
            batch.x[0] = x0  # The way through the unit box may change its last digit.
            return batch
        proposal = (self._searcher or self._begin()).ask(wanted, account.spent / account.budget)
        batch = self.loose_batch(proposal.points)
        self._proposals[id(batch)] = proposal
        return batch

    def tell(
        self,
        batch: Batch,
        values: Floats,
        constraints: Floats | None,
        violations: Floats | None,
        repeats: int,
    ) -> None:
        self.account.spent += len(values) - repeats
        proposal = self._proposals.pop(id(batch), None)
        if proposal is None or self._searcher is None:
            self.admit(batch.x, values, violations)
        else:
            self._searcher.tell(proposal, *_as_searchers_read(values, violations))

    def admit(self, x: Floats, values: Floats, violations: Floats | None) -> None:
        results = self.account.space.encode(x), *_as_searchers_read(values, violations)
        if self._searcher is None:
            self._early_results.append(results)
        else:
            self._searcher.admit(*results)

    def _begin(self) -> Searcher:
        self._searcher = self._new_searcher(self.account.budget, self._seed, workers=self.workers)
        self.has_begun = True
        while self._early_results:
            self._searcher.admit(*self._early_results.pop(0))
        return self._searcher


def _maker(space: Space, model: ModelChoice) -> Callable[..., Searcher]:
    """Each is imported only here, so that `minimize` starts without them."""
    if isinstance(space, Orders):
        from modular_ec.permutation.search import LocalSearch

        if model is not None:
            raise ValueError("a Permutation is searched without a model")
        return LocalSearch
    from designer.multiobjective.search import MoeadSearch
    from designer.multiobjective.team import TARGET, Team

    if isinstance(model, Model):
        raise ValueError(f"this model is for one objective; several need one of the target {TARGET!r}")
    policy = None if model is None else Team(model).policy  # One that does not fit is refused now.
    return partial(MoeadSearch, grid=space.grid, policy=policy)


def _as_searchers_read(values: Floats, violations: Floats | None) -> tuple[Floats, Floats | None]:
    """A row of costs for each point. One without finite constraint values is a failure."""
    costs = values.reshape(len(values), -1)
    if violations is None:
        return costs, None
    is_known = np.isfinite(violations)
    return np.where(is_known[:, None], costs, np.nan), np.where(is_known, violations, np.inf)
