"""What an import takes in, and what a second one changes."""

import codecs

import pytest

from roundtable.base.errors import Forbidden, InvalidInput
from roundtable.client import Request
from tests.memory.helpers import QUEUE, by_source, counts, queue_record, reasons, text


def test_a_file_is_listed_with_its_title_status_date_and_path(client, repo):
    assert counts(client.import_records(queue_record(repo))) == (1, 0, 0)
    [entry] = client.memory()
    assert entry["title"] == "Keep the job queue in the database"
    assert (entry["kind"], entry["status"], entry["date"]) == ("record", "accepted", "2025-01-15")
    assert entry["source"] == QUEUE


def test_a_folder_is_read_with_its_subfolders_but_not_hidden_or_installed_ones(client, repo):
    for folder in ("", "2024/", ".trash/", "node_modules/x/"):
        repo.write(f"notes/{folder}a.md", text("A"))
    client.import_records(repo.path / "notes")
    assert set(by_source(client)) == {"notes/a.md", "notes/2024/a.md"}


def test_a_second_import_changes_nothing(client, repo):
    file = queue_record(repo)
    assert counts(client.import_records(file.parent, file)) == (1, 0, 0)
    before = client.memory()
    assert counts(client.import_records(file.parent)) == (0, 1, 0)
    assert client.memory() == before


def test_a_persons_import_takes_in_edits_renames_and_deletions(client, repo):
    files = [repo.record(f"000{number}-r.md", f"Rule {number}", "Yes.") for number in (1, 2, 3)]
    client.import_records()
    repo.record("0001-r.md", "Rule on zebras", "No.")
    files[1].rename(files[1].with_name("0002-new.md"))
    files[2].unlink()
    assert counts(client.import_records()) == (2, 0, 2)
    assert set(by_source(client)) == {"docs/adr/0001-r.md", "docs/adr/0002-new.md"}
    assert [entry["source"] for entry in client.search("zebras")] == ["docs/adr/0001-r.md"]


def test_a_renamed_folder_leaves_no_copies_behind(client, repo):
    folder = queue_record(repo).parent
    client.import_records()
    folder.rename(folder.with_name("decisions"))
    report = client.import_records()
    assert (set(by_source(client)), report["skipped"]) == ({"docs/decisions/0001-queue.md"}, [])


def test_importing_a_folder_removes_nothing_that_it_does_not_read(client, repo):
    client.import_records(repo.write("docs/adr-old/a.md", text("A")), repo.write("docs/adr/.old/b.md", text("B")))
    assert counts(client.import_records(queue_record(repo).parent)) == (1, 0, 0)


def test_from_a_subfolder_a_relative_path_names_the_same_record(daemon, client, repo):
    folder = queue_record(repo).parent
    assert daemon.run("import", "adr", "--json", cwd=folder.parent).json["imported"] == 1
    assert counts(daemon.client(folder).import_records()) == (0, 1, 0)
    assert set(by_source(client)) == {QUEUE}


def test_only_a_person_imports_from_outside_the_repository(client, agent, tmp_path):
    file = tmp_path / "outside.md"
    file.write_text(text("A"))
    with pytest.raises(Forbidden, match="Only a person"):
        agent.import_records(file)
    client.import_records(file)
    assert set(by_source(client)) == {str(file)}


def test_with_a_project_name_records_go_to_that_project_alone(daemon, client, repo, tmp_path):
    queue_record(repo)
    named = daemon.client(repo.path, project=tmp_path.name)
    assert named.import_records()["project"] == tmp_path.name
    assert len(daemon.client(project=tmp_path.name).search("queue")) == 1
    assert client.memory() == []


def test_a_missing_path_is_named_and_nothing_is_imported(client, repo):
    with pytest.raises(InvalidInput, match="nowhere"):
        client.import_records(queue_record(repo), repo.path / "nowhere")
    assert client.memory() == []


def test_every_encoding_reads_alike_and_no_file_is_changed(client, repo):
    plain = text("Café rule", "Naïve queues are out.")
    forms = [
        plain.encode(),
        codecs.BOM_UTF8 + plain.encode(),
        plain.replace("\n", "\r\n").encode(),
        plain.encode("utf-16"),
        plain.encode("cp1252"),
    ]
    files = [repo.write(f"docs/adr/000{number}-a.md", form) for number, form in enumerate(forms, start=1)]
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]
    client.import_records()
    assert [(entry["title"], entry["status"]) for entry in client.memory()] == [("Café rule", "accepted")] * 5
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in files] == before


def test_a_secret_is_neither_stored_nor_shown_to_a_seat(daemon, client, repo, model):
    secrets = [f"{start}8Kq2Vx7Lm4Pz9Rt3Wb6" for start in ("imported", "merged", "edited")]
    queue_record(repo, f"Run the job queue with export API_TOKEN={secrets[0]}")
    client.import_records()
    queue_record(repo, f"Run the job queue, as merged, with export API_TOKEN={secrets[1]}")
    repo.commit()
    queue_record(repo, f"Run the job queue, as edited, with export API_TOKEN={secrets[2]}")
    client.ask("Where does the job queue live?", proposal="In Redis.")
    assert "as merged" in model.calls[0].text
    assert "as edited" in model.calls[0].text
    seen = daemon.stored_bytes() + "".join(call.text for call in model.calls).encode()
    assert [secret for secret in secrets if secret.encode() in seen] == []


def test_a_decision_written_out_does_not_come_back_as_a_document(client, repo):
    queue_record(repo)
    repo.commit()
    client.import_records()
    gate = client.ask("May we cache pages?", proposal="Cache them for a minute.")
    repo.write("docs/adr/0002-cache.md", client.send(Request("GET", f"/v1/gates/{gate['id']}/madr"))["text"])
    assert gate["id"] in reasons(client.import_records())["docs/adr/0002-cache.md"]
    repo.commit()
    assert set(by_source(client)) == {QUEUE, f"decision:{gate['id']}"}
