"""What a project may set about its notes."""

from dataclasses import dataclass, fields

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import parse_toml

SETTINGS_FILE = ".roundtable/notes.toml"


@dataclass(frozen=True)
class Settings:
    index_kb: int = 17
    stale_after_days: int = 14


def read_settings(checkout: Checkout | None) -> tuple[Settings, str | None]:
    """With a bad file, the defaults and what is wrong: a typing error here must not stop searches and gates."""
    try:
        written = parse_toml((checkout.read(SETTINGS_FILE, limits.POLICY_BYTES) if checkout else None) or "")
    except InvalidInput as error:
        return Settings(), str(error)
    known = [field.name for field in fields(Settings)]
    for key, value in written.items():
        if key not in known:
            return Settings(), f"{key!r} is none of {', '.join(known)}"
        if type(value) is not int or value < 1:
            return Settings(), f"{key} must be a whole number above 0"
    return Settings(**written), None
