"""Importing files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import click

from roundtable.base.errors import RoundtableError
from roundtable.cli.common import Session, command, count
from roundtable.cli.screen import Screen
from roundtable.client import Request
from roundtable.client.wire import Json

_POLL_SECONDS = 0.25
_MOST_ROOTS_SHOWN = 8


@command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def import_records(session: Session, paths: tuple[str, ...]) -> None:
    """Read records, knowledge, rules and docs into memory. With no PATH, find them in the repository."""
    with _progress_bar(session) if session.err.is_terminal else nullcontext():
        report = session.client.import_records(*paths)
    session.emit(report, show_import)


def show_import(screen: Screen, report: Json) -> None:
    removed = f", {report['removed']:,} removed" if report["removed"] else ""
    roots, more = report["roots"][:_MOST_ROOTS_SHOWN], report["roots"][_MOST_ROOTS_SHOWN:]
    origin = (f" from {', '.join(roots)}" if roots else "") + (f" and {len(more):,} more" if more else "")
    screen.line(
        (f"Imported {count(report['imported'], 'file')}", "bold"),
        f" into {report['project']} ({report['unchanged']:,} unchanged{removed}){origin}",
    )
    for source in report["unlike_base"]:
        screen.line((f"trusted {source}, which differs from the base branch", "yellow"), indent=2)
    for skipped in report["skipped"]:
        screen.line(f"skipped {skipped['path']}: {skipped['reason']}", indent=2)


@contextmanager
def _progress_bar(session: Session) -> Iterator[None]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=session.err.console, transient=True, redirect_stdout=False)
    client, finished = session.client_that_starts_nothing(), threading.Event()

    def follow() -> None:
        stage, task = "finding", bar.add_task("Finding", total=None)
        while not finished.wait(_POLL_SECONDS):
            with suppress(RoundtableError):  # the import itself reports what is wrong
                now = client.send(Request("GET", "/v1/import/progress", client.where, seconds=5))
                if now["stage"] not in (None, stage):
                    bar.remove_task(task)
                    stage, task = now["stage"], bar.add_task(now["stage"].capitalize(), total=now["total"])
                bar.update(task, completed=now["done"])

    with bar:
        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
