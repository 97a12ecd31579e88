import pytest

from roundtable.client import Request
from tests.support.daemon import Daemon, Repository
from tests.support.loopback import Loopback
from tests.support.panel import votes


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def _shared_model():
    with Loopback(votes("accept")) as server:
        yield server


@pytest.fixture(scope="session")
def _shared_daemon(_shared_model, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("shared") / "home", _shared_model.url).start()
    yield daemon
    daemon.stop()


@pytest.fixture
def model(_shared_model):
    """The scripted model. All seats accept until `model.script` is set."""
    _shared_model.script = votes("accept")
    _shared_model.calls.clear()
    return _shared_model


@pytest.fixture
def daemon(_shared_daemon, model):
    """One daemon serves most tests, each in a project of its own. Leave no sitting running on it."""
    return _shared_daemon


@pytest.fixture
def new_daemon(model, tmp_path):
    """Makes a daemon, not yet started, that the test may kill, configure or fill."""
    made = []

    def make(name="home", **settings):
        made.append(Daemon(tmp_path / name, model.url, **settings))
        return made[-1]

    yield make
    for daemon in made:
        daemon.stop()


@pytest.fixture
def repo(tmp_path):
    return Repository.create(tmp_path / "repo")


@pytest.fixture
def client(daemon, repo):
    """The owner's client, in `repo`."""
    return daemon.client(repo.path)


@pytest.fixture
def cli(daemon, repo):
    return lambda *arguments, **options: daemon.run(*arguments, cwd=repo.path, **options)


@pytest.fixture
def set_policy(client, repo):
    """Writes the project's policy file and confirms it."""

    def write_and_confirm(text):
        repo.write(".roundtable/policy.toml", text)
        return client.send(Request("POST", "/v1/policy/confirm", body=client.where))

    return write_and_confirm
