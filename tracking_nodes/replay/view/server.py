"""Serves Rerun's web viewer and one recording, on a single port of loopback.

Rerun's own page loads fonts from the internet and turns analytics on. This one does neither, and
its content security policy keeps the viewer from reaching any other address.
"""

import http.client
import socket
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from urllib.parse import urlsplit

from tracking_nodes.core.errors import ParameterError
from tracking_nodes.replay.view.recording import Recording
from tracking_nodes.replay.view.sdk import rr

_LOOPBACK, _USUAL_PORT = "127.0.0.1", 9090
_ASSETS = {"/re_viewer.js": "text/javascript", "/re_viewer_bg.wasm": "application/wasm"}
_ASSETS_TAG = f'"{rr.__version__}"'
"""It lets the browser keep the viewer, and what it has compiled of it."""
_POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"


class Viewer:
    """It serves from a thread until it is closed. Use it in `with`."""

    def __init__(self, recording: Recording, port: int | None = None) -> None:
        self._server = _bound(port)
        self._server.recording, self._server.assets = recording, _assets()
        self.port: int = self._server.server_address[1]
        self.url = f"http://{_LOOPBACK}:{self.port}/"
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingMixIn, TCPServer):
    allow_reuse_address = HTTPServer.allow_reuse_address
    recording: Recording
    assets: dict[str, bytes]

    def __init__(self, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Request)
        self.closing = threading.Event()


class _Request(BaseHTTPRequestHandler):
    server: _Server
    timeout = 1.0
    """Seconds after which a waiting thread looks whether the server is closing."""

    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        # A web page could otherwise read the recording, by pointing a name of its own at loopback.
        if self.headers.get("Host", "").partition(":")[0] not in (_LOOPBACK, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN, "open it as localhost")
        elif path == "/":
            self._send("text/html", [files(__package__).joinpath("page.html").read_bytes()])
        elif path in _ASSETS and self.headers.get("If-None-Match") == _ASSETS_TAG:
            self.send_response(HTTPStatus.NOT_MODIFIED)
            self.end_headers()
        elif path in _ASSETS:
            self._send(_ASSETS[path], [self.server.assets[path]], _ASSETS_TAG)
        elif path == "/recording.rrd":
            self._send("application/octet-stream", self.server.recording.pieces())
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are of no interest to the user."""

    def _send(self, kind: str, pieces: Iterable[bytes], tag: str = "") -> None:
        """The browser sets the pace, and may leave at any time."""
        with suppress(ConnectionError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Security-Policy", _POLICY)
            self.send_header("Cache-Control", "no-cache" if tag else "no-store")
            if tag:
                self.send_header("ETag", tag)
            self.end_headers()
            for piece in pieces:
                rest = memoryview(piece)
                while rest:
                    if self.server.closing.is_set():
                        return
                    with suppress(TimeoutError):
                        rest = rest[self.connection.send(rest) :]


def _bound(port: int | None) -> _Server:
    try:
        return _Server(_USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return _Server(0)
        raise ParameterError(f"cannot use port {port}: {error.strerror}; choose another") from None


@cache
def _assets() -> dict[str, bytes]:
    """They are built into the SDK, which gives them out only through a server of its own."""
    with socket.create_server((_LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    rr.serve_web_viewer(bind_ip=_LOOPBACK, web_port=port, open_browser=False)
    assets = {}
    for path in _ASSETS:
        with closing(http.client.HTTPConnection(_LOOPBACK, port)) as connection:
            connection.request("GET", path)
            assets[path] = connection.getresponse().read()
    return assets
