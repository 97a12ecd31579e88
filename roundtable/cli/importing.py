"""Importing files."""

import click

from roundtable.cli.common import Session, command, count
from roundtable.cli.screen import Screen
from roundtable.client.wire import Json


@command("import")
@click.argument("paths", metavar="[PATH]...", nargs=-1)
def import_records(session: Session, paths: tuple[str, ...]) -> None:
    """Read decision records into memory. With no PATH, find them in the repository."""
    session.emit(session.client.import_records(*paths), show_import)


def show_import(screen: Screen, report: Json) -> None:
    removed = f", {report['removed']:,} removed" if report["removed"] else ""
    screen.line(
        (f"Imported {count(report['imported'], 'record')}", "bold"),
        f" into {report['project']} ({report['unchanged']:,} unchanged{removed}) from {', '.join(report['roots'])}",
    )
    for skipped in report["skipped"]:
        screen.line(f"skipped {skipped['path']}: {skipped['reason']}", indent=2)
