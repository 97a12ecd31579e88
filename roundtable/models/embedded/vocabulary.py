"""A `tokenizer.json` as GGUF metadata."""

import json
import re
from pathlib import Path
from typing import Any

import gguf
from gguf import TokenType

_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    model = tokenizer["model"]
    if model.get("type") != "BPE":
        raise ValueError(f"its tokenizer is {model.get('type')}, not BPE")
    from_sentencepiece = bool(model.get("byte_fallback"))

    # The embedding table is often larger than the vocabulary.
    tokens = [(f"[PAD{index}]", TokenType.UNUSED) for index in range(size)]
    for text, index in model["vocab"].items():
        tokens[index] = text, TokenType.BYTE if from_sentencepiece and _BYTE_TOKEN.fullmatch(text) else TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"], TokenType.CONTROL if added.get("special") else TokenType.USER_DEFINED

    writer.add_tokenizer_model("llama" if from_sentencepiece else "gpt2")
    writer.add_tokenizer_pre("default" if from_sentencepiece else _splitting_rule(tokenizer))
    writer.add_token_list([text for text, _ in tokens])
    writer.add_token_types([kind for _, kind in tokens])
    if from_sentencepiece:
        # SentencePiece numbers its pieces in the order in which it merges them.
        writer.add_token_scores([-float(index) for index in range(size)])
    gguf.SpecialVocab(folder, load_merges=not from_sentencepiece, n_vocab=size).add_to_gguf(writer, quiet=True)


def _splitting_rule(tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for how text is split before merging. A wrong one garbles the model without an error."""
    splitter = tokenizer.get("pre_tokenizer") or {}
    match splitter.get("pretokenizers", [splitter]):
        case [{"type": "ByteLevel"}]:
            return "gpt-2"
        case [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]:
            return "smollm"
        case [{"pattern": {"Regex": str(rule)}}, {"type": "ByteLevel"}] if r"|\p{N}{1,3}|" in rule and "'ll" in rule:
            return "llama-bpe"
    raise ValueError("its tokenizer splits text in a way that this converter does not know")
