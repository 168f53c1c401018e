"""What a run did: which branch spent what, and how the parameters moved."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from modular_ec import Run
from modular_ec.run import Decision


class BranchAccount(NamedTuple):
    modules: list[str]
    evaluations: int
    restarts: int
    found_best: bool


@dataclass(frozen=True, repr=False)
class Explanation:
    """`opening` counts the evaluations that belong to no branch. `decisions` has an entry for each slice."""

    opening: int
    branches: list[BranchAccount]
    decisions: list[Decision]

    @classmethod
    def of(cls, run: Run | None, evaluations: int) -> Self:
        if run is None:
            return cls(evaluations, [], [])
        branches = [
            BranchAccount(
                [module.name for module in branch.modules],
                branch.ledger.spent,
                branch.ledger.restarts,
                run.arena.leader is branch,
            )
            for branch in run.branches
        ]
        return cls(
            evaluations - sum(branch.evaluations for branch in branches), branches, list(run.decisions)
        )

    def parameters(self, branch: int) -> dict[str, list[tuple[int, Any]]]:
        """For each `module.parameter` of a branch, (evaluations spent, value) whenever the branch ran."""
        series = defaultdict(list)
        for decision in self.decisions:
            for module, settings in decision.settings.get(branch, {}).items():
                for name, value in settings.items():
                    series[f"{module}.{name}"].append((decision.spent, value))
        return dict(series)

    def __str__(self) -> str:
        lines = [f"{self.opening:8} evaluations  outside the branches (sample, descents, spare workers)"]
        for index, branch in enumerate(self.branches):
            remarks = f"{branch.restarts} restarts" + ", found the best point" * branch.found_best
            lines.append(f"{branch.evaluations:8} evaluations  {' → '.join(branch.modules)} ({remarks})")
            for name, series in self.parameters(index).items():
                if len({value for _, value in series}) > 1:
                    lines.append(f"{'':24}{name}: {_course([value for _, value in series])}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<{len(self.branches)} branches, {len(self.decisions)} decisions; print it to read>"


def _course(values: list[Any]) -> str:
    if all(isinstance(value, float) for value in values):
        return f"{values[0]:.3g} → {values[-1]:.3g} (between {min(values):.3g} and {max(values):.3g})"
    return ", ".join(f"{value or 'random'} ×{values.count(value)}" for value in dict.fromkeys(values))
