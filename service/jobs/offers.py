"""What the operator installed for training. Clients pick from it by name, and never send code or a path."""

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from designer.training.settings import Settings as Recipe
from designer.training.targets import Target

FAMILY_GROUP = "evodesigner.families"
PROBLEM_SETS = "planning-problems"


@cache
def families() -> dict[str, str]:
    """The `module:function` of each name. Nothing is imported."""
    return {each.name: f"{each.module}:{each.attr}" for each in entry_points(group=FAMILY_GROUP)}


def problem_sets(data_dir: Path) -> dict[str, str]:
    """The folder of each name."""
    return {path.name: str(path.resolve()) for path in (data_dir / PROBLEM_SETS).glob("[!.]*/")}


def local_settings(family: str | None, problems: str | None, data_dir: Path) -> dict[str, str]:
    """The recipe fields that these names stand for on this host."""
    choices = {"family": (family, families()), "problems": (problems, problem_sets(data_dir))}
    settings = {}
    for field, (name, offered) in choices.items():
        if name in offered:
            settings[field] = offered[name]
        elif name is not None:
            known = ", ".join(sorted(offered)) or "none"
            raise ValueError(f"{field}: this server does not offer {name!r}. It offers {known}.")
    return settings


def job_recipe(target: Target, asked: dict[str, Any], local: dict[str, str], *, fine_tuning: bool) -> Recipe:
    """A client's recipe, checked before any of the target's code sees it."""
    recipes: type[Recipe] = resolve_name(target.recipe_class)
    if raw := asked.keys() & set(recipes.LOCAL_FIELDS):
        raise ValueError(f"recipe: {min(raw)} names code or a path. Give a name on offer, beside the recipe.")
    if unwanted := local.keys() - set(recipes.LOCAL_FIELDS):
        raise ValueError(f"{min(unwanted)}: this target takes none.")
    if missing := set(recipes.PATH_FIELDS) - local.keys():
        raise ValueError(f"{min(missing)}: this target needs one of the names in /v1/training-options.")
    _check_plain(asked)
    recipe = target.recipe(asked, local, fine_tuning=fine_tuning)
    recipe.check_job_size()
    return recipe


def _check_plain(recipe: dict[str, Any]) -> None:
    """Gymnasium imports the part of an id that precedes a colon."""
    values = list(recipe.values())
    while values:
        if isinstance(value := values.pop(), dict | list):
            values += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and ":" in value:
            raise ValueError(f"recipe: {value[:60]!r} reads as module:name, and the server takes no code.")
