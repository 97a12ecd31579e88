"""The daemon's models: one instance for each spec."""

from collections.abc import Mapping
from pathlib import Path

import anyio

from roundtable.models.anthropic_api import AnthropicModel
from roundtable.models.claude_code import ClaudeCodeModel
from roundtable.models.embedded.auto import AutoModel
from roundtable.models.embedded.model import EmbeddedModel
from roundtable.models.interface import Model, ModelFailure, Progress
from roundtable.models.openai_api import OpenAIModel
from roundtable.models.specs import AUTO_EMBEDDED, DEFAULT_ANTHROPIC, DEFAULT_CLAUDE_CODE, split_spec


class Catalog:
    """`models_dir` takes converted models when the hub's cache, which homes share, cannot be written."""

    def __init__(self, environ: Mapping[str, str], models_dir: Path) -> None:
        self._environ = dict(environ)
        self._models_dir = models_dir
        self._models: dict[str, Model] = {}
        self._detected: str | None = None
        self._detecting = anyio.Lock()
        self.notices: list[str] = []

    @property
    def progress(self) -> Progress | None:
        """The download, conversion or loading that is under way."""
        embedded = (model for model in self._models.values() if isinstance(model, EmbeddedModel))
        return next((model.progress for model in embedded if model.progress), None)

    def get(self, spec: str) -> Model:
        """Does no I/O: whatever is wrong with a model shows in `prepare`. Raises InvalidInput for a malformed spec."""
        if spec not in self._models:
            self._models[spec] = self._create(spec)
        return self._models[spec]

    async def detect(self) -> str:
        """The first that is there: an Anthropic key, a signed-in `claude` command, the embedded model."""
        if self._detected is None:
            async with self._detecting:
                self._detected = self._detected or await self._first_available()
        return self._detected

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            for model in list(self._models.values()):
                await model.close()

    def _create(self, spec: str) -> Model:
        if spec == AUTO_EMBEDDED:
            return AutoModel(self.get, self.notices)
        match split_spec(spec):
            case "anthropic", name:
                return AnthropicModel(name, self._environ)
            case "openai", name:
                return OpenAIModel(name, self._environ)
            case "claude-code", name:
                return ClaudeCodeModel(name, self._environ)
            case _, name:
                return EmbeddedModel(name, self._environ, self._models_dir)

    async def _first_available(self) -> str:
        if self._environ.get("ANTHROPIC_API_KEY", "").strip():
            return DEFAULT_ANTHROPIC
        try:
            await self.get(DEFAULT_CLAUDE_CODE).check()
        except ModelFailure:
            return AUTO_EMBEDDED
        return DEFAULT_CLAUDE_CODE
