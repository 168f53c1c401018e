"""`evodesigner modules`: the catalogue and the presets."""

import json
from typing import Annotated, Any

import typer

from service.commands.errors import explained_errors

NAME_WIDTH = 28


def modules(
    name: Annotated[str | None, typer.Argument(help="A module or a preset to show in full.")] = None,
    kind: Annotated[
        str | None, typer.Option("--type", help="List one type only, such as mutation or preset.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="List one optimiser's parts only: designer, moead or permutation.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the modules that workflows are made of, the presets, and the other optimisers' parts."""
    from service import catalogue

    entries = [*catalogue.entries(), *catalogue.presets()]
    with explained_errors():
        if name is not None and (kind or target) is not None:
            raise ValueError("give a name or a filter, not both.")
        if name is not None:
            entry = catalogue.named(name, entries)
            typer.echo(json.dumps(entry, indent=2) if as_json else _in_full(entry))
            return
        entries = catalogue.filtered(entries, type=kind, target=target)
    if as_json:
        parts = [entry for entry in entries if "workflow" not in entry]
        presets = [entry for entry in entries if "workflow" in entry]
        typer.echo(json.dumps({"items": parts, "presets": presets}, indent=2))
    else:
        _print_tables(entries)


def _print_tables(entries: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False)
    for kind in dict.fromkeys(entry["type"] for entry in entries):
        table = Table(Column(kind, width=NAME_WIDTH, overflow="fold"), Column(overflow="fold"), box=None)
        for entry in entries:
            if entry["type"] == kind:
                table.add_row(entry["name"], _summary(entry))
        console.print(table, "")


def _summary(entry: dict[str, Any]) -> str:
    return " ".join(entry["workflow"]["modules"]) if "workflow" in entry else entry["summary"]


def _in_full(entry: dict[str, Any]) -> str:
    lines = [f"{entry['name']} ({entry['type']})", _summary(entry)]
    if "workflow" not in entry:
        facts = [
            ("Source", entry["source"]),
            *(("Parameter", _parameter(parameter)) for parameter in entry["parameters"]),
            ("Members", ", ".join(entry["members"])),
            ("May be followed by", ", ".join(entry["successors"])),
        ]
        lines += [f"{label}: {text}" for label, text in facts if text]
    return "\n".join(lines)


def _parameter(parameter: dict[str, Any]) -> str:
    if parameter["kind"] == "range":
        return "{name}, from {low:g} to {high:g}, by default {default:g}".format(**parameter)
    default = parameter["default"] or "drawn at random"
    return f"{parameter['name']}, one of {', '.join(parameter['options'])}, by default {default}"
