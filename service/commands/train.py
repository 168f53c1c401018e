"""`evodesigner train`: train any of the targets."""

import json
import math
import sys
import time
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from service.commands.errors import explained_errors

if TYPE_CHECKING:
    from designer.training.stage import Stage


def train(
    folder: Annotated[
        Path, typer.Argument(file_okay=False, help="Gets the checkpoint, the metrics and the best model.")
    ] = Path("runs/latest"),
    target_name: Annotated[
        str, typer.Option("--target", help="designer, moead, planning or morl.")
    ] = "designer",
    recipe_file: Annotated[
        Path | None,
        typer.Option("--recipe", exists=True, dir_okay=False, help="Settings as JSON; see docs/training.md."),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", help="A model to fine-tune: its folder, or an id such as shipped-designer."),
    ] = None,
    family: Annotated[
        str | None, typer.Option(help="Your own problems: module:function, or a registered family's name.")
    ] = None,
    problems: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of planning problems.")
    ] = None,
    iterations: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
    agents: Annotated[
        str | None, typer.Option(help="both, agent1 or agent2, in place of the recipe's.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the recipe's.")] = None,
    minutes: Annotated[float, typer.Option(min=0, help="Pause after this long.")] = math.inf,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
    ray_address: Annotated[
        str | None, typer.Option(help="HOST:PORT of a Ray cluster, to play the episodes there.")
    ] = None,
) -> None:
    """Train a model. Repeat the same command to resume. Prints a summary as JSON."""
    from designer.training.cluster import rollout_pool
    from designer.training.targets import target_named

    deadline = time.monotonic() + 60 * minutes
    sys.path.append(str(Path.cwd()))  # For the user's family or environment. Workers inherit the path.
    with explained_errors():
        target = target_named(target_name)
        if workers is not None and ray_address is not None:
            raise ValueError("--workers counts local processes, so it does not go with --ray-address")
    with explained_errors():
        options = {
            "family": family and _family(family),
            "problems": problems and str(problems.resolve()),
            "iterations": iterations,
            "agents": agents,
            "seed": seed,
        }
        recipe = target.recipe(
            {} if recipe_file is None else _read_recipe(recipe_file),
            {name: value for name, value in options.items() if value is not None},
            fine_tuning=start_from is not None,
        )
        stage = target.stage(recipe, folder, None if start_from is None else _model_folder(start_from))
    with explained_errors():
        pool = rollout_pool(workers, ray_address)
    try:
        _train_until(deadline, stage, pool)
        typer.echo(json.dumps(_summary(stage, pool)))
    finally:
        pool.shutdown(cancel_futures=True)


def _read_recipe(file: Path) -> object:
    from service.json_text import without_repeated_keys

    try:
        return json.loads(file.read_bytes(), object_pairs_hook=without_repeated_keys)
    except ValueError as error:
        raise ValueError(f"{file} is not valid JSON: {error}") from None


def _family(name: str) -> str:
    from service.jobs.offers import families

    if ":" not in name and name not in families():
        registered = ", ".join(sorted(families())) or "none"
        raise ValueError(f"--family takes module:function or a registered name ({registered}), not {name!r}")
    return families().get(name, name)


def _model_folder(name: str) -> Path:
    from service.models.shipped import shipped_models

    shipped = shipped_models().get(name)
    return Path(name) if shipped is None else shipped.folder


def _train_until(deadline: float, stage: "Stage", pool: Executor) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    progress = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    with progress, closing(stage.run(pool)) as rows:
        task = progress.add_task("training", total=stage.recipe.iterations, completed=stage.iteration)
        for row in rows:
            progress.update(task, advance=1, description=f"return {row['mean_return']:5.2f}")
            if "validation_score" in row:
                progress.print(
                    f"iteration {row['iteration']}: validation score {row['validation_score']:.3f}"
                )
            if time.monotonic() > deadline:
                break


def _summary(stage: "Stage", pool: Executor) -> dict[str, object]:
    from designer.training.stage import MODEL

    has_model = stage.best_score is not None
    return {
        "iterations": stage.iteration,
        "finished": stage.iteration == stage.recipe.iterations,
        "model": str(stage.folder / MODEL) if has_model else None,
        "validation_score": stage.best_score,
        "default_score": stage.default_score(pool) if has_model else None,
    }
