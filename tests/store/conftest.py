import pytest

from roundtable.store.journal import Journal


@pytest.fixture
async def journal(tmp_path):
    async with Journal.open(tmp_path / "journal.db") as journal:
        yield journal
