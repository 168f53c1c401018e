"""`model.json`: what every trained model says about itself, whatever it controls."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from modular_ec.workflow import check_version

FORMAT_VERSION = 1
CARD = "model.json"
WEIGHTS = "weights.safetensors"


def write_card(target: str, **facts: Any) -> bytes:
    return json.dumps({"version": FORMAT_VERSION, "target": target, **facts}, indent=1).encode()


def read_card(files: Mapping[str, bytes], target: str) -> dict[str, Any]:
    card = json.loads(files[CARD])
    if not isinstance(card, dict):
        raise ValueError(f"{CARD} is not a JSON object")
    check_version(card, "model", FORMAT_VERSION)
    if card.get("target") != target:
        raise ValueError(f"this model was trained for the target {card.get('target')!r}, not {target!r}")
    return card


def read_files(folder: str | os.PathLike[str], target: str, names: Sequence[str] = ()) -> dict[str, bytes]:
    """The card and the named files of a model of this target."""
    files = {}
    for name in (CARD, *names):
        if not (path := Path(folder) / name).is_file():
            raise ValueError(f"{folder} is not a model folder: it has no {name}")
        files[name] = path.read_bytes()
        if name == CARD:
            read_card(files, target)
    return files
