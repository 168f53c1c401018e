"""A trained pair of agents: a folder with `model.json`, `agent1.onnx` and `agent2.onnx`."""

import hashlib
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

from designer.policies.card import read_card, read_files
from designer.policies.observation import OBSERVATION_NAMES
from designer.policies.vocabulary import Vocabulary
from designer.situation import CONTEXT_NAMES

# onnxruntime reports usage to its makers unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

GRAPHS = ("agent1.onnx", "agent2.onnx")
SHIPPED = Path(__file__).parent / "default"


class Model:
    """`files` has the content of the card and of GRAPHS. `id` is a digest of the two graphs."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.card = read_card(files, "designer")
        if (self.card["context"], self.card["observation"]) != (list(CONTEXT_NAMES), list(OBSERVATION_NAMES)):
            raise ValueError("this model was trained on other inputs than this release computes")
        self.vocabulary = Vocabulary(self.card["vocabulary"])
        self.id = hashlib.sha256(files["agent1.onnx"] + files["agent2.onnx"]).hexdigest()[:12]
        self.agent1 = _session(files["agent1.onnx"])
        self.agent2 = _session(files["agent2.onnx"])

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        return cls(read_files(folder, "designer", GRAPHS))


ModelChoice = Model | str | os.PathLike[str] | None


def resolve_model(choice: ModelChoice) -> Model:
    """The shipped model for None, else the given model or the one in the given folder."""
    if choice is None:
        return _shipped()
    return choice if isinstance(choice, Model) else Model.load(choice)


@cache
def _shipped() -> Model:
    return Model.load(SHIPPED)


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The graphs are too small to gain from threads, and a library should leave none behind.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
