"""The work log, the briefing and topics."""

from typing import Annotated

from fastapi import APIRouter, Query

from roundtable.api import briefing as api
from roundtable.http.doorman import Caller
from roundtable.service import briefing, explaining, logging_work

router = APIRouter(tags=["memory"])


@router.post("/log", status_code=201)
async def log(caller: Caller, body: api.Log) -> api.LogEntry:
    return await logging_work.log(caller, body)


@router.get("/log")
async def list_log(caller: Caller, query: Annotated[api.ListLog, Query()]) -> list[api.LogSummary]:
    """Summaries, latest first."""
    return await logging_work.summaries(caller, query)


@router.get("/log/{ids}")
async def show_log(caller: Caller, ids: str) -> list[api.LogEntry]:
    """Whole entries. `ids` are separated by commas."""
    return await logging_work.whole_entries(caller, ids.split(","))


@router.post("/log/{item_id}/close")
async def close(caller: Caller, item_id: str, body: api.Close | None = None) -> api.LogEntry:
    return await logging_work.close(caller, item_id, body or api.Close())


@router.get("/brief")
async def brief(caller: Caller, query: Annotated[api.Brief, Query()]) -> api.BriefReply:
    return await briefing.brief(caller, query)


@router.get("/topics")
async def topics(caller: Caller, query: Annotated[api.Topics, Query()]) -> list[api.TopicReply]:
    return await explaining.list_topics(caller, query)


@router.get("/why")
async def why(caller: Caller, query: Annotated[api.Why, Query()]) -> api.WhyReply:
    return await explaining.why(caller, query)
