import anyio
import pytest

from roundtable.models.embedded.messages import HubUnavailable
from roundtable.models.embedding import embedder
from tests.support.daemon import Daemon


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The real default model, downloaded once into the usual hub cache."""
    try:
        return anyio.run(embedder.load, embedder.DEFAULT_MODEL, tmp_path_factory.mktemp("models"), {})
    except HubUnavailable as failure:
        pytest.skip(str(failure))


@pytest.fixture(scope="session")
def _hybrid_daemon(encoder, _shared_model, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("hybrid") / "home", _shared_model.url, ROUNDTABLE_EMBEDDINGS=None).start()
    yield daemon
    daemon.stop()


@pytest.fixture
def hybrid(_hybrid_daemon, model, repo):
    """The owner's client of a daemon with embeddings."""
    return _hybrid_daemon.client(repo.path)
