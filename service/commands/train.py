"""`evodesigner train`: train the two agents."""

import json
import math
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from service.commands.errors import explained_errors


def train(
    folder: Annotated[
        Path, typer.Argument(file_okay=False, help="Gets the checkpoint, the metrics and the best model.")
    ] = Path("runs/latest"),
    recipe_file: Annotated[
        Path | None,
        typer.Option("--recipe", exists=True, dir_okay=False, help="Settings as JSON; see docs/training.md."),
    ] = None,
    start_from: Annotated[
        Path | None,
        typer.Option(
            "--from", exists=True, file_okay=False, help="A model to go on from, without a warm start."
        ),
    ] = None,
    iterations: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
    agents: Annotated[
        str | None, typer.Option(help="both, agent1 or agent2, in place of the recipe's.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the recipe's.")] = None,
    minutes: Annotated[float, typer.Option(min=0, help="Pause after this long.")] = math.inf,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
) -> None:
    """Train the agents. Repeat the same command to resume. Prints a summary as JSON."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    deadline = time.monotonic() + 60 * minutes
    with explained_errors(extra="train"):
        from designer.processes import worker_pool
        from designer.training.recipe import Recipe
        from designer.training.trainer import MODEL, Trainer

        settings = {} if start_from is None else {"warm_start_iterations": 0}
        options = {"iterations": iterations, "agents": agents, "seed": seed}
        recipe = Recipe.from_dict(
            settings,
            {} if recipe_file is None else json.loads(recipe_file.read_bytes()),
            {name: value for name, value in options.items() if value is not None},
        )
        trainer = Trainer(recipe, folder, start_from)

    progress = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True))
    with worker_pool(workers) as pool, progress, closing(trainer.run(pool)) as rows:
        task = progress.add_task("training", total=recipe.iterations, completed=trainer.iteration)
        for row in rows:
            progress.update(task, advance=1, description=f"return {row['mean_return']:5.2f}")
            if "validation_score" in row:
                progress.print(
                    f"iteration {row['iteration']}: validation score {row['validation_score']:.3f}"
                )
            if time.monotonic() > deadline:
                break
    scores = [row["validation_score"] for row in trainer.state.metrics if "validation_score" in row]
    summary = {
        "iterations": trainer.iteration,
        "finished": trainer.iteration == recipe.iterations,
        "model": str(folder / MODEL) if scores else None,
        "validation_score": max(scores, default=None),
    }
    typer.echo(json.dumps(summary))
