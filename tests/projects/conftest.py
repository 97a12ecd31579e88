import pytest


@pytest.fixture
def agent(daemon, repo):
    return daemon.client(repo.path, token=daemon.agent_token())
