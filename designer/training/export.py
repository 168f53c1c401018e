"""From torch modules to the files of a model."""

import contextlib
import io
import logging
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from designer.policies.card import CARD, write_card
from designer.policies.observation import OBSERVATION_NAMES
from designer.policies.vocabulary import Vocabulary
from designer.situation import CONTEXT_NAMES
from designer.training.networks import Agent1, Agent2


class Exporter:
    """Traces each agent once, which takes seconds. New weights are then written into the traced graphs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        context, tokens = torch.zeros(1, len(CONTEXT_NAMES)), torch.zeros(1, 3, dtype=torch.int64)
        self._graphs = {
            "agent1": _trace(Agent1(vocabulary), {"context": context, "tokens": tokens}),
            "agent2": _trace(
                Agent2(vocabulary),
                {
                    "context": context,
                    "tokens": tokens,
                    "branches": tokens.clone(),
                    "observation": torch.zeros(1, 3, len(OBSERVATION_NAMES)),
                },
            ),
        }

    def files(self, weights: Mapping[str, np.ndarray], **provenance: Any) -> dict[str, bytes]:
        """`weights` has the keys `agent1.…` and `agent2.…`. `provenance` goes into model.json."""
        card = {
            **provenance,
            "context": CONTEXT_NAMES,
            "observation": OBSERVATION_NAMES,
            "vocabulary": self._vocabulary.entries,
        }
        files = {CARD: write_card("designer", **card)}
        for agent, graph in self._graphs.items():
            for initializer in graph.graph.initializer:
                if (weight := weights.get(f"{agent}.{initializer.name}")) is not None:
                    initializer.raw_data = onnx.numpy_helper.from_array(weight).raw_data
            files[f"{agent}.onnx"] = graph.SerializeToString()
        return files


def _trace(network: nn.Module, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    length = torch.export.Dim("length")
    shapes = {name: None if name == "context" else {1: length} for name in inputs}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        # Optimising would fold weights into nameless constants; onnxruntime does that when it loads.
        program = torch.onnx.export(
            network.eval(), kwargs=inputs, input_names=list(inputs), dynamic_shapes=shapes, optimize=False
        )
    assert program is not None
    graph: Any = program.model_proto
    # The exporter notes the source file of every node, which would put local paths into the model.
    for part in (graph, graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        part.ClearField("metadata_props")
    for function in graph.functions:
        for node in function.node:
            node.ClearField("metadata_props")
    return graph
