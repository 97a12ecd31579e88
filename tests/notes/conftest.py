import pytest

from tests.notes.helpers import Notes


@pytest.fixture
def notes(client):
    return Notes(client)


@pytest.fixture
def agents_notes(daemon, repo):
    return Notes(daemon.client(repo.path, token=daemon.agent_token()))
