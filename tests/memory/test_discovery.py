"""An import with no path finds the records."""

import pytest

from roundtable.base.errors import InvalidInput
from tests.memory.helpers import QUEUE, by_source, queue_record, text


@pytest.mark.parametrize(
    "source",
    [
        "0001-queue.md",
        "docs/adr/0001-queue.md",
        "doc/Decisions/queue.md",
        "docs/adr/0001-queue/README.md",
        "why/ADR-001-queue.md",
        "team notes/queue.md",
    ],
)
def test_records_are_found_wherever_they_are_kept(client, repo, source):
    repo.write(source, text("Queue"))
    repo.write("guide/01-install.md", "# Install\n\nRun the installer.\n")
    client.import_records()
    assert set(by_source(client)) == {source}


def test_ignored_and_vendored_records_are_not_the_projects_own(client, repo):
    queue_record(repo)
    repo.write(".gitignore", "build/\n")
    for folder in ("build", "vendor/lib", "tests/fixtures"):
        repo.write(f"{folder}/adr/0001-a.md", text("A"))
    client.import_records()
    assert set(by_source(client)) == {QUEUE}


def test_a_folder_with_an_undecodable_name_does_not_stop_the_search(client, repo):
    queue_record(repo)
    repo.write("caf\udce9/adr/0001-a.md", text("A"))
    assert client.import_records()["imported"] == 1


def test_a_repository_without_records_is_told_what_to_do(client):
    with pytest.raises(InvalidInput, match="roundtable import PATH"):
        client.import_records()
