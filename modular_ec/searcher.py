"""Ask and tell for the searchers that are no workflow: those for several objectives, and for orders."""

from typing import Any, NamedTuple, Protocol

from modular_ec.compiled import Floats


class Proposal(NamedTuple):
    """`points` is (k, width): in the unit box, or each row an order of 0 … width − 1.

    `ticket` is whatever the searcher needs to make sense of their results.
    """

    points: Floats
    ticket: Any


class Searcher(Protocol):
    """Its seed and the order of calls decide everything. The caller owns the budget and the answer.

    `costs` is (k, objectives), all minimised; a row with a NaN or an infinite entry is a failure.
    `violations` is (k,), 0 where a point is feasible, or None without constraints.
    """

    def ask(self, wanted: int, progress: float) -> Proposal:
        """At least one point, also while earlier proposals have no result.

        `wanted` points would fill the idle workers. `progress` is the share of the budget that is spent,
        which falls when the budget is raised.
        """

    def tell(self, proposal: Proposal, costs: Floats, violations: Floats | None) -> None:
        """Proposals come back in any order, or never; with only their first rows if the budget cut them."""

    def admit(self, points: Floats, costs: Floats, violations: Floats | None) -> None:
        """Take results that belong to no proposal: the user's samples, or ones that came too late."""
