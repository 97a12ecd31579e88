"""What the work log holds."""

from typing import Literal

LogType = Literal["decision", "output", "blocker", "milestone", "next_step"]
CLOSABLE: tuple[LogType, ...] = ("blocker", "next_step")
