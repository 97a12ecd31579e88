import sys

import anyio
import pytest

from roundtable.models.specs import AUTO_EMBEDDED

pytestmark = pytest.mark.anyio


async def test_a_spec_has_one_instance(open_catalog):
    catalog = open_catalog()
    assert catalog.get("openai:a") is catalog.get("openai:a")
    assert catalog.get("openai:a") is not catalog.get("openai:b")


async def test_a_key_is_detected_first(open_catalog):
    assert await open_catalog(ANTHROPIC_API_KEY="key").detect() == "anthropic:claude-sonnet-5-6"


async def test_with_no_key_and_no_claude_command_the_embedded_model_is_detected(open_catalog, tmp_path):
    assert await open_catalog(ANTHROPIC_API_KEY=" ", PATH=str(tmp_path)).detect() == AUTO_EMBEDDED


async def test_another_program_named_claude_is_not_taken_for_a_login(open_catalog, tmp_path):
    (tmp_path / "claude").write_text("#!/bin/sh\necho hello\n")
    (tmp_path / "claude").chmod(0o755)
    assert await open_catalog(PATH=str(tmp_path)).detect() == AUTO_EMBEDDED


async def test_getting_models_imports_no_sdk():
    program = """
import pathlib, sys
from roundtable.models.catalog import Catalog
catalog = Catalog({}, pathlib.Path("unused"))
for spec in ("anthropic:a", "openai:b", "claude-code:c", "local:auto"):
    catalog.get(spec)
print(sorted(sys.modules.keys() & {"anthropic", "openai", "httpx2", "huggingface_hub", "numpy", "xllamacpp"}))
"""
    assert (await anyio.run_process([sys.executable, "-c", program])).stdout.strip() == b"[]"
