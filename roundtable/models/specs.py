"""Model specs: `provider:NAME`, as people write them."""

from roundtable.base.errors import InvalidInput

PROVIDERS = ("anthropic", "openai", "claude-code", "local")
AUTO_EMBEDDED = "local:auto"
DEFAULT_ANTHROPIC = "anthropic:claude-sonnet-5-6"
# Aliases, which each version of the command resolves to a model that it knows.
DEFAULT_CLAUDE_CODE = "claude-code:sonnet"
_CHEAPER = {"anthropic": "anthropic:claude-haiku-5-5", "claude-code": "claude-code:haiku"}


def split_spec(spec: str) -> tuple[str, str]:
    """The provider and the name, which may itself hold colons and slashes."""
    provider, colon, name = (part.strip() for part in spec.partition(":"))
    forms = ", ".join(f"{known}:NAME" for known in PROVIDERS)
    if not colon:
        raise InvalidInput(f"The model {spec!r} names no provider. Write one of {forms}.")
    if provider not in PROVIDERS:
        raise InvalidInput(f"The model {spec!r} has the unknown provider {provider!r}. Write one of {forms}.")
    if not name:
        raise InvalidInput(f"The model {spec!r} has no name after the colon.")
    if not name.isprintable():
        raise InvalidInput(f"The model {spec!r} has a control character in its name.")
    return provider, name


def parse_specs(text: str) -> tuple[str, str, str]:
    """The advocate's, the skeptic's and the arbiter's model, from one spec or three separated by commas."""
    written = [part.strip() for part in text.split(",")]
    if not all(written):
        raise InvalidInput(f"A model is missing in {text!r}. Write one provider:NAME, or three separated by commas.")
    if len(written) not in (1, 3):
        raise InvalidInput(f"{text!r} names {len(written)} models. Name one, or three (advocate, skeptic, arbiter).")
    specs = [":".join(split_spec(spec)) for spec in written]
    advocate, skeptic, arbiter = specs if len(specs) == 3 else specs * 3
    return advocate, skeptic, arbiter


def cheaper(spec: str) -> str:
    """The provider's cheap model where one is known, else the same spec."""
    return _CHEAPER.get(spec.partition(":")[0], spec)
