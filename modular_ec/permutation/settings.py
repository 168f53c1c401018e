"""Everything that can be chosen about the local search. The strategies have their authors' names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

from modular_ec.bandits import Bandit
from modular_ec.evaluator import checked_count
from modular_ec.permutation.archive import BOUNDS
from modular_ec.permutation.moves import MOVES

SELECTIONS = ("all", "rand", "newest", "oldest")
EXPLORATIONS = ("all", "all-imp", "imp", "ndom", "imp-ndom", "anneal")
REFERENCES = ("sol", "arch")
PERTURBATIONS = ("kick", "kick-all", "restart", "kick-if-stuck")
ANNEAL = "anneal"
_SINGLE_CHOICES = {
    "selection": SELECTIONS,
    "reference": REFERENCES,
    "bound": BOUNDS,
    "perturbation": PERTURBATIONS,
}


@dataclass(frozen=True)
class Settings:
    """docs/permutations.md explains each. None leaves the choice to the problem and its size."""

    moves: Sequence[str] | None = None
    arms: Sequence[str] | None = None
    selection: str = "rand"
    selection_size: int = 1
    reference: str = "arch"
    exploration_size: int = 5
    bound: str = "unbounded"
    bound_size: int = 1000
    core_evaluations: int | None = None
    core_patience: int | None = None
    perturbation: str = "kick-if-stuck"
    perturbation_size: int = 1
    perturbation_strength: int = 3
    control: str = "random"
    control_exploration: float | None = None
    control_rate: float = 0.8
    removal_after: float | None = None
    removed_arm: str | None = None
    exhaustive: bool = True

    def __post_init__(self) -> None:
        for name, choices in (("moves", MOVES), ("arms", EXPLORATIONS)):
            if (values := getattr(self, name)) is not None:
                values = (values,) if isinstance(values, str) else tuple(values)
                if not values or len(set(values)) < len(values) or not set(values) <= set(choices):
                    raise ValueError(f"{name} must be some of {', '.join(choices)}, each once, not {values}")
                object.__setattr__(self, name, values)
        for name, options in _SINGLE_CHOICES.items():
            if getattr(self, name) not in options:
                raise ValueError(f"{name} must be one of {', '.join(options)}, not {getattr(self, name)!r}")
        counts = ["selection_size", "exploration_size", "bound_size", "perturbation_size"]
        counts += [name for name in ("core_evaluations", "core_patience") if getattr(self, name) is not None]
        for name in (*counts, "perturbation_strength"):
            object.__setattr__(self, name, checked_count(getattr(self, name), name))
        self.bandit(1)  # It checks the control.
        share = self.removal_after
        if self.arms is None and (self.control != "random" or share is not None):
            raise ValueError("a control or a removal chooses among explorations: name the arms")
        if share is not None and not (isinstance(share, Real) and 0 <= share <= 1):
            raise ValueError(f"removal_after must be a share of the budget, from 0 to 1, not {share!r}")
        if self.removed_arm is not None and (share is None or self.removed_arm not in (self.arms or ())):
            raise ValueError(f"removed_arm={self.removed_arm!r} needs removal_after, and must be among arms")

    def bandit(self, arms: int) -> Bandit:
        rate = 0.0 if self.control == "ucb" else self.control_rate
        return Bandit(arms, self.control, exploration=self.control_exploration, rate=rate)


STUDY = Settings(
    moves=("insertion", "exchange"),
    arms=("imp", "imp-ndom", "ndom"),
    perturbation="kick",
    control="epsilon-greedy",
    exhaustive=False,
)


def _approaches() -> dict[str, Settings]:
    approaches = {"default": Settings()}
    approaches |= {arm: replace(STUDY, arms=(arm,)) for arm in STUDY.arms or ()}
    controls = {
        "rand": "random",
        "greedy": "epsilon-greedy",
        "ucb": "ucb",
        "matching": "probability-matching",
    }
    for name, control in controls.items():
        three = approaches[f"{name}_3"] = replace(STUDY, control=control)
        approaches[f"{name}_2"] = replace(three, arms=("imp-ndom", "ndom"))
        for percent in (50, 20):
            approaches[f"{name}_ltl_{percent}"] = replace(
                three, removal_after=percent / 100, removed_arm="imp"
            )
    return approaches


APPROACHES = _approaches()


def settings_from(settings: Settings | str) -> Settings:
    if isinstance(settings, Settings):
        return settings
    if settings not in APPROACHES:
        raise ValueError(f"the approach must be one of {', '.join(APPROACHES)}, not {settings!r}")
    return APPROACHES[settings]
