"""A loaded embedding model. Its calls block, use one core each, and may run on several threads at once."""

import re

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import tokenizers
from numpy.typing import NDArray

from roundtable.models.embedding.files import ModelFiles

Vector = NDArray[np.float32]

_LARGEST_ENGLISH_VOCABULARY = 60_000  # multilingual models have over 100,000 tokens
_LETTER = re.compile(r"[^\W\d_]")
_NOT_LATIN = re.compile(r"[^\x00-\u024f\u1e00-\u1eff\u2010-\u2027]")
_CHARACTERS_A_TOKEN = 12  # at most, near enough
_LETTERS_A_PIECE = 3.5
_ERRORS_ONLY = 3


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        self.identity = files.identity
        self._pools_first_token = files.pools_first_token
        tokenizers.set_max_threads(1)
        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._reads_only_latin = self._tokenizer.get_vocab_size() <= _LARGEST_ENGLISH_VOCABULARY
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _ERRORS_ONLY
        options.enable_mem_pattern = False  # it would keep a plan for each length of text
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(files.graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.dimensions = len(self._run("A model that cannot read a whole passage fails here. " * 30, 256))

    def encode(self, text: str, most_tokens: int) -> Vector | None:
        """Of length one. None if the model cannot read the text: to an English model, all Chinese looks alike."""
        text = text[: most_tokens * _CHARACTERS_A_TOKEN].encode(errors="replace").decode()
        letters = len(_LETTER.findall(text))
        if self._reads_only_latin:
            text = _NOT_LATIN.sub(" ", text)
        if 3 * len(_LETTER.findall(text)) <= 2 * letters:
            return None
        return self._run(text, most_tokens)

    def knows(self, word: str) -> bool:
        """Whether the model has the word whole or in long pieces. At anything else it only guesses."""
        pieces = len(self._tokenizer.encode(word, add_special_tokens=False).ids)
        return word.isalpha() and (pieces == 1 or len(word) >= _LETTERS_A_PIECE * pieces)

    def _run(self, text: str, most_tokens: int) -> Vector:
        ids = np.array([self._tokenizer.encode(text, truncation=tokenizers.Truncation(most_tokens)).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        pooled: Vector = tokens[0] if self._pools_first_token else np.atleast_2d(tokens).mean(axis=0)
        return pooled / np.linalg.norm(pooled)
