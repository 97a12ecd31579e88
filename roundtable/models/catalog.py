"""The daemon's models: one instance for each spec."""

from collections.abc import Mapping
from pathlib import Path

from roundtable.base.errors import InvalidInput
from roundtable.models.anthropic_api import AnthropicModel
from roundtable.models.interface import Model, Progress
from roundtable.models.specs import AUTO_EMBEDDED, DEFAULT_ANTHROPIC, split_spec


class Catalog:
    def __init__(self, environ: Mapping[str, str], models_dir: Path) -> None:
        self._environ = dict(environ)
        self._models: dict[str, Model] = {}
        self.notices: list[str] = []
        self.progress: Progress | None = None

    def get(self, spec: str) -> Model:
        if spec not in self._models:
            provider, name = split_spec(spec)
            if provider != "anthropic":
                raise InvalidInput(f"The provider {provider} is not available.")
            self._models[spec] = AnthropicModel(name, self._environ)
        return self._models[spec]

    async def detect(self) -> str:
        return DEFAULT_ANTHROPIC if self._environ.get("ANTHROPIC_API_KEY", "").strip() else AUTO_EMBEDDED

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()
