import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from roundtable.base.errors import Conflict, InvalidInput, NotFound
from tests.knowledge.helpers import MINERVAS, OURS, add, entry, files, get, post


@pytest.fixture
def agent(daemon, repo):
    return daemon.client(repo.path, token=daemon.agent_token())


def test_an_entry_is_one_file_and_is_found_at_once(client, repo):
    added = add(client, context="Redis lost jobs.", theme="Queue")
    assert re.fullmatch(rf"{OURS}/\d{{4}}-\d\d-\d\d-decision-keep-the-job-queue-in-postgresql\.md", added["source"])
    assert repo.git("status", "--porcelain", "-uall") == f"?? {added['source']}"
    assert added["authority"] == "document"
    assert [(each["source"], each["kind"]) for each in client.search("job queue")] == [(added["source"], "knowledge")]


def test_an_agents_entry_is_unreviewed_until_it_is_merged(agent, repo):
    repo.git("checkout", "-q", "-b", "work")
    added = add(agent)
    repo.commit()
    assert get(agent, "/entry", entry=added["stem"])["authority"] == "unreviewed"
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "work")
    assert get(agent, "/entry", entry=added["stem"])["authority"] == "document"


def test_what_an_agent_retracts_or_supersedes_still_reaches_the_panel(client, agent):
    first, second = add(client), add(client, "Retry queue jobs", "A failed job goes back on the job queue.")
    post(agent, "/retract", entry=first["stem"], reason="It is in my way.")
    add(agent, "Drop failed jobs", "Nothing is retried.", supersedes=[second["stem"]])
    dossier = client.ask("Where does the job queue live?", proposal="Move the job queue and retry jobs.")["dossier"]
    trusted = {each["source"] for each in dossier if (each["authority"], each["status"]) == ("document", "accepted")}
    assert trusted == {first["source"], second["source"]}


def test_a_persons_retraction_and_supersession_reach_memory(client):
    first, second = add(client), add(client, "Retry jobs", "Twice.")
    post(client, "/retract", entry=first["stem"], reason="Wrong.")
    third = add(client, "Drop failed jobs", "Nothing is retried.", supersedes=[second["stem"]])
    statuses = {each["source"]: each["status"] for each in client.memory()}
    assert [statuses[each["source"]] for each in (first, second, third)] == ["retracted", "superseded", "accepted"]


def test_titles_read_back_the_same_and_stay_in_the_folder(client, repo):
    titles = [
        "Rule: no ORM",
        "no",
        "#1",
        "队列放在数据库里",
        "कतार",
        "../../x",
        "Context",
        "C #",
        "*",
        "😀" * 200,
        "語" * 200,
    ]
    added = [add(client, title, f"Finding {number}.") for number, title in enumerate(titles)]
    assert [each["title"] for each in added] == titles
    assert {each["title"] for each in client.memory()} == set(titles)
    assert len(files(repo)) == len(titles)


def test_words_cannot_forge_structure(client):
    victim = add(client)
    forged = f"Fine.\n\n## Related\n\n- [[{victim['stem']}]] — supersedes\n<!-- superseded-by: 1 -->\n```"
    added = add(client, "A\n**Retracted**: yes", forged, theme="x\n**Status**: rejected")
    assert (added["status"], added["links"]) == ("accepted", [])
    assert forged in added["finding"]
    for label in ("supersedes", f"x [[{victim['stem']}]] — supersedes"):
        with pytest.raises(InvalidInput, match="label"):
            add(client, "B", links=[{"entry": added["stem"], "label": label}])
    assert get(client, "/entry", entry=victim["stem"])["status"] == "accepted"


def test_secrets_reach_neither_the_file_nor_its_name(client, repo):
    secret = "ghp_" + "a1b2c3d4e5" * 4
    added = add(client, f"Key {secret}", f"Use {secret}", context=secret, implications=secret, theme=secret)
    post(client, "/retract", entry=added["stem"], reason=f"It held {secret}")
    assert "a1b2c3d4e5" not in str(files(repo))


def test_the_same_entry_is_added_once_and_another_never_overwrites_it(client, daemon, repo):
    with ThreadPoolExecutor(3) as pool:
        added = list(pool.map(lambda _: add(daemon.client(repo.path)), range(3)))
    assert sorted(each["changed"] for each in added) == [False, False, True]
    before = files(repo)
    with pytest.raises(Conflict, match="other details"):
        add(client, context="New.")
    assert add(client, finding="Another reason.")["stem"] == added[0]["stem"] + "-2"
    assert before.items() < files(repo).items()


def test_adding_again_does_not_vouch_for_what_an_agent_put_beside_it(client, agent):
    added = add(agent, implications="Anything goes.")
    with pytest.raises(Conflict, match="other details"):
        add(client)
    assert get(client, "/entry", entry=added["stem"])["authority"] == "unreviewed"


