"""From a model's name to a GGUF file on this machine."""

import fcntl
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from huggingface_hub import constants

from roundtable.models.embedded import hub
from roundtable.models.embedded.convert import CONVERTER_VERSION, check_convertible, convert
from roundtable.models.interface import ModelFailure, Progress
from roundtable.protocol.values import digest

_HUB_NAME = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?::(?P<wanted>.+)|/(?P<file>.+\.gguf))?")
_GGUF_SHARD = re.compile(r"-(\d{5})-of-(\d{5})\.gguf$")
_SAFETENSORS = re.compile(r"model(-\d{5}-of-\d{5})?\.safetensors")
_SHARD = re.compile(r"(.*)-\d{5}-of-(\d{5})(\.\w+)")
_PREFERRED_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0")
_NEEDED_BESIDE_TENSORS = ("config.json", "tokenizer.json", "tokenizer_config.json")
_FILES_SHOWN = 12


def obtain(name: str, models_dir: Path, show: Callable[[Progress], None]) -> Path:
    source = _on_this_machine(name)
    if source is None:
        repository, wanted = _hub_name(name)
        source = _download(repository, _choose(repository, hub.list_files(repository), wanted), show)
    if source[0].suffix == ".gguf":
        return source[0]
    return _converted(name, source, models_dir, show)


def describe(name: str) -> str:
    if _on_this_machine(name):
        return f"{name} is on this machine."
    repository, wanted = _hub_name(name)
    size = hub.size_of(repository, _choose(repository, hub.list_files(repository), wanted))
    return f"{name} will be downloaded on first use ({hub.readable_size(size)})."


def _on_this_machine(name: str) -> list[Path] | None:
    """The model's files, from a path or the hub's cache. Asks no server, so a downloaded model works offline."""
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if path.is_file():
        if path.suffix != ".gguf":
            raise ModelFailure("denied", f"{name} is not a .gguf file. For safetensors, name their folder.")
        return [path]
    if path.is_dir():
        return [path / file for file in _choose(name, _files_in(path), None)]
    repository, wanted = _hub_name(name)
    hub.remove_abandoned_downloads(repository)
    if snapshot := hub.cached_snapshot(repository):
        try:
            return [snapshot / file for file in _choose(repository, _files_in(snapshot), wanted)]
        except ModelFailure:
            return None  # not all of it, or another quantisation
    return None


def _files_in(folder: Path) -> list[str]:
    return [
        str(path.relative_to(folder)) for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file()
    ]


def _hub_name(name: str) -> tuple[str, str | None]:
    found = _HUB_NAME.fullmatch(name)
    if found is None or found["repository"].endswith(".gguf"):
        raise ModelFailure(
            "denied", f"{name} is neither a file or folder that the daemon can see nor a hub name like OWNER/MODEL."
        )
    return found["repository"], found["wanted"] or found["file"]


def _choose(place: str, files: Collection[str], wanted: str | None) -> list[str]:
    """The files of one whole model: a GGUF with its first shard first, or safetensors after their settings."""
    models = sorted(file for file in files if _starts_a_gguf_model(file))
    tensors = sorted(file for file in files if _SAFETENSORS.fullmatch(file))
    if models or wanted:
        chosen = _shards(_choose_gguf(place, models, wanted))
    elif tensors:
        template = [file for file in files if file == "chat_template.jinja"]
        chosen = [*_NEEDED_BESIDE_TENSORS, *template, *_shards(tensors[0])]
    else:
        raise ModelFailure("denied", f"{place} holds no .gguf file and no model.safetensors.")
    if missing := [file for file in chosen if file not in files]:
        raise ModelFailure("denied", f"{place} lacks {', '.join(missing)}.")
    return chosen


def _starts_a_gguf_model(file: str) -> bool:
    shard = _GGUF_SHARD.search(file)
    return file.endswith(".gguf") and "mmproj" not in file.lower() and (shard is None or int(shard[1]) == 1)


def _choose_gguf(place: str, models: list[str], wanted: str | None) -> str:
    if wanted in models:
        return wanted
    if wanted is None and len(models) == 1:
        return models[0]
    for quant in [wanted] if wanted else _PREFERRED_QUANTS:
        pattern = re.compile(rf"(^|[-._/]){re.escape(quant)}(-\d{{5}}-of-\d{{5}})?\.gguf$", re.IGNORECASE)
        if matching := [model for model in models if pattern.search(model)]:
            return min(matching, key=len)
    shown = ", ".join(models[:_FILES_SHOWN]) or "none"
    problem = f"has no GGUF file for {wanted}" if wanted else "has several GGUF files; name one"
    raise ModelFailure("denied", f"{place} {problem}. Its GGUF files: {shown}.")


def _shards(first: str) -> list[str]:
    if sharded := _SHARD.fullmatch(first):
        stem, count, suffix = sharded.groups()
        return [f"{stem}-{number:05}-of-{count}{suffix}" for number in range(1, int(count) + 1)]
    return [first]


def _download(repository: str, files: list[str], show: Callable[[Progress], None]) -> list[Path]:
    download = hub.Download(repository, hub.size_of(repository, files), show)
    paths = []
    for file in files:
        paths.append(download.fetch(file))
        if file == "config.json":  # before gigabytes that would be of no use
            check_convertible(repository, paths[-1])
    return paths


def _converted(name: str, source: list[Path], models_dir: Path, show: Callable[[Progress], None]) -> Path:
    identity = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in source]
    file_name = f"{digest(CONVERTER_VERSION, identity)}.gguf"
    shared_dir = Path(constants.HF_ASSETS_CACHE) / "roundtable" / "converted"
    if (shared_dir / file_name).exists():
        return shared_dir / file_name
    target = (shared_dir if _can_write(shared_dir) else models_dir) / file_name
    target.parent.mkdir(parents=True, exist_ok=True)
    stage = f"Converting {name} to GGUF"
    with target.with_suffix(".lock").open("w") as lock:
        # Another home may be converting the same model. The lock also makes one name for the unfinished file safe.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            show(Progress(stage))
            unfinished = target.with_suffix(".unfinished")
            try:
                convert(name, source, unfinished, lambda done, total: show(Progress(stage, done, total)))
                with unfinished.open("rb") as written:
                    os.fsync(written.fileno())
                unfinished.replace(target)
            except (ValueError, LookupError, TypeError) as error:
                raise ModelFailure("denied", f"{name} could not be converted to GGUF: {error!r}") from None
            finally:
                unfinished.unlink(missing_ok=True)
    return target


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
