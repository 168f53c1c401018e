"""How long a decision holds, and which branch of a portfolio gets the budget if nothing controls the run."""

from modular_ec.arena import Arena

_SLICES_PER_BUDGET = 32
_EARLY_GROWTH = 0.15


def slice_length(arena: Arena) -> int:
    """Slices start at a few gradients' worth and grow with the run, up to a fixed share of the budget."""
    evaluator = arena.evaluator
    growing = min(_EARLY_GROWTH * evaluator.spent, evaluator.budget / _SLICES_PER_BUDGET)
    return max(int(growing), 3 * arena.dimension + 6, 2 * arena.workers)


def default_scores(arena: Arena) -> list[float]:
    """One score for each branch; the highest gets the next slice. A controller adds its offsets to them.

    A branch keeps the budget while it improves the best cost. Then untried branches follow in order, and
    after them those in mid-attempt that have waited longest.
    """
    scores = []
    for order, branch in enumerate(arena.branches):
        ledger = branch.ledger
        if not branch.started:
            scores.append(2.0 - 0.2 * order)
            continue
        is_improving = ledger.record_gain > 0 and ledger.spent_at_record > ledger.spent_at_start
        waited = 1.0 - ledger.last_turn / max(arena.evaluator.spent, 1)
        scores.append(2.5 * is_improving + ledger.success + 2.0 * waited + 1.0 * (not branch.is_local))
    return scores
