"""How long a decision holds, and which branch of a portfolio gets the budget if nothing controls the run."""

from modular_ec.arena import Arena

_SLICES_PER_BUDGET = 32
_EARLY_GROWTH = 0.15
_CHEAP_BUDGET = 2000
_THRIFT = 0.45
_MOST_THRIFT = 8.0


def slice_length(arena: Arena) -> int:
    """Slices start at a few gradients' worth and grow with the run, up to a fixed share of the budget."""
    evaluator = arena.evaluator
    growing = min(_EARLY_GROWTH * evaluator.spent, evaluator.budget / _SLICES_PER_BUDGET)
    return max(int(growing), 3 * arena.dimension + 6, 2 * arena.workers)


def price_of_microsecond(dimension: int, budget: int) -> float:
    """How much a microsecond of CPU time per evaluation matters; 1/4 at d = 10 and 2000·d evaluations.

    Who can afford many evaluations has cheap ones, and minds the optimiser's own time.
    """
    allowance = 4.0 * max(dimension / 10, 1.0) ** 1.3
    return min(budget / dimension / _CHEAP_BUDGET, 1.5) ** 1.25 / allowance


def default_scores(arena: Arena) -> list[float]:
    """One score for each branch; the highest gets the next slice. A controller adds its offsets to them.

    A branch keeps the budget while it improves the best cost. Then untried branches follow in order, and
    after them those that have waited longest. Under a large budget, costly searchers stand back.
    """
    thrift = _THRIFT * price_of_microsecond(arena.dimension, arena.evaluator.budget)
    scores = []
    for order, branch in enumerate(arena.branches):
        ledger, score = branch.ledger, 2.0 - 0.2 * order
        if branch.started:
            is_improving = ledger.record_gain > 0 and ledger.spent_at_record > ledger.spent_at_start
            waited = 1.0 - ledger.last_turn / max(arena.evaluator.spent, 1)
            score = 2.5 * is_improving + ledger.success + 2.0 * waited + 1.0 * (not branch.is_local)
        scores.append(score - min(thrift * branch.microseconds, _MOST_THRIFT))
    return scores
