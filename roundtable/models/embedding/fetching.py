"""The child process that finds or downloads an embedding model, converts it if need be, and prints where it is."""

import fcntl
import json
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from huggingface_hub import constants

from roundtable.models.embedded import hub
from roundtable.models.embedded.messages import HubUnavailable
from roundtable.models.embedding.files import ModelFiles
from roundtable.models.interface import ModelFailure
from roundtable.protocol.values import digest

_CONVERTER_VERSION = 1
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WEIGHTS, _CONFIG, _TOKENIZER, _POOLING = "model.safetensors", "config.json", "tokenizer.json", "1_Pooling/config.json"


def main() -> None:
    name, own_folder = sys.argv[1:]
    try:
        print(obtain(name, Path(own_folder)).model_dump_json())
    except ModelFailure as failure:
        print(json.dumps({"failed": failure.fault.message, "hub": isinstance(failure, HubUnavailable)}))
    except (OSError, ValueError, KeyError) as error:
        print(json.dumps({"failed": f"Its files could not be used ({type(error).__name__}: {error})."}))


def obtain(name: str, own_folder: Path) -> ModelFiles:
    if Path(name).is_absolute():
        return _ready(_choose_in(Path(name)), own_folder)
    hub.remove_abandoned_downloads(name)
    if snapshot := hub.cached_snapshot(name):
        try:
            return _ready(_choose_in(snapshot), own_folder)
        except ModelFailure:
            pass  # only part of it was downloaded
    download = hub.Download(name, 0, lambda progress: None)
    return _ready(_choose(hub.list_files(name), download.fetch), own_folder)


def _choose_in(folder: Path) -> dict[str, Path]:
    there = [file for file in (*_GRAPHS, _WEIGHTS, _CONFIG, _TOKENIZER, _POOLING) if (folder / file).is_file()]
    return _choose(there, folder.joinpath)


def _choose(there: Collection[str], fetch: Callable[[str], Path]) -> dict[str, Path]:
    """The weights come last, so a download that has them is whole."""
    if _TOKENIZER not in there:
        raise ModelFailure("denied", f"It has no {_TOKENIZER}.")
    files = {file: fetch(file) for file in (_TOKENIZER, _POOLING, _CONFIG) if file in there}
    is_bert = _CONFIG in files and json.loads(files[_CONFIG].read_text()).get("model_type") == "bert"
    for file in (_WEIGHTS, *_GRAPHS) if is_bert else _GRAPHS:
        if file in there:
            return files | {file: fetch(file)}
    raise ModelFailure("denied", f"It has neither an ONNX graph nor a BERT model's {_WEIGHTS}.")


def _ready(files: dict[str, Path], own_folder: Path) -> ModelFiles:
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files.values()]
    identity = digest(_CONVERTER_VERSION, stamps)
    pooling = json.loads(files[_POOLING].read_text()) if _POOLING in files else {}
    graph = next((files[file] for file in _GRAPHS if file in files), None)
    if graph is None:
        try:
            graph = _converted(files, Path(constants.HF_ASSETS_CACHE, "roundtable", "converted", f"{identity}.onnx"))
        except OSError:  # the hub's cache may be read-only
            graph = _converted(files, own_folder / f"{identity}.onnx")
    return ModelFiles(
        identity=identity,
        graph=graph,
        tokenizer=files[_TOKENIZER],
        pools_first_token=bool(pooling.get("pooling_mode_cls_token")),
    )


def _converted(files: dict[str, Path], target: Path) -> Path:
    if target.exists():
        return target
    from roundtable.models.embedding import bert

    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another home may be converting the same model
        if not target.exists():
            unfinished = target.with_suffix(".unfinished")
            bert.convert(files[_WEIGHTS], json.loads(files[_CONFIG].read_text()), unfinished)
            unfinished.replace(target)
    return target


if __name__ == "__main__":
    main()
