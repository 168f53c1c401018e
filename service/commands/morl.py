"""`evodesigner morl`: a Pareto set of policies for an environment whose reward is a vector."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

from service.commands.errors import explained_errors

if TYPE_CHECKING:
    from designer.morl import PolicySet

_METHOD, _ANSWER = "Method (by default chosen by probing the environment)", "Using the answer"


def _method(text: str, metavar: str = "NAME") -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=_METHOD)


def _answer(text: str, metavar: str, **checks: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=_ANSWER, **checks)


def morl(
    environment: Annotated[
        str,
        typer.Argument(metavar="ENV_ID", help="An MO-Gymnasium id, surround-v0, or module:name of yours."),
    ],
    gamma: Annotated[float | None, typer.Option(help="The discount.", show_default="0.99")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Decides the whole run.", show_default="0")] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A keyword for the environment. Repeatable.")
    ] = None,
    utility: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="Learn one policy for this utility.")
    ] = None,
    criterion: Annotated[
        str | None, typer.Option(help="esr: the mean utility. ser: the mean's utility.", show_default="esr")
    ] = None,
    learner: Annotated[
        str | None, _method("pareto-q, q-learning, evolution, eupg, ppo, envelope or mappo.")
    ] = None,
    scalarisation: Annotated[str | None, _method("linear, chebyshev or pbi.")] = None,
    weights: Annotated[str | None, _method("fixed, adapted or ols.")] = None,
    cooperation: Annotated[str | None, _method("none, transfer, shared-buffer or conditioned.")] = None,
    trade_offs: Annotated[int | None, _method("Weight vectors.", "N")] = None,
    steps: Annotated[int | None, _method("Environment steps to train for.", "N")] = None,
    max_steps: Annotated[int | None, _method("Cut an episode off after these steps.", "N")] = None,
    device: Annotated[str | None, _method("cpu or cuda, for mappo.")] = None,
    episodes: Annotated[int | None, _method("Episodes that measure each point, or a replay.", "N")] = None,
    save: Annotated[Path | None, _answer("Write the policies here.", "FOLDER", file_okay=False)] = None,
    load: Annotated[Path | None, _answer("Use saved policies, and train none.", "FOLDER")] = None,
    plot: Annotated[Path | None, _answer("Draw the front.", "FILE.svg", dir_okay=False)] = None,
    prefer: Annotated[str | None, _answer("Replay the best policy for these weights.", "W,W")] = None,
    at_least: Annotated[str | None, _answer("Lower limits for --prefer; a blank is none.", "R,R")] = None,
) -> None:
    """Learn the trade-offs of a vector reward. Prints {"front": [[...], ...]}, all to be maximised."""
    training = {
        "gamma": gamma,
        "learner": learner,
        "scalarisation": scalarisation,
        "weights": weights,
        "cooperation": cooperation,
        "trade_offs": trade_offs,
        "steps": steps,
        "max_steps": max_steps,
        "device": device,
        "utility": utility,
        "criterion": criterion,
    }
    # Whatever an environment prints must not end up in the JSON.
    with explained_errors("morl"), redirect_stdout(sys.stderr):
        from designer.morl.policy_set import checked_weights

        if ":" in environment or utility:
            sys.path.append(str(Path.cwd()))
        options = dict(map(_keyword, option or []))
        preference = _numbers(prefer, "--prefer", "0")
        limits = _numbers(at_least, "--at-least", "-inf")
        if preference:
            checked_weights(preference)
        elif limits:
            raise ValueError("--at-least needs --prefer, to choose among the policies that reach the limits")
        if plot and (plot.suffix.lower() != ".svg" or not (plot.parent.is_dir() or plot.parent == save)):
            raise ValueError(f"--plot takes a file that ends in .svg, in a folder that exists, not {plot}")
        if load:
            found = _loaded(load, environment, _given(training))
        else:
            settings = _given(training | {"seed": seed, "episodes": episodes})
            found = _trained(environment, options, settings, save, [preference, limits])
        if save:
            found.save(save)
        if plot:
            found.plot(plot)
        answer: dict[str, Any] = {"front": found.front.tolist()} | _given({"utility": found.utility})
        if preference:
            row = found.pick(preference, limits)
            replay = found.replay(row, environment, episodes=episodes, seed=seed, options=options)
            mean = replay.returns.mean(axis=0).tolist()
            answer["choice"] = {"row": row, "return": mean, "actions": replay.actions}
    typer.echo(json.dumps(answer))


def _trained(
    environment: str,
    options: dict[str, Any],
    settings: dict[str, Any],
    save: Path | None,
    vectors: list[list[float] | None],
) -> "PolicySet":
    from rich.console import Console
    from rich.progress import track

    from designer.morl.policy_set import check_can_save
    from designer.morl.recipe import MorlSettings
    from designer.morl.solver import Solver

    utility = _function(settings.pop("utility")) if "utility" in settings else None
    criterion = settings.pop("criterion", "esr")
    solver = Solver(environment, MorlSettings.from_dict(settings), utility, criterion, options)
    if any(vector and len(vector) != solver.task.objectives for vector in vectors):
        raise ValueError(f"--prefer and --at-least take {solver.task.objectives} numbers, one an objective")
    if save:
        check_can_save(save)
        save.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    typer.echo(f"Method: {solver.method}", err=True)
    rounds = range(solver.settings.iterations)
    for iteration in track(
        rounds, "Training", console=console, transient=True, disable=not console.is_terminal
    ):
        solver.advance(iteration)
    found = solver.result()
    summary = f"Policies: {len(found)}, after {found.facts['steps']:,} steps."
    if found.errors.any():
        errors = ", ".join(f"{error:.2g}" for error in found.errors.max(axis=0))
        summary += f" Means of {found.facts['episodes']} fresh episodes; standard errors up to ({errors})."
    typer.echo(summary, err=True)
    return found


def _loaded(folder: Path, environment: str, training: dict[str, Any]) -> "PolicySet":
    from designer.morl import PolicySet

    found = PolicySet.load(folder)
    for name, value in training.items():
        if (name, value) != ("gamma", found.facts["gamma"]):
            raise ValueError(f"--{name.replace('_', '-')} is for training, and --load trains nothing")
    if (measured_on := found.facts.get("environment")) not in (None, environment):
        typer.echo(f"The front was measured on {measured_on}; only a replay uses {environment}.", err=True)
    return found


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _function(name: str) -> Any:
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"--utility takes module:function, and {name!r} cannot be loaded: {error}") from None


def _keyword(text: str) -> tuple[str, Any]:
    """The value is JSON if it reads as such, else text."""
    key, has_value, value = text.partition("=")
    if not key or not has_value:
        raise ValueError(f"--option takes KEY=VALUE, such as depth=5, not {text!r}")
    try:
        return key, json.loads(value.lower() if value in ("True", "False") else value)
    except json.JSONDecodeError:
        return key, value


def _numbers(text: str | None, flag: str, blank: str) -> list[float] | None:
    try:
        return None if text is None else [float(part.strip() or blank) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"{flag} takes numbers separated by commas, such as 1,0.5, not {text!r}") from None
