"""Safetensors of the Llama architecture to GGUF, one tensor at a time and without torch."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType
from numpy.typing import NDArray

from roundtable.models.embedded.vocabulary import add_vocabulary
from roundtable.models.interface import ModelFailure

# Part of a converted file's name: raise it when the output changes.
CONVERTER_VERSION = 1
_ARCHITECTURES = {"LlamaForCausalLM", "MistralForCausalLM"}
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_Q8_BLOCK = 32

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    read: Callable[[], Floats]

    @property
    def kind(self) -> GGMLQuantizationType:
        """Eight bits lose next to nothing, and halve the memory and time of a call."""
        if len(self.shape) == 1:
            return GGMLQuantizationType.F32
        return GGMLQuantizationType.F16 if self.shape[-1] % _Q8_BLOCK else GGMLQuantizationType.Q8_0

    @property
    def written_bytes(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))


def check_convertible(name: str, config_file: Path) -> dict[str, Any]:
    """The model's configuration, if this converter can be true to it."""
    try:
        config = dict(json.loads(config_file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ModelFailure("denied", f"The config.json of {name} cannot be read: {error}") from None
    architecture = (config.get("architectures") or ["unnamed"])[0]
    if architecture not in _ARCHITECTURES:
        problem = f"has the architecture {architecture}, and only Llama's can be converted"
    elif config.get("quantization_config"):
        problem = "is already quantised for another runtime"
    elif _rope_type(config) not in ("default", "llama3"):
        problem = f"scales positions by {_rope_type(config)}, which cannot be converted"
    else:
        return config
    raise ModelFailure("denied", f"{name} {problem}. Name a GGUF build of it instead.")


def convert(name: str, source: list[Path], target: Path, show: Callable[[int, int], None]) -> None:
    folder = source[0].parent
    config = check_convertible(name, folder / "config.json")
    tensors = [tensor for path in source if path.suffix == ".safetensors" for tensor in _tensors(path, config)]
    if _rope_type(config) == "llama3":
        tensors.append(_Tensor("rope_freqs.weight", (_head_size(config) // 2,), partial(_rope_factors, config)))

    writer = gguf.GGUFWriter(target, "llama")
    _add_dimensions(writer, config)
    add_vocabulary(writer, folder, config["vocab_size"])
    for tensor in tensors:
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), tensor.written_bytes, tensor.kind)
    done, total = 0, sum(tensor.written_bytes for tensor in tensors)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            writer.write_tensor_data(gguf.quantize(tensor.read(), tensor.kind))
            done += tensor.written_bytes
            show(done, total)
    finally:
        writer.close()


def _add_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    # llama.cpp's Llama has no sliding window, so such a model is right only within it.
    writer.add_context_length(min(config["max_position_embeddings"], config.get("sliding_window") or 2**31))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_key_heads(config))
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope_base(config))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _tensors(path: Path, config: dict[str, Any]) -> Iterator[_Tensor]:
    with path.open("rb") as file:
        header_bytes = int.from_bytes(file.read(8), "little")
        if header_bytes > path.stat().st_size:
            raise ValueError(f"{path.name} is not a safetensors file")
        header = json.loads(file.read(header_bytes))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": _key_heads(config)}
    for stored_name, entry in header.items():
        if stored_name == "__metadata__" or stored_name.endswith(".inv_freq"):
            continue
        name = names.get_name(stored_name, try_suffixes=(".weight", ".bias"))
        if name is None or entry["dtype"] not in _STORED_AS:
            raise ValueError(f"a Llama model has no tensor {stored_name} of type {entry['dtype']}")
        offset, shape = 8 + header_bytes + entry["data_offsets"][0], tuple(entry["shape"])
        heads = rotated_heads.get(stored_name.split(".")[-2])
        yield _Tensor(name, shape, partial(_read, path, offset, entry["dtype"], shape, heads))


def _read(path: Path, offset: int, dtype: str, shape: tuple[int, ...], rotated_heads: int | None) -> Floats:
    stored = np.fromfile(path, _STORED_AS[dtype], math.prod(shape), offset=offset)
    # numpy has no bfloat16, which is the upper half of a float32.
    values = (stored.astype(np.uint32) << 16).view(np.float32) if dtype == "BF16" else stored.astype(np.float32)
    if rotated_heads:
        # transformers rotates a head's first half against its second; llama.cpp rotates neighbours.
        values = values.reshape(rotated_heads, 2, -1, *shape[1:]).swapaxes(1, 2)
    return values.reshape(shape)


def _rope_factors(config: dict[str, Any]) -> Floats:
    """Llama 3 slows its long wavelengths by `factor`, leaves the short ones, and blends those between."""
    rope, size = _rope(config), _head_size(config)
    wavelengths = 2 * np.pi * _rope_base(config) ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    kept = np.clip((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]), np.float32)


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("rope_parameters") or config.get("rope_scaling") or {}


def _rope_type(config: dict[str, Any]) -> str:
    return str(_rope(config).get("rope_type") or _rope(config).get("type") or "default")


def _rope_base(config: dict[str, Any]) -> float:
    return float(_rope(config).get("rope_theta") or config.get("rope_theta") or 10_000)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _key_heads(config: dict[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])
