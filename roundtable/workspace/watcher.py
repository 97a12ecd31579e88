"""What the operating system saw happen in some folders, up to this very moment. It blocks."""

import logging
import tempfile
import time
from collections.abc import Collection
from pathlib import Path

_PATIENCE_SECONDS = 1

logging.getLogger("watchfiles").setLevel(logging.WARNING)  # else it logs every look


class WatchFailed(Exception):
    pass


class Watcher:
    """It ends when it is let go of."""

    def __init__(self, folders: Collection[str]) -> None:
        import watchfiles  # only large trees need it

        try:
            self._scratch = tempfile.TemporaryDirectory(prefix="roundtable-watch-")
            self._markers, self._looks = Path(self._scratch.name).resolve(), 0
            self._events = watchfiles.watch(
                self._markers,
                *folders,
                watch_filter=None,
                debounce=1,
                step=1,
                rust_timeout=1,
                yield_on_timeout=True,
                force_polling=False,
                recursive=False,
                ignore_permission_denied=False,
            )
            next(self._events)  # it starts only now
        except (OSError, RuntimeError, ValueError) as error:
            raise WatchFailed(str(error)) from error

    def touched(self) -> set[str]:
        """Events come late but in order. So once a file made now is reported, all that came before it has been."""
        self._looks += 1
        marker, deadline = self._markers / str(self._looks), time.monotonic() + _PATIENCE_SECONDS
        paths: set[str] = set()
        try:
            marker.touch()
            while str(marker) not in paths:
                if time.monotonic() > deadline:
                    raise WatchFailed("no events arrive")
                paths.update(path for _, path in next(self._events))
            marker.unlink()
        except (OSError, RuntimeError, StopIteration) as error:
            raise WatchFailed(str(error)) from error
        return {path for path in paths if not path.startswith(str(self._markers))}
