"""What can be trained. Listing the targets and reading a recipe import no torch."""

from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from designer.extras import needing
from designer.training.settings import Settings
from designer.training.stage import Stage


class Target(NamedTuple):
    """`recipe_class` and `stage_class` are `module:name`. `extra` is what to install for training it."""

    summary: str
    recipe_class: str
    stage_class: str
    extra: str = "train"

    def recipe(self, *layers: object, fine_tuning: bool = False) -> Settings:
        """Later layers of settings replace earlier ones. With `fine_tuning`, the defaults suit that."""
        recipes: type[Settings] = resolve_name(self.recipe_class)
        return recipes.from_dict(recipes.fine_tuning() if fine_tuning else {}, *layers)

    def stage(self, recipe: Settings, folder: Path, start_from: Path | None = None) -> Stage:
        with needing(self.extra):
            return resolve_name(self.stage_class)(recipe, folder, start_from)


TARGETS = {
    "designer": Target(
        "The two agents that design and steer an optimiser",
        "designer.training.recipe:Recipe",
        "designer.training.trainer:Trainer",
    ),
    "moead": Target(
        "The four agents that steer MOEA/D",
        "designer.training.moead:MoeadRecipe",
        "designer.training.moead:MoeadTrainer",
    ),
    "planning": Target(
        "The planner's choice of heuristic",
        "designer.training.planning:PlanningRecipe",
        "designer.training.planning:PlanningTrainer",
    ),
    "morl": Target(
        "A Pareto set of policies for an environment with several rewards",
        "designer.morl.recipe:MorlRecipe",
        "designer.morl.trainer:MorlTrainer",
        "morl",
    ),
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        raise ValueError(f"the target must be one of {', '.join(TARGETS)}, not {name!r}")
    return TARGETS[name]
