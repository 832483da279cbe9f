"""Serves the page and its WebSocket, on loopback and only to whoever holds its address."""

import json
import logging
import secrets
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from threading import Thread
from time import monotonic
from typing import Self

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from lipflow.flow.errors import LipflowError
from lipflow.page.view import Tab, View

MOST_BYTES, MOST_A_SECOND, MOST_TABS = 1_000_000, 200, 8  # in a message; messages; connections

_BURST = 10  # seconds' worth of messages that may come at once, as they do after a stall
_REFRESH = 0.1  # seconds
_STATIC = Path(__file__).parent / "static"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".mp4": "video/mp4"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Connection": "close",
    "Content-Security-Policy": "default-src 'self'; img-src data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_UNLOGGED = logging.Logger("page", logging.CRITICAL)  # requests hold the token


class PageServer:
    """It serves on threads of its own, within a `with` block."""

    def __init__(self, view: View, port: int = 0, token: str = "") -> None:
        self.view, self.token = view, token or secrets.token_urlsafe(24)
        self.tabs: dict[ServerConnection, Tab] = {}
        try:
            self.server = serve(
                self._converse, "127.0.0.1", port, process_request=self._answer, logger=_UNLOGGED,
                max_size=MOST_BYTES, compression=None, server_header=None, close_timeout=1,
            )  # fmt: skip
        except OSError as error:
            raise LipflowError(f"cannot serve on port {port}: {error.strerror}") from None
        self.port = self.server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{self.token}/"

    def __enter__(self) -> Self:
        Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for connection, tab in list(self.tabs.items()):
            with suppress(ConnectionClosed):
                connection.send(self._news(tab))  # the last sentence ends with the input
                connection.close(CloseCode.GOING_AWAY)
        self.server.shutdown()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket open."""
        token, slash, name = request.path[1:].partition("?")[0].partition("/")
        hosts, origins = (request.headers.get_all(header) for header in ("Host", "Origin"))
        # Another site can point its own name at loopback; the Host header gives that away.
        local = hosts in ([f"127.0.0.1:{self.port}"], [f"localhost:{self.port}"])
        if not (local and secrets.compare_digest(ascii(token), ascii(self.token))):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that lipflow printed.")
        if not slash:
            return Response(307, "Moved", Headers(_HEADERS | {"Location": f"/{token}/"}))
        if name == "socket":
            if origins != [f"http://{hosts[0]}"]:
                return connection.respond(HTTPStatus.FORBIDDEN, "Only lipflow's page may connect.")
            full = len(self.tabs) >= MOST_TABS
            return (
                connection.respond(HTTPStatus.TOO_MANY_REQUESTS, "Close a tab.") if full else None
            )
        files = {file.name: file for file in _STATIC.iterdir()} | self.view.files()
        try:
            body = (file := files[name or "index.html"]).read_bytes()
            headers = {"Content-Type": _TYPES[file.suffix], "Content-Length": str(len(body))}
        except (KeyError, OSError):
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.")
        return Response(200, "OK", Headers(_HEADERS | headers), body)

    def _converse(self, connection: ServerConnection) -> None:
        tab = self.tabs[connection] = Tab()
        Thread(target=self._tell, args=(connection, tab), daemon=True).start()
        due = 0.0  # when the messages so far would have come, at the highest rate
        try:
            for message in connection:
                due = max(due, monotonic()) + 1 / MOST_A_SECOND
                if due > monotonic() + _BURST:
                    reason = f"past the limit of {MOST_A_SECOND} messages a second"
                    return connection.close(CloseCode.POLICY_VIOLATION, reason)
                self.view.receive(tab, message)
        finally:
            del self.tabs[connection]
            self.view.leave(tab)

    def _tell(self, connection: ServerConnection, tab: Tab) -> None:
        with suppress(ConnectionClosed):
            while True:
                connection.send(self._news(tab))
                self.view.history.wait(tab.version, _REFRESH)

    def _news(self, tab: Tab) -> str:
        return json.dumps(self.view.state(tab), default=lambda array: array.tolist())
