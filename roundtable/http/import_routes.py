"""Importing files."""

from typing import Annotated

from fastapi import APIRouter, Query

from roundtable.api.importing import Import, ImportProgress, ImportReply
from roundtable.api.requests import Where
from roundtable.http.doorman import Caller
from roundtable.service import importing

router = APIRouter(tags=["memory"])


@router.post("/import")
async def import_records(caller: Caller, body: Import) -> ImportReply:
    return await importing.import_records(caller, body)


@router.get("/import/progress")
async def import_progress(caller: Caller, where: Annotated[Where, Query()]) -> ImportProgress:
    return await importing.progress(caller, where)
