"""Importing files."""

from fastapi import APIRouter

from roundtable.api.importing import Import, ImportReply
from roundtable.http.doorman import Caller
from roundtable.service import importing

router = APIRouter(tags=["memory"])


@router.post("/import")
async def import_records(caller: Caller, body: Import) -> ImportReply:
    return await importing.import_records(caller, body)
