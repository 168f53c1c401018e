"""A training run's state in one safetensors file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors.numpy

from designer.files import write_atomically
from modular_ec.workflow import check_version

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray]


class Snapshot(NamedTuple):
    """What a target needs to go on: groups of named arrays, which nothing changes later, and JSON facts."""

    arrays: dict[str, Arrays]
    facts: dict[str, Any]


@dataclass
class Checkpoint:
    """`stages` holds the recipes so far, the running one last. `metrics` has a row for each iteration."""

    target: str
    stages: list[dict[str, Any]]
    metrics: list[dict[str, float]]
    snapshot: Snapshot

    def save(self, path: Path) -> None:
        groups, facts = self.snapshot
        arrays = {
            f"{group}/{name}": np.asarray(each, order="C")
            for group, members in groups.items()
            for name, each in members.items()
        }
        header = {"version": FORMAT_VERSION, "groups": list(groups), "facts": facts}
        header |= {"target": self.target, "stages": self.stages, "metrics": self.metrics}
        write_atomically(path, safetensors.numpy.save(arrays, {"evodesigner": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with safetensors.safe_open(path, "np") as file:
                header = json.loads(file.metadata()["evodesigner"])
                check_version(header, "checkpoint", FORMAT_VERSION)
                groups: dict[str, Arrays] = {group: {} for group in header["groups"]}
                for key in file.keys():  # noqa: SIM118
                    group, _, name = key.partition("/")
                    groups[group][name] = file.get_tensor(key)
            return cls(
                header["target"], header["stages"], header["metrics"], Snapshot(groups, header["facts"])
            )
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a training checkpoint: {error}") from None
