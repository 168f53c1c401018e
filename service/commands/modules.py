"""`evodesigner modules`: the catalogue and the presets."""

import json
from typing import Annotated, Any

import typer

from service.commands.errors import explained_errors

PRESET_TYPE = "preset"
NAME_WIDTH = 28


def modules(
    name: Annotated[str | None, typer.Argument(help="A module or a preset to show in full.")] = None,
    kind: Annotated[
        str | None, typer.Option("--type", help="List one type only, such as mutation or preset.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the modules that workflows are made of, and the presets."""
    from modular_ec import catalogue, preset
    from modular_ec.presets import PRESETS

    entries = catalogue.entries()
    presets = [{"name": each, "type": PRESET_TYPE, "workflow": preset(each).to_dict()} for each in PRESETS]
    with explained_errors():
        if name is not None and kind is not None:
            raise ValueError("give a name or --type, not both.")
        if name is not None:
            entry = _named(name, [*entries, *presets])
            typer.echo(json.dumps(entry, indent=2) if as_json else _in_full(entry))
            return
        if kind is not None:
            types = dict.fromkeys(entry["type"] for entry in [*entries, *presets])
            if kind.casefold() not in types:
                raise ValueError(f"unknown type {kind!r}; the types are {', '.join(types)}")
            entries = [entry for entry in entries if entry["type"] == kind.casefold()]
            presets = presets if kind.casefold() == PRESET_TYPE else []
    if as_json:
        typer.echo(json.dumps({"items": entries, "presets": presets}, indent=2))
    else:
        _print_tables([*entries, *presets])


def _named(name: str, entries: list[dict[str, Any]]) -> dict[str, Any]:
    """The exact spelling comes first, since pso is a module and PSO a preset."""
    from modular_ec import catalogue

    alike = [entry for entry in entries if entry["name"].casefold() == name.casefold()]
    if not alike:
        catalogue.lookup(name)  # Raises the error that suggests close names.
    return max(alike, key=lambda entry: entry["name"] == name)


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
    return " ".join(entry["workflow"]["modules"]) if entry["type"] == PRESET_TYPE else entry["summary"]


def _in_full(entry: dict[str, Any]) -> str:
    lines = [f"{entry['name']} ({entry['type']})", _summary(entry)]
    if entry["type"] != PRESET_TYPE:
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
