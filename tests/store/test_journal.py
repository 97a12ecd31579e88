import asyncio
import sqlite3
from contextlib import closing

import pytest

from roundtable.base.errors import Unavailable
from roundtable.store import threads
from roundtable.store.events import FORGOTTEN, FORMAT, Draft, StaleStream, Write
from roundtable.store.journal import Journal
from tests.store.notes import append, note, texts

pytestmark = pytest.mark.anyio


async def test_an_append_over_several_streams_stores_nothing_if_one_has_moved(journal):
    await append(journal, note("b", "first", expected=0))
    with pytest.raises(StaleStream) as stale:
        await append(journal, note("a", "lost-with-the-rest", expected=0), note("b", "second", expected=0))
    assert stale.value.stream == "b"
    assert (await texts(journal, "a"), await texts(journal, "b")) == ([], ["first"])
    with closing(sqlite3.connect(journal.path)) as db:
        assert db.execute("SELECT text FROM blobs").fetchall() == [("first",)]


async def test_a_write_without_events_only_requires_that_its_stream_has_not_moved(journal):
    await append(journal, note("guard", "one"))
    await append(journal, note("a", "kept"), Write("guard", 1))
    with pytest.raises(StaleStream):
        await append(journal, note("a", "refused"), Write("guard", 0))
    assert (await texts(journal, "a"), await texts(journal, "guard")) == (["kept"], ["one"])


async def test_of_many_writers_who_expect_one_version_the_first_wins(journal):
    racers = [append(journal, note("a", str(number), expected=0)) for number in range(20)]
    results = await asyncio.gather(*racers, return_exceptions=True)
    assert [type(result) for result in results] == [type(None)] + [StaleStream] * 19
    assert await texts(journal, "a") == ["0"]


async def test_appends_that_arrive_together_share_a_commit_and_keep_their_order(journal):
    statements = []
    await journal.rewrite(lambda db: db.conn.set_trace_callback(statements.append))
    statements.clear()
    await asyncio.gather(*(append(journal, note(f"s{number}", "x")) for number in range(100)))
    assert statements.count("COMMIT") == 2
    events = await journal.read(lambda reader: reader.since(0, 1000))
    assert [(event.position, event.stream) for event in events] == [(n + 1, f"s{n}") for n in range(100)]


async def test_a_faulty_append_spoils_none_that_share_its_commit(journal):
    unwritable = Write("b", None, (Draft("noted", {"text": object()}),))
    appends = [append(journal, write) for write in (note("a", "1"), note("a", "2"), unwritable, note("a", "3"))]
    results = await asyncio.gather(*appends, return_exceptions=True)
    assert [type(result) for result in results] == [type(None), type(None), TypeError, type(None)]
    assert await texts(journal, "a") == ["1", "2", "3"]


async def test_commits_are_synced_to_disk(journal):
    assert await journal.rewrite(lambda db: db.execute("PRAGMA synchronous").fetchone()) == (2,)


async def test_a_write_waits_for_another_programs_lock_while_reads_go_on(journal):
    with closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        writing = asyncio.ensure_future(append(journal, note("a", "patient")))
        done, _ = await asyncio.wait([writing], timeout=0.2)
        assert (done, await texts(journal, "a")) == (set(), [])
    await writing
    assert await texts(journal, "a") == ["patient"]


async def test_a_lock_that_is_never_released_gives_an_error_that_says_to_retry(tmp_path, monkeypatch):
    monkeypatch.setattr(threads, "_BUSY_SECONDS", 0.05)
    async with Journal.open(tmp_path / "journal.db") as journal:
        with closing(sqlite3.connect(journal.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(Unavailable, match=r"nothing was stored.*locked.*Try again"):
                await append(journal, note("a", "dropped"))
        await append(journal, note("a", "again"))
        assert await texts(journal, "a") == ["again"]


async def test_a_full_disk_fails_the_append_and_leaves_the_journal_usable(journal):
    await journal.rewrite(lambda db: db.execute("PRAGMA max_page_count = 50").fetchall())
    with pytest.raises(Unavailable, match="full"):
        await append(journal, note("a", "small"), note("a", "x" * 1_000_000))
    await append(journal, note("a", "fits"))
    assert await texts(journal, "a") == ["fits"]


async def test_the_write_ahead_log_stays_bounded_while_a_reader_follows(journal):
    log, sizes = journal.path.with_name("journal.db-wal"), []
    for batch in range(50):
        writes = (append(journal, note(f"s{batch}", f"{number} " + "x" * 10_000)) for number in range(100))
        await asyncio.gather(*writes, texts(journal, f"s{batch - 1}"))
        sizes.append(log.stat().st_size)
    assert journal.path.stat().st_size > 2 * threads.WAL_LIMIT_BYTES
    assert max(sizes) <= threads.WAL_LIMIT_BYTES


async def test_a_watcher_is_woken_by_its_own_stream_only(journal):
    with journal.watch("a") as a, journal.watch("b") as b, journal.watch() as anything:
        await append(journal, note("a", "x"), Write("b", 0))
        assert (a.is_set(), b.is_set(), anything.is_set()) == (True, False, True)


async def test_erasing_an_owner_spares_one_whose_id_begins_alike(journal):
    await append(journal, note("g-1", "same words"), note("g-10", "same words"))
    await append(journal, erase=["g-1"])
    assert (await texts(journal, "g-1"), await texts(journal, "g-10")) == ([FORGOTTEN], ["same words"])


async def test_a_journal_of_a_newer_format_is_refused_untouched(tmp_path):
    path = tmp_path / "journal.db"
    async with Journal.open(path) as journal:
        await append(journal, note("a", "x"))
        await journal.rewrite(lambda db: db.execute(f"PRAGMA user_version = {FORMAT + 1}").fetchall())
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(Unavailable, match=f"format {FORMAT + 1}.*Upgrade"):
        async with Journal.open(path):
            pass
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


async def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "journal.db"
    path.write_text("someone's notes\n" * 100)
    with pytest.raises(Unavailable, match=r"journal\.db cannot be opened"):
        async with Journal.open(path):
            pass
    assert path.read_text() == "someone's notes\n" * 100
