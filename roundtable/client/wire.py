"""HTTP as bytes. `http.client` alone takes three times as long to import as Python takes to start."""

import json
from typing import Any, NamedTuple

from roundtable.base.errors import ERRORS_BY_CODE, InvalidInput, RoundtableError

Json = dict[str, Any]
_UNRESERVED = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_~")


class Request(NamedTuple):
    method: str
    path: str
    query: Json | None = None
    body: Json | None = None
    seconds: float | None = 120  # without a byte of the reply

    @property
    def can_be_sent_twice(self) -> bool:
        return self.method in ("GET", "PUT") or bool(self.body and self.body.get("key"))

    @property
    def target(self) -> str:
        given = {name: value for name, value in (self.query or {}).items() if value is not None}
        return self.path + ("?" if given else "") + "&".join(f"{name}={escape(str(given[name]))}" for name in given)


class Endpoint(NamedTuple):
    url: str
    token: str

    @property
    def address(self) -> tuple[str, int]:
        scheme, _, rest = self.url.partition("://")
        host, _, port = rest.rstrip("/").rpartition(":")
        if scheme != "http" or not host or not port.isdecimal() or int(port) > 65_535:
            raise InvalidInput(f"The daemon's URL must look like http://127.0.0.1:PORT, not {self.url!r}.")
        return host.strip("[]"), int(port)


def escape(text: str) -> str:
    return "".join(chr(byte) if byte in _UNRESERVED else f"%{byte:02X}" for byte in text.encode(errors="replace"))


def encode(request: Request, endpoint: Endpoint) -> bytes:
    body = b"" if request.body is None else json.dumps(request.body).encode()
    head = [
        f"{request.method} {request.target} HTTP/1.1",
        f"Host: {endpoint.url.partition('://')[2].rstrip('/')}",
        f"Authorization: Bearer {endpoint.token}",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        "Connection: close",
    ]
    return "\r\n".join([*head, "", ""]).encode() + body


def decode(response: bytes) -> tuple[int, str | None, bytes]:
    """The status, the daemon's version and the body. Raises ConnectionError if the response is cut short."""
    head, ended, body = response.partition(b"\r\n\r\n")
    if not ended:
        raise ConnectionResetError("the daemon closed the connection")
    status_line, *lines = head.decode("latin-1").split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    status, length = status_line[9:12], headers.get("content-length", "0")
    if not (status.isdecimal() and length.isdecimal()) or len(body) < int(length):
        raise ConnectionResetError("the daemon's reply was cut short")
    return int(status), headers.get("roundtable-version"), body


def result(status: int, body: bytes) -> Any:
    """The reply's JSON, or its problem as the error that the daemon raised."""
    try:
        document = json.loads(body)
    except ValueError:
        raise RoundtableError(f"The reply is not a roundtable daemon's: HTTP {status}.") from None
    if status < 300:
        return document
    problem = document if isinstance(document, dict) else {}
    raise ERRORS_BY_CODE.get(problem.get("code", ""), RoundtableError)(problem.get("detail") or f"HTTP {status}")
