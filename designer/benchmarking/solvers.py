"""Solvers by name: the peers, this optimiser, and its presets."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import designer
import modular_ec
from designer.benchmarking.meter import Meter, Solve
from designer.benchmarking.peers import PEERS

OURS = "evodesigner"
PRESET_PREFIX = "preset-"
PEER_FINGERPRINT = "peer"  # constant, so that a peer's finished runs stand


@dataclass(frozen=True)
class Solver:
    name: str
    solve: Solve
    fingerprint: str  # stored runs count only while this is unchanged


def find_solver(name: str, model: Path | None = None) -> Solver:
    if name in PEERS:
        return Solver(name, PEERS[name], PEER_FINGERPRINT)
    if name == OURS:
        return Solver(name, partial(_minimize, {"model": model}), _our_fingerprint(model))
    if name.startswith(PRESET_PREFIX):
        preset = name.removeprefix(PRESET_PREFIX)
        modular_ec.preset(preset)  # refuses an unknown name now; the name, not the workflow, goes to workers
        return Solver(name, partial(_minimize, {"design": preset}), _our_fingerprint(None))
    raise ValueError(
        f"No solver is named {name!r}. Choose from: {OURS}, {PRESET_PREFIX}NAME, {', '.join(PEERS)}"
    )


def _minimize(options: dict[str, Any], meter: Meter, seed: int) -> None:
    designer.minimize(meter, meter.bounds, budget=meter.remaining, seed=seed, vectorized=True, **options)


def _our_fingerprint(model: Path | None) -> str:
    packages = [Path(package.__file__ or "").parent for package in (modular_ec, designer)]
    return fingerprint(packages if model is None else [*packages, model])


def fingerprint(folders: Iterable[Path]) -> str:
    """A digest of the code and weights in the folders, wherever they lie."""
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]
