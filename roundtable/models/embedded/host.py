"""The model's own process: fetch the weights, convert them if need be, and serve them on loopback."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from roundtable.models.embedded import weights
from roundtable.models.embedded.messages import Failed, HubUnavailable, Order, Report
from roundtable.models.interface import ModelFailure, Progress

# A cancelled call is noticed between batches, so a smaller one frees the model sooner.
_BATCH_TOKENS = 512
_ERRORS_ONLY = 1


def main() -> None:
    order = Order.model_validate_json(sys.stdin.read())
    tell = _take_stdout()
    try:
        if order.task == "check":
            tell(Report(result=weights.describe(order.name)))
            return
        path = weights.obtain(order.name, order.models_dir, lambda progress: tell(Report(progress=progress)))
        tell(Report(progress=Progress(f"Loading {order.name}")))
        _serve(path, order, tell)
    except ModelFailure as failure:
        tell(Report(failed=Failed(failure.fault.kind, failure.fault.message, isinstance(failure, HubUnavailable))))
    except OSError as error:
        tell(Report(failed=Failed("denied", f"{order.name} could not be read or stored: {error}")))


def _take_stdout() -> Callable[[Report], None]:
    """Keep the pipe to the daemon for reports; whatever a library prints goes to stderr."""
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1, encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    writing = threading.Lock()

    def tell(report: Report) -> None:
        with writing:
            pipe.write(report.model_dump_json() + "\n")

    return tell


def _serve(path: Path, order: Order, tell: Callable[[Report], None]) -> None:
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [order.key]
    params.ui = False
    params.endpoint_slots = False
    params.n_ctx = order.context_tokens
    params.n_batch = _BATCH_TOKENS
    params.n_parallel = 1
    params.ctx_shift = False  # a prompt that does not fit is refused, never cut
    params.cache_ram_mib = 0  # else up to 8 GB of old prompts pile up
    params.enable_reasoning = 0  # thinking would use up the output limit before the ballot starts
    params.verbosity = _ERRORS_ONLY
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        raise ModelFailure("denied", f"llama.cpp could not load {path}: {error}") from None
    tell(Report(result=server.listening_address))
    while True:
        signal.pause()


if __name__ == "__main__":
    main()
