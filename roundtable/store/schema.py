"""The journal's tables. Migrations are only ever appended."""

from sqlite_utils import Database, Migrations

from roundtable.base.errors import Unavailable
from roundtable.store.events import FORMAT

migrations = Migrations("journal")


@migrations()
def m001_events_and_blobs(db: Database) -> None:
    db.table("events").create(
        {
            "position": int,
            "stream": str,
            "version": int,
            "type": str,
            "format": int,
            "at": str,
            "project": str,
            "actor": str,
            "visibility": str,
            "body": str,
        },
        pk="position",
        not_null={"stream", "version", "type", "format", "at", "actor", "visibility", "body"},
    ).create_index(["stream", "version"], unique=True)
    db.table("blobs").create({"id": str, "text": str}, pk="id", not_null={"text"})
    db.execute("PRAGMA user_version = 1")


def prepare(db: Database) -> None:
    found = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise Unavailable(
            f"This home was written in format {found}, and this roundtable reads up to {FORMAT}. Upgrade roundtable."
        )
    db.enable_wal()
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA fullfsync = ON")  # macOS does not flush the drive without it
    migrations.apply(db)
