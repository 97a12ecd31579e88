from roundtable.client import Request

OURS, MINERVAS = ".roundtable/knowledge", ".minerva/knowledge"


def get(client, path="", **query):
    return client.send(Request("GET", f"/v1/knowledge{path}", client.where | query))


def post(client, path="", **body):
    return client.send(Request("POST", f"/v1/knowledge{path}", body=client.where | body))


def add(client, title="Keep the job queue in PostgreSQL", finding="Jobs commit with their rows.", **more):
    return post(client, **{"type": "decision", "title": title, "finding": finding} | more)


def entry(repo, stem, title=None, finding="", related=(), head="", folder=OURS):
    """Writes an entry as a person would."""
    links = "".join(f"- {line}\n" for line in related)
    text = f"# {title or stem}\n\n{head}\n\n## Finding\n\n{finding}\n\n## Related\n\n{links}"
    return repo.write(f"{folder}/{stem}.md", text)


def files(repo):
    return {file.name: file.read_bytes() for file in (repo.path / OURS).glob("*")}


def findings(client, rule):
    return [each for each in get(client, "/lint")["findings"] if each["rule"] == rule]
