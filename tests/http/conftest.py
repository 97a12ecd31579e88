import pytest


@pytest.fixture
def project(tmp_path):
    """A name that no other test uses."""
    return f"{tmp_path.parent.name}-{tmp_path.name}"


@pytest.fixture
def ask(daemon, project):
    def post(question="Add a footer?", **fields):
        status, gate, _ = daemon.http("POST", "/v1/gates", {"project": project, "question": question, **fields})
        assert status == 202, gate
        return gate

    return post


@pytest.fixture
def escalated(ask):
    """The path of a gate that waits for a person."""
    return f"/v1/gates/{ask('Hire someone?', kind='business')['id']}"