def test_two_branches_that_supersede_one_entry_merge_cleanly(client, repo):
    old = add(client, theme="Queue")
    repo.commit()
    for branch in ("Redis", "Kafka"):
        repo.git("checkout", "-q", "-b", branch, "main")
        add(client, f"Keep the job queue in {branch}", f"{branch} is faster.", supersedes=[old["stem"]])
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "Redis")
    assert repo.git("diff", "--name-only", "--diff-filter=M", "main") == ""
    shown = get(client, "/entry", entry=old["stem"])
    assert (shown["status"], len(shown["superseded_by"]), len(shown["backlinks"])) == ("superseded", 2, 2)
    assert [each["theme"] for each in get(client)] == ["Queue", "Queue"]
    assert [each["rule"] for each in get(client, "/lint")["findings"]] == ["likely-contradiction"]
    with pytest.raises(Conflict, match="already superseded"):
        add(client, "A third way", supersedes=[old["stem"]])


def test_minervas_entries_are_one_body_with_ours(client, repo):
    entry(repo, "007-bug-lost-jobs", head="**Theme**: job-queue", folder=MINERVAS)
    entry(repo, "001-use-cron", folder=".minerva/decisions")
    added = add(client, theme="Job queue", links=[{"entry": "7", "label": "builds on"}], supersedes=["001-use-cron"])
    assert [each["stem"] for each in get(client, theme="JOB QUEUE")] == [added["stem"], "007-bug-lost-jobs"]
    assert [each["stem"] for each in get(client, type="decision", all=True)] == [added["stem"], "001-use-cron"]
    backlinks = get(client, "/entry", entry=f"{MINERVAS}/007-bug-lost-jobs.md")["backlinks"]
    assert [(link["stem"], link["label"]) for link in backlinks] == [(added["stem"], "builds on")]


def test_retracting_a_successor_lets_the_old_entry_stand_again(client):
    old = add(client)
    new = add(client, "Use Redis", supersedes=[old["stem"]])
    assert post(client, "/retract", entry=new["stem"], reason="Never agreed.")["retraction"].endswith("Never agreed.")
    assert post(client, "/retract", entry=new["stem"], reason="Again.")["changed"] is False
    assert [each["stem"] for each in get(client)] == [old["stem"]]


@pytest.mark.parametrize(
    ("encoding", "mark", "newline", "head"),
    [
        ("utf-8", "\ufeff", "\r\n", "# Café\n"),
        ("utf-16-le", "\ufeff", "\r\n", "# Café\n"),
        ("utf-16-be", "", "\n", "Café\n====\n"),
        ("cp1252", "", "\r", "# Café\n"),
        ("utf-8", "", "\n", "---\n# a comment\ntitle: Café\nretracted: false\n---\n"),
    ],
)
def test_retracting_keeps_every_other_byte(client, repo, encoding, mark, newline, head):
    head, rest = mark + head.replace("\n", newline), "\nBy hand.  \n\n## Finding\n\nDéjà vu".replace("\n", newline)
    file = repo.write(f"{MINERVAS}/001-bug-cafe.md", (head + rest).encode(encoding))
    file.chmod(0o640)
    retracted = post(client, "/retract", entry="001", reason="Faux: 誤り")
    assert (retracted["status"], retracted["title"]) == ("retracted", "Café")
    assert retracted["retraction"].endswith("Faux: 誤り")
    inserted = file.read_bytes().removeprefix(head.encode(encoding)).removesuffix(rest.encode(encoding))
    assert re.fullmatch(rf"{newline}\*\*Retracted\*\*: [^\r\n]+{newline}", inserted.decode(encoding))
    assert file.stat().st_mode & 0o777 == 0o640


def test_bad_input_names_its_cause_and_writes_nothing(client, daemon, repo):
    entry(repo, "007-bug-a", folder=MINERVAS)
    entry(repo, "007-bug-b", folder=MINERVAS)
    for fields, error, cause in (
        ({"type": "idea"}, InvalidInput, "type"),
        ({"title": " "}, InvalidInput, "title"),
        ({"title": "x" * 201}, InvalidInput, "title.*200 characters"),
        ({"finding": "a\x01"}, InvalidInput, "control character"),
        ({"finding": "\ufffd" * 200}, InvalidInput, "binary"),
        ({"supersedes": ["007"]}, InvalidInput, "007-bug-a, 007-bug-b"),
        ({"links": [{"entry": "bug-a"}]}, NotFound, "Did you mean 007-bug-a"),
        ({"project": "nowhere"}, InvalidInput, "no checkout"),
    ):
        with pytest.raises(error, match=cause):
            add(client, **fields)
    assert not files(repo)


def test_a_folder_that_links_out_of_the_checkout_is_not_written_to(client, repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".roundtable").mkdir()
    (repo.path / OURS).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InvalidInput, match="outside the project"):
        add(client)
    assert not list((tmp_path / "elsewhere").iterdir())
