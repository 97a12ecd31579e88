from roundtable.client import Request
from tests.support.daemon import Repository

QUEUE = "docs/adr/0001-queue.md"


def text(title, decision="We do it.", status="Accepted"):
    return f"# {title}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"


def queue_record(repo, decision="The job queue lives in PostgreSQL."):
    return repo.record("0001-queue.md", "Keep the job queue in the database", decision)


def by_source(client):
    """Of a file with two entries, the trusted one."""
    return {entry["source"]: entry for entry in sorted(client.memory(), key=lambda each: each["id"][0] != "u")}


def sources_found(client, query):
    return [entry["source"] for entry in client.search(query)]


def whole(client, entry_id):
    return client.send(Request("GET", f"/v1/memory/{entry_id}"))


def counts(report):
    return report["imported"], report["unchanged"], report["removed"]


def reasons(report):
    return {each["path"]: each["reason"] for each in report["skipped"]}


def dossier(client, question="Where does the job queue live?", proposal="Move the job queue to Redis."):
    """The passages from files."""
    gate = client.ask(question, proposal=proposal)
    assert gate["state"] == "decided", gate["escalation"]
    return [passage for passage in gate["dossier"] if not passage["source"].startswith("decision:")]


def clone(repo, name, *options):
    path = repo.path.parent / name
    repo.git("clone", "-q", *options, repo.path.as_uri(), path)
    return Repository(path)
