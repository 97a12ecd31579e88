"""The work log, the briefing and topics."""

from fastapi import APIRouter

router = APIRouter(tags=["memory"])
