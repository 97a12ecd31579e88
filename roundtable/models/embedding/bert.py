"""A BERT encoder's safetensors as an ONNX graph with 8-bit weights, for models that are published without one."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_TYPES = {"F32": np.float32, "F16": np.float16}
_FUSED = "com.microsoft"
_LARGEST_WEIGHT = 63  # processors without VNNI overflow on the full range of a byte


def convert(weights: Path, config: dict[str, Any], target: Path) -> None:
    """The graph takes one text at a time, and so needs no mask."""
    graph = _Graph(_read_safetensors(weights), config["layer_norm_eps"])
    hidden = graph.embeddings()
    for number in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{number}", config["num_attention_heads"])
    whole = helper.make_graph(
        graph.nodes,
        "bert",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])],
        graph.constants,
    )
    operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
    target.write_bytes(helper.make_model(whole, opset_imports=operators, ir_version=9).SerializeToString())


class _Graph:
    def __init__(self, tensors: dict[str, NDArray[np.float32]], epsilon: float) -> None:
        self._tensors, self._epsilon = tensors, epsilon
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def embeddings(self) -> str:
        words, positions, types = (
            self._tensors[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        looked_up = self._node("Gather", self._constant(words.astype(np.float16)), "input_ids")
        length = self._node("Shape", "input_ids", start=1)
        start, axis = (self._constant(np.array([value], np.int64)) for value in (0, 1))
        placed = self._node("Slice", self._constant((positions + types[0])[None]), start, length, axis)
        return self._normalised(self._node("Cast", looked_up, to=TensorProto.FLOAT), placed, "embeddings")

    def layer(self, hidden: str, name: str, heads: int) -> str:
        projected = [self._linear(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *projected, domain=_FUSED, num_heads=heads)
        mixed = self._linear(attended, f"{name}.attention.output.dense")
        hidden = self._normalised(mixed, hidden, f"{name}.attention.output")
        widened = self._node("Gelu", self._linear(hidden, f"{name}.intermediate.dense"))
        return self._normalised(self._linear(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def _linear(self, source: str, name: str) -> str:
        weight = self._tensors[f"{name}.weight"].T
        scale = (np.maximum(np.abs(weight).max(axis=0), 1e-12) / _LARGEST_WEIGHT).astype(np.float32)
        rounded = np.round(weight / scale).astype(np.int8)
        parts = (rounded, scale, np.zeros(len(scale), np.int8), self._tensors[f"{name}.bias"])
        return self._node("DynamicQuantizeMatMul", source, *map(self._constant, parts), domain=_FUSED)

    def _normalised(self, first: str, second: str, name: str) -> str:
        scale, shift = (self._constant(self._tensors[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self._node("LayerNormalization", self._node("Add", first, second), scale, shift, epsilon=self._epsilon)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name


def _read_safetensors(path: Path) -> dict[str, NDArray[np.float32]]:
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, about in json.loads(content[8:start]).items():
        if about.get("dtype") in _TYPES:
            first, last = about["data_offsets"]
            values = np.frombuffer(memoryview(content)[start + first : start + last], _TYPES[about["dtype"]])
            tensors[name.removeprefix("bert.")] = values.reshape(about["shape"]).astype(np.float32, copy=False)
    return tensors
