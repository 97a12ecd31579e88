"""`local:auto`: the embedded model that roundtable picks by itself."""

from collections.abc import Callable

from roundtable.models.embedded.messages import HubUnavailable
from roundtable.models.interface import Capacity, Model, ModelFailure
from roundtable.protocol.calls import Prompt, Reply, Usage

# Apache 2.0 and ungated. It answers without a thinking phase, which would take minutes on a laptop's CPU.
DEFAULT_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class AutoModel:
    """Stands for one of two models in the catalog, so that naming that one starts no second server."""

    def __init__(self, get_model: Callable[[str], Model], notices: list[str]) -> None:
        self._default = get_model(f"local:{DEFAULT_MODEL}")
        self._fallback = get_model(f"local:{FALLBACK_MODEL}")
        self._notices = notices
        self._refusal: HubUnavailable | None = None

    async def prepare(self) -> Capacity:
        if self._refusal is None:
            try:
                capacity = await self._default.prepare()
            except HubUnavailable as refusal:
                if self._refusal is None:
                    self._refusal = refusal
                    self._notices.append(_notice(refusal))
            else:
                return capacity
        return await self._prepare_fallback(self._refusal)

    async def complete(self, prompt: Prompt) -> Reply:
        await self.prepare()
        return await (self._fallback if self._refusal else self._default).complete(prompt)

    def price(self, usage: Usage) -> float | None:
        return 0.0

    async def check(self) -> str:
        refusal = self._refusal
        if refusal is None:
            try:
                return await self._default.check()
            except HubUnavailable as found:
                refusal = found
        return f"{refusal} In its place: {await self._fallback.check()}"

    async def close(self) -> None:
        """The catalog closes the two models."""

    async def _prepare_fallback(self, refusal: HubUnavailable) -> Capacity:
        try:
            return await self._fallback.prepare()
        except HubUnavailable as failure:
            # Neither came, so the network may be at fault: the next attempt starts from the better model again.
            if self._refusal is refusal:
                self._refusal = None
                self._notices.remove(_notice(refusal))
            raise ModelFailure(failure.fault.kind, f"{refusal} {failure}") from None


def _notice(refusal: HubUnavailable) -> str:
    return f"{refusal} Using {FALLBACK_MODEL} instead, which is so small that it votes at chance."
