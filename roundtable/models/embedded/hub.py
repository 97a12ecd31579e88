"""The Hugging Face hub and its cache on this machine."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import tqdm

from roundtable.models import failures
from roundtable.models.embedded.messages import HubUnavailable
from roundtable.models.interface import ModelFailure, Progress

_REPORT_SECONDS = 0.1
_ABANDONED_SECONDS = 600


def cached_snapshot(repository: str) -> Path | None:
    folder = _cache_folder(repository)
    try:
        return folder / "snapshots" / (folder / "refs" / "main").read_text().strip()
    except OSError:
        return None


def remove_abandoned_downloads(repository: str) -> None:
    """The library never resumes or removes the partial file of a process that was killed."""
    for partial in _cache_folder(repository).glob("blobs/*.incomplete"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


def list_files(repository: str) -> list[str]:
    with _as_failures(repository):
        info = huggingface_hub.model_info(repository, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return [file.rfilename for file in info.siblings or []]


def size_of(repository: str, files: list[str]) -> int:
    with _as_failures(repository):
        urls = [huggingface_hub.hf_hub_url(repository, file) for file in files]
        return sum(huggingface_hub.get_hf_file_metadata(url).size or 0 for url in urls)


def readable_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"


class Download:
    """Several files, shown as one count of bytes."""

    def __init__(self, repository: str, total_bytes: int, show: Callable[[Progress], None]) -> None:
        self._repository = repository
        self._total_bytes = total_bytes
        self._show = show
        self._finished_bytes = 0
        self._shown_at = 0.0

    def fetch(self, file: str) -> Path:
        self._report(0)
        with _as_failures(self._repository):
            path = Path(huggingface_hub.hf_hub_download(self._repository, file, tqdm_class=_counter(self._advance)))
        self._finished_bytes += path.stat().st_size
        self._report(0)
        return path

    def _advance(self, file_bytes: int) -> None:
        if time.monotonic() - self._shown_at > _REPORT_SECONDS:
            self._report(file_bytes)

    def _report(self, file_bytes: int) -> None:
        self._shown_at = time.monotonic()
        stage = f"Downloading {self._repository} ({readable_size(self._total_bytes)})"
        self._show(Progress(stage, min(self._finished_bytes + file_bytes, self._total_bytes), self._total_bytes))


def _counter(advance: Callable[[int], None]) -> type[tqdm]:
    class Counter(tqdm):
        """A progress bar that draws nothing. Xet downloads count bytes received and bytes written separately."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._written = options.get("initial", 0)
            self._received = 0

        def update(self, n: float | None = 1) -> None:
            self._written += int(n or 0)
            advance(max(self._written, self._received))

        def update_transfer(self, n: int) -> None:
            self._received += n
            advance(max(self._written, self._received))

        def set_transfer_postfix_str(self, text: str, refresh: bool = False) -> None:
            """Called on any bar that has `update_transfer`."""

    return Counter


def _cache_folder(repository: str) -> Path:
    return Path(constants.HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}"


@contextmanager
def _as_failures(repository: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise ModelFailure("denied", f"{repository} is not a name that the hub takes: {error}") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        said = _clean(error.server_message or error.response.reason_phrase)
        raise HubUnavailable(
            failures.status_kind(status, ""), f"The hub refused {repository} ({status}: {said})."
        ) from None
    except (
        httpx2.HTTPError,
        errors.OfflineModeIsEnabled,
        errors.LocalEntryNotFoundError,
        errors.FileMetadataError,
        errors.XetDownloadError,
        ValueError,  # a captive portal's page in place of JSON
    ) as error:
        said = _clean(str(error) or type(error).__name__)
        raise HubUnavailable("outage", f"The hub could not be reached for {repository} ({said}).") from None


def _clean(text: str) -> str:
    return failures.without_secrets(text, [huggingface_hub.get_token() or ""]).rstrip(".")
