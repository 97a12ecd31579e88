"""An embedding model that is ready to be loaded."""

from pathlib import Path

from pydantic import BaseModel


class ModelFiles(BaseModel, frozen=True):
    identity: str  # differs whenever the vectors would
    graph: Path
    tokenizer: Path
    pools_first_token: bool
