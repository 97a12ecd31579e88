"""Notes."""

from typing import Annotated

from fastapi import APIRouter, Query

from roundtable.api import notes as api
from roundtable.http.doorman import Caller
from roundtable.service import notes

router = APIRouter(tags=["memory"])


@router.get("/notes")
async def list_notes(caller: Caller, query: Annotated[api.ListNotes, Query()]) -> api.NoteIndex:
    return await notes.list_notes(caller, query)


@router.post("/notes")
async def add_note(caller: Caller, body: api.AddNote) -> api.NoteChange:
    return await notes.add_note(caller, body)


@router.get("/notes/show")
async def show_note(caller: Caller, query: Annotated[api.OneNote, Query()]) -> api.WholeNote:
    return await notes.show_note(caller, query)


@router.post("/notes/update")
async def update_note(caller: Caller, body: api.UpdateNote) -> api.NoteChange:
    return await notes.update_note(caller, body)


@router.post("/notes/case")
async def add_case(caller: Caller, body: api.AddCase) -> api.NoteChange:
    return await notes.add_case(caller, body)


@router.post("/notes/promote")
async def promote_note(caller: Caller, body: api.PromoteNote) -> api.NoteChange:
    return await notes.promote_note(caller, body)


@router.post("/notes/remove")
async def remove_note(caller: Caller, body: api.OneNote) -> api.NoteChange:
    return await notes.remove_note(caller, body)


@router.post("/notes/export")
async def export_notes(caller: Caller, body: api.CarryNotes) -> api.NotesCopied:
    return await notes.export_notes(caller, body)


@router.post("/notes/import")
async def import_notes(caller: Caller, body: api.CarryNotes) -> api.NotesCopied:
    return await notes.import_notes(caller, body)
