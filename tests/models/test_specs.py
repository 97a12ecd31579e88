import pytest

from roundtable.base.errors import InvalidInput
from roundtable.models.specs import AUTO_EMBEDDED, cheaper, parse_specs


def test_one_spec_fills_all_three_seats():
    assert parse_specs(" anthropic:not-yet-released ") == ("anthropic:not-yet-released",) * 3


def test_three_specs_keep_their_order_and_their_colons_and_slashes():
    specs = ("openai:qwen3:8b", "local:owner/model-GGUF:Q4_K_M", "claude-code:opus")
    assert parse_specs(", ".join(specs)) == specs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing"),
        ("openai:a,,openai:b", "missing"),
        ("openai:a,openai:b", "names 2 models"),
        ("sonnet", "names no provider"),
        ("gemini:pro", "unknown provider 'gemini'"),
        ("anthropic: ", "no name"),
        ("openai:a\0b", "control character"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_specs(text)


def test_only_claude_has_a_cheaper_model():
    assert cheaper("anthropic:claude-opus-5-6") == "anthropic:claude-haiku-5-5"
    assert cheaper("claude-code:sonnet") == "claude-code:haiku"
    assert cheaper("openai:qwen3:8b") == "openai:qwen3:8b"
    assert cheaper(AUTO_EMBEDDED) == AUTO_EMBEDDED
