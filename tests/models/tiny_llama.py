"""A Llama with random weights, small enough to convert and load in a moment."""

import json

import numpy as np

_WIDTH, _HIDDEN = 64, 96
_SPECIAL = ["<unk>", "<s>", "</s>"]
_TOKENS = [*_SPECIAL, *(f"<0x{byte:02X}>" for byte in range(256)), "▁", *map(chr, range(33, 127))]
_SHAPES = {
    "model.embed_tokens": (len(_TOKENS), _WIDTH),
    "model.norm": (_WIDTH,),
    "model.layers.0.input_layernorm": (_WIDTH,),
    "model.layers.0.post_attention_layernorm": (_WIDTH,),
    "model.layers.0.self_attn.q_proj": (_WIDTH, _WIDTH),
    "model.layers.0.self_attn.k_proj": (_WIDTH // 2, _WIDTH),
    "model.layers.0.self_attn.v_proj": (_WIDTH // 2, _WIDTH),
    "model.layers.0.self_attn.o_proj": (_WIDTH, _WIDTH),
    "model.layers.0.mlp.gate_proj": (_HIDDEN, _WIDTH),
    "model.layers.0.mlp.up_proj": (_HIDDEN, _WIDTH),
    "model.layers.0.mlp.down_proj": (_WIDTH, _HIDDEN),
}
CONTEXT_TOKENS = 2048


def write_tiny_llama(folder, **config_changes):
    folder.mkdir(parents=True, exist_ok=True)
    settings = {
        "config.json": {
            "architectures": ["LlamaForCausalLM"],
            "vocab_size": len(_TOKENS),
            "hidden_size": _WIDTH,
            "intermediate_size": _HIDDEN,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "max_position_embeddings": CONTEXT_TOKENS,
            "rms_norm_eps": 1e-5,
            **config_changes,
        },
        "tokenizer.json": {
            "model": {"type": "BPE", "byte_fallback": True, "vocab": {text: i for i, text in enumerate(_TOKENS)}},
            "added_tokens": [{"id": i, "content": text, "special": True} for i, text in enumerate(_SPECIAL)],
        },
        "tokenizer_config.json": {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"},
    }
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))

    random, header, data = np.random.default_rng(0), {}, b""
    for name, shape in _SHAPES.items():
        values = random.normal(0, 0.1, shape).astype("<f4").tobytes()
        offsets = [len(data), len(data) + len(values)]
        header[f"{name}.weight"] = {"dtype": "F32", "shape": shape, "data_offsets": offsets}
        data += values
    encoded = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(encoded).to_bytes(8, "little") + encoded + data)
    return folder
