"""The real runtime, with a tiny random model and a hub on loopback."""

import hashlib
import json
import os
import sys
from http.client import HTTPConnection

import anyio
import psutil
import pytest

from roundtable.models.embedded.auto import DEFAULT_MODEL, FALLBACK_MODEL
from roundtable.models.embedded.convert import convert
from roundtable.models.specs import AUTO_EMBEDDED
from tests.models.helpers import closed_port_url, descendants, failure_of, is_alive, prompt, until
from tests.models.tiny_llama import CONTEXT_TOKENS, write_tiny_llama
from tests.support.loopback import Answer

pytestmark = pytest.mark.anyio
DEFAULT_REPOSITORY = DEFAULT_MODEL.partition(":")[0]
COMMIT = "c" * 40


@pytest.fixture
def environ(server, tmp_path):
    return {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": server.url}


@pytest.fixture
def folder(tmp_path):
    return write_tiny_llama(tmp_path / "tiny")


@pytest.fixture
def gguf_file(folder, tmp_path):
    convert("tiny", sorted(folder.iterdir()), tmp_path / "tiny.gguf", lambda done, total: None)
    return tmp_path / "tiny.gguf"


def publish(server, repository, files):
    listing = {"id": repository, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
    server.routes[f"/api/models/{repository}"] = listing
    for name, content in files.items():
        headers = {"x-repo-commit": COMMIT, "etag": f'"{hashlib.sha256(content).hexdigest()}"'}
        server.routes[f"/{repository}/resolve/main/{name}"] = Answer(body=content, headers=headers)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def hosts(processes):
    return [process for process in processes if "roundtable.models.embedded.host" in process.cmdline()]


async def choice_of(model):
    schema = {"type": "object", "properties": {"choice": {"enum": ["accept", "reject"]}}}
    return json.loads((await model.complete(prompt(reply_schema=schema))).text)["choice"]


async def test_a_folder_is_converted_once_for_all_homes(open_catalog, environ, folder, tmp_path):
    models = [open_catalog(**environ).get(f"local:{folder}") for _ in range(2)]
    async with anyio.create_task_group() as homes:
        for model in models:
            homes.start_soon(model.prepare)
    (converted,) = (tmp_path / "hf").rglob("*.gguf")
    written = converted.stat().st_mtime_ns
    capacity = await open_catalog(**environ).get(f"local:{folder}").prepare()
    assert (capacity.context_tokens, capacity.embedded) == (CONTEXT_TOKENS, True)
    assert converted.stat().st_mtime_ns == written
    assert await choice_of(models[0]) in ("accept", "reject")


async def test_llama_3_position_scaling_loads_and_a_cache_that_cannot_be_written_is_no_obstacle(open_catalog, tmp_path):
    factors = {"factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 512}
    folder = write_tiny_llama(tmp_path / "scaled", rope_scaling={"rope_type": "llama3", **factors})
    await open_catalog(HF_HOME=str(folder / "config.json")).get(f"local:{folder}").prepare()
    assert len(list((tmp_path / "models").glob("*.gguf"))) == 1


async def test_what_does_not_fit_is_too_large_and_never_cut(open_catalog, environ, gguf_file):
    model = open_catalog(**environ).get(f"local:{gguf_file}")
    assert (await failure_of(model.complete(prompt(shared="x" * 5000)))).fault.kind == "too_large"
    endless = {"type": "array", "minItems": 5, "items": {"const": "again " * 50}}
    crowded = prompt(shared="x" * (CONTEXT_TOKENS - 300), reply_schema=endless)
    failure = await failure_of(model.complete(crowded))
    assert failure.fault.kind == "too_large"
    assert failure.usage.output_tokens > 0
    assert (await failure_of(model.complete(prompt(max_output_tokens=5)))).fault.kind == "cut_off"


async def test_the_server_is_on_loopback_and_wants_its_key(open_catalog, environ, gguf_file):
    before = descendants()
    await open_catalog(**environ).get(f"local:{gguf_file}").prepare()
    (host,) = hosts(descendants() - before)
    (address,) = [each.laddr for each in host.net_connections() if each.status == psutil.CONN_LISTEN]
    assert address.ip == "127.0.0.1"
    connection = HTTPConnection(*address)
    connection.request("POST", "/v1/chat/completions", "{}")
    assert connection.getresponse().status == 401
    connection.close()


async def test_a_crashed_server_is_started_again_and_close_ends_it(open_catalog, environ, gguf_file):
    before, catalog = descendants(), open_catalog(**environ)
    model = catalog.get(f"local:{gguf_file}")
    await model.prepare()
    first = descendants() - before
    hosts(first)[0].kill()
    await until(lambda: not any(map(is_alive, first)))
    assert await choice_of(model) in ("accept", "reject")
    await catalog.close()
    assert descendants() - before == set()


async def test_the_server_dies_with_a_killed_daemon_and_holds_none_of_its_files(environ, gguf_file, tmp_path):
    program = """
import anyio, os, pathlib, sys
from roundtable.models.catalog import Catalog
async def main():
    os.set_inheritable(os.open(sys.argv[2], os.O_CREAT), True)
    await Catalog(os.environ, pathlib.Path("unused")).get(sys.argv[1]).prepare()
    print("ready", flush=True)
    await anyio.sleep_forever()
anyio.run(main)
"""
    lock = str(tmp_path / "daemon.lock")
    command = [sys.executable, "-c", program, f"local:{gguf_file}", lock]
    async with await anyio.open_process(command, env=environ) as daemon:
        await daemon.stdout.receive()
        children = psutil.Process(daemon.pid).children(recursive=True)
        held = [file.path for child in children for file in child.open_files()]
        serving = hosts(children)
        daemon.kill()
    assert serving
    assert lock not in held
    await until(lambda: not any(map(is_alive, children)))


async def test_auto_downloads_the_default_once_and_then_needs_no_hub(server, open_catalog, environ, gguf_file):
    files = {"m-Q8_0.gguf": b"other", "mmproj-Q4_K_M.gguf": b"other", "model-Q4_K_M.gguf": gguf_file.read_bytes()}
    publish(server, DEFAULT_REPOSITORY, files)
    before, catalog = descendants(), open_catalog(**environ)
    auto = catalog.get(AUTO_EMBEDDED)
    assert "will be downloaded on first use (1 MB)" in await auto.check()
    async with anyio.create_task_group() as seats:
        for _ in range(5):
            seats.start_soon(auto.prepare)
    capacity = await auto.prepare()
    assert (capacity.spec, catalog.notices, catalog.progress) == (f"local:{DEFAULT_MODEL}", [], None)
    assert await catalog.get(capacity.spec).prepare() is capacity
    assert len(hosts(descendants() - before)) == 1

    server.paths.clear()
    assert await open_catalog(**environ).get(AUTO_EMBEDDED).prepare() == capacity
    assert server.paths == []


async def test_auto_falls_back_with_a_notice_also_offline(server, open_catalog, environ, folder):
    server.routes[f"/api/models/{DEFAULT_REPOSITORY}"] = Answer(status=403, body={"error": "Not for you"})
    publish(server, FALLBACK_MODEL, contents(folder))
    offline = environ | {"HF_ENDPOINT": closed_port_url()}
    for variables, reason in [(environ, "403: Not for you"), (offline, "could not be reached")]:
        catalog = open_catalog(**variables)
        assert (await catalog.get(AUTO_EMBEDDED).prepare()).spec == f"local:{FALLBACK_MODEL}"
        assert await choice_of(catalog.get(AUTO_EMBEDDED)) in ("accept", "reject")
        (notice,) = catalog.notices
        assert all(part in notice for part in (DEFAULT_REPOSITORY, reason, FALLBACK_MODEL))


async def test_when_nothing_downloads_auto_starts_from_the_default_again(server, open_catalog, environ, gguf_file):
    catalog = open_catalog(**environ)
    message = str(await failure_of(catalog.get(AUTO_EMBEDDED).prepare()))
    assert DEFAULT_REPOSITORY in message
    assert FALLBACK_MODEL in message
    publish(server, DEFAULT_REPOSITORY, {"m-Q4_K_M.gguf": gguf_file.read_bytes()})
    assert (await catalog.get(AUTO_EMBEDDED).prepare()).spec == f"local:{DEFAULT_MODEL}"
    assert catalog.notices == []


async def test_a_named_model_never_falls_back(server, open_catalog, environ, folder):
    publish(server, FALLBACK_MODEL, contents(folder))
    catalog = open_catalog(**environ)
    fault = (await failure_of(catalog.get(f"local:{DEFAULT_MODEL}").prepare())).fault
    assert (fault.kind, catalog.notices) == ("denied", [])
    assert f"refused {DEFAULT_REPOSITORY} (404" in fault.message


async def test_a_download_shows_its_size_outlasts_its_caller_and_ends_on_close(server, open_catalog, environ):
    publish(server, "owner/big", {"big-00001-of-00002.gguf": b"a" * 2_000_000, "big-00002-of-00002.gguf": b"b"})
    # The promised rest of the second file never comes.
    server.routes["/owner/big/resolve/main/big-00002-of-00002.gguf"].headers["content-length"] = 2_498_000_000
    before, catalog = descendants(), open_catalog(**environ, HF_HUB_DOWNLOAD_TIMEOUT="3600")
    async with anyio.create_task_group() as caller:
        caller.start_soon(catalog.get("local:owner/big").prepare)
        await until(lambda: catalog.progress)
        caller.cancel_scope.cancel()
    await until(lambda: catalog.progress.done_bytes >= 2_000_000)
    assert (catalog.progress.stage, catalog.progress.total_bytes) == ("Downloading owner/big (2.5 GB)", 2_500_000_000)
    await catalog.close()
    assert (descendants() - before, catalog.progress) == (set(), None)


async def test_an_abandoned_download_is_removed_and_a_live_one_is_kept(open_catalog, environ, tmp_path):
    blobs = tmp_path / "hf/hub/models--owner--big/blobs"
    blobs.mkdir(parents=True)
    for name in ("old.incomplete", "live.incomplete"):
        (blobs / name).touch()
    os.utime(blobs / "old.incomplete", (0, 0))
    await failure_of(open_catalog(**environ).get("local:owner/big").prepare())
    assert [path.name for path in blobs.iterdir()] == ["live.incomplete"]


@pytest.mark.parametrize("name", ["owner/many:q8_0", "owner/many:sub/m.Q8_0.gguf", "owner/many/sub/m.Q8_0.gguf"])
async def test_a_quantisation_or_a_file_can_be_named(server, open_catalog, environ, gguf_file, name):
    publish(server, "owner/many", {"m.Q4_K_M.gguf": b"broken", "sub/m.Q8_0.gguf": gguf_file.read_bytes()})
    assert (await open_catalog(**environ).get(f"local:{name}").prepare()).spec == f"local:{name}"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("{tmp}/nowhere.gguf", "neither a file or folder"),
        ("{tmp}/broken.gguf", "could not load"),
        ("{tmp}/empty", "holds no .gguf file"),
        ("{tmp}/cut", "could not be converted"),
        ("owner/gpt", "architecture GPT2LMHeadModel"),
        ("owner/many:Q2_K", "no GGUF file for Q2_K. Its GGUF files: m.Q8_0.gguf"),
    ],
)
async def test_a_model_that_cannot_run_is_refused_with_its_cause(server, open_catalog, environ, tmp_path, name, cause):
    (tmp_path / "broken.gguf").write_text("no model")
    (tmp_path / "empty").mkdir()
    os.truncate(write_tiny_llama(tmp_path / "cut") / "model.safetensors", 5000)
    publish(server, "owner/gpt", contents(write_tiny_llama(tmp_path / "gpt", architectures=["GPT2LMHeadModel"])))
    publish(server, "owner/many", {"m.Q8_0.gguf": b"x"})
    fault = (await failure_of(open_catalog(**environ).get(f"local:{name.format(tmp=tmp_path)}").prepare())).fault
    assert fault.kind == "denied"
    assert cause in fault.message
    assert list((tmp_path / "hf").rglob("*.gguf")) == []
