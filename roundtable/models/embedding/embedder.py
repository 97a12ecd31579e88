"""Getting an embedding model ready, without holding up the daemon."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import anyio.to_thread

from roundtable.models.children import run_child
from roundtable.models.embedded.messages import HubUnavailable
from roundtable.models.embedding.files import ModelFiles
from roundtable.models.interface import ModelFailure
from roundtable.protocol.values import digest

if TYPE_CHECKING:
    from roundtable.models.embedding.encoder import Encoder

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L12-v2"
_DOWNLOAD_SECONDS = 1800


def chosen_model(environ: Mapping[str, str]) -> str | None:
    """A name on the hub or a folder's absolute path; None if embeddings are switched off."""
    name = {**os.environ, **environ}.get("ROUNDTABLE_EMBEDDINGS", "").strip() or DEFAULT_MODEL
    return None if name.lower() == "off" else name


async def load(name: str, own_folder: Path, environ: Mapping[str, str]) -> "Encoder":
    """Raises ModelFailure."""
    last_time = own_folder / f"embedding-{digest(name, environ.get('HF_HOME'))}.json"
    if not Path(name).is_absolute():  # a folder's files can change
        with suppress(OSError, ValueError, ModelFailure):
            return await anyio.to_thread.run_sync(lambda: _open(ModelFiles.model_validate_json(last_time.read_bytes())))
    files = await _fetch(name, own_folder, environ)
    with suppress(OSError):
        own_folder.mkdir(parents=True, exist_ok=True)  # noqa: ASYNC240
        last_time.write_text(files.model_dump_json())
    return await anyio.to_thread.run_sync(_open, files)


async def _fetch(name: str, own_folder: Path, environ: Mapping[str, str]) -> ModelFiles:
    command = [sys.executable, "-m", "roundtable.models.embedding.fetching", name, str(own_folder)]
    package_parent = str(Path(__file__).parents[3])
    try:
        with anyio.fail_after(_DOWNLOAD_SECONDS):
            async with run_child(command, {**os.environ, **environ}, package_parent, b"") as child:
                async for report in child.events():
                    if "failed" in report:
                        raise (HubUnavailable if report.get("hub") else ModelFailure)("denied", report["failed"])
                    return ModelFiles(**report)
                raise ModelFailure("denied", f"Its download ended with {await child.last_words()}")
    except TimeoutError:
        raise ModelFailure("outage", "Its download did not finish.") from None
    except OSError as error:
        raise ModelFailure("denied", f"Its download could not be started: {error}") from None


def _open(files: ModelFiles) -> "Encoder":
    try:
        from roundtable.models.embedding.encoder import Encoder

        return Encoder(files)
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise ModelFailure("denied", f"It could not be loaded: {error}") from None
