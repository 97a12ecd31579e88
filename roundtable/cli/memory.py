"""Searching and listing memory."""

import click

from roundtable.cli.common import Session, command
from roundtable.cli.screen import Screen
from roundtable.client.wire import Json


@command("search")
@click.argument("query")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
def search(session: Session, query: str, limit: int) -> None:
    """Find decisions, records, notes and log entries, best first."""
    session.emit(
        session.client.search(query, limit=limit), lambda screen, found: _show(screen, found, "Nothing relevant.")
    )


@click.group("memory")
def memory() -> None:
    """List what the project knows."""


@command("list", memory)
def list_entries(session: Session) -> None:
    """List all that memory holds."""
    empty = "Memory is empty. `roundtable import` reads the repository's decision records."
    session.emit(session.client.memory(), lambda screen, entries: _show(screen, entries, empty))


def _show(screen: Screen, entries: list[Json], empty: str) -> None:
    if not (screen.is_terminal and entries):
        columns = ["id", "kind", "status", "date", "title", "source"]
        return screen.table(columns, [[entry[column] for column in columns] for entry in entries], empty=empty)
    # Six columns do not fit a terminal.
    width = max(len(entry["id"]) for entry in entries) + 2
    for entry in entries:
        where = entry["kind"] if entry["kind"] in ("decision", "log") else entry["source"]
        where += f", {entry['pending']} in the checkout" if entry["pending"] else ""
        screen.line(entry["id"].ljust(width), (entry["title"], "bold"), hang=width)
        screen.line((", ".join(filter(None, (entry["status"], entry["date"], where))), "dim"), indent=width)
    return None
