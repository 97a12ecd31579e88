"""The work log."""

from collections.abc import Sequence

from roundtable.api.briefing import Close, ListLog, Log, LogEntry, LogSummary
from roundtable.base.clipping import one_line
from roundtable.memory.worklog import Filter, Item, Logged
from roundtable.service.context import Context
from roundtable.service.places import locate

_SUMMARY_CHARACTERS = 160
_READ_AT_ONCE = 200  # the journal has one reader for all projects


async def log(context: Context, request: Log) -> LogEntry:
    place = await locate(context, request, create=True)
    logged = Logged(
        log_type=request.type,
        summary=one_line(request.summary or request.text.partition("\n")[0], _SUMMARY_CHARACTERS),
        text=request.text,
        tags=tuple(dict.fromkeys(request.tags)),
        files=place.relative(request.files),
        run=request.run,
    )
    return _whole(await context.rooms.worklog.add(place.project_id, logged, key=request.key, actor=context.actor))


async def close(context: Context, item_id: str, request: Close) -> LogEntry:
    return _whole(await context.rooms.worklog.close(item_id, request.reason, actor=context.actor))


async def summaries(context: Context, request: ListLog) -> list[LogSummary]:
    """Latest first."""
    project = (await locate(context, request)).project_id
    types = [request.type] if request.type else []
    wanted = Filter(types, request.tag, request.run, request.since, request.until, request.open)
    ids = await context.rooms.index.read(lambda db: wanted.latest(db, project, request.limit))
    return [LogSummary(**dict(entry)) for entry in await whole_entries(context, ids)]


async def whole_entries(context: Context, item_ids: Sequence[str]) -> list[LogEntry]:
    batches = (item_ids[start : start + _READ_AT_ONCE] for start in range(0, len(item_ids), _READ_AT_ONCE))
    return [_whole(item) for batch in batches for item in await context.rooms.worklog.read(batch)]


def _whole(item: Item) -> LogEntry:
    return LogEntry(
        **item.logged.model_dump(exclude={"type", "log_type"}),
        id=item.id,
        type=item.logged.log_type,
        at=item.at,
        author=item.author,
        open=item.is_open,
        closed_at=item.closed_at,
        closed_because=item.closed_because,
    )
