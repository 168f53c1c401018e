"""A training run's state in one safetensors file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import safetensors.torch
from torch import Tensor

from designer.files import write_atomically
from modular_ec.workflow import check_version

FORMAT_VERSION = 1
_PARTS = ("weights", "playing_weights", "moments")
_FACTS = ("stages", "vocabulary", "metrics")


@dataclass
class Checkpoint:
    """`playing_weights` are one update behind `weights`: they play the next iteration's episodes.

    `stages` holds the recipes so far, the running one last. `metrics` has a row for each finished iteration.
    """

    stages: list[dict[str, Any]]
    vocabulary: dict[str, Any]
    metrics: list[dict[str, float]]
    weights: dict[str, Tensor]
    playing_weights: dict[str, Tensor]
    moments: dict[str, Tensor]

    def save(self, path: Path) -> None:
        tensors = {
            f"{part}/{name}": each.clone() for part in _PARTS for name, each in getattr(self, part).items()
        }
        facts = {"version": FORMAT_VERSION} | {name: getattr(self, name) for name in _FACTS}
        write_atomically(path, safetensors.torch.save(tensors, {"evodesigner": json.dumps(facts)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                facts = json.loads(file.metadata()["evodesigner"])
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a training checkpoint: {error}") from None
        check_version(facts, "checkpoint", FORMAT_VERSION)
        parts: dict[str, Any] = {
            part: {key.partition("/")[2]: each for key, each in tensors.items() if key.startswith(f"{part}/")}
            for part in _PARTS
        }
        return cls(**{name: facts[name] for name in _FACTS}, **parts)
