"""The models that come with the package. They have ids like stored ones, but are not in the database."""

import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import designer
from designer.policies.card import CARD


class Shipped(NamedTuple):
    target: str
    folder: Path


def shipped_id(target: str) -> str:
    return f"shipped-{target}"


@cache
def shipped_models() -> dict[str, Shipped]:
    """By id. Where a target has several, as planning has one for each domain, the folder's name is added."""
    folders = defaultdict(list)
    for card in sorted(Path(designer.__file__).parent.rglob(CARD)):
        folders[json.loads(card.read_bytes())["target"]].append(card.parent)
    return {
        shipped_id(target if len(found) == 1 else f"{target}-{folder.name}"): Shipped(target, folder)
        for target, found in sorted(folders.items())
        for folder in found
    }
