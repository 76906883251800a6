"""The loopback HTTP server under the fake forums: it records requests and injects faults."""

import json
import threading
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict[str, list[str]]
    headers: Any
    body: bytes

    def value(self, name, default=None):
        return self.query.get(name, [default])[0]

    def json(self):
        return json.loads(self.body)


class Response(NamedTuple):
    status: int
    body: Any = ""  # text and bytes are sent as they are, anything else as JSON
    headers: dict[str, str] | None = None


#: A fault: the connection is closed without an answer.
HANG_UP = Response(0)
#: A fault: the headers are sent, and then nothing until the client gives up.
SILENCE = Response(200, "never sent", {"Fake-Silence": "yes"})


class Lost(NamedTuple):
    """A fault: the request is carried out, and this is answered in place of its result."""

    response: Response


def iso(moment=None):
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


class FakeServer:
    """Subclasses give `answer(request) -> Response`. Use it as a context manager."""

    def __init__(self):
        self.requests = []
        self.files = {}  # responses by path, for anyone who asks
        self._faults = {}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, path, *responses, method="GET"):
        """The next requests for this path get these responses, one each."""
        self._faults.setdefault((method, path), deque()).extend(responses)

    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def paths(self):
        return [request.path for request in self.requests]

    def serve(self, request):
        with self._lock:
            self.requests.append(request)
            if not (faults := self._faults.get((request.method, request.path))):
                return self.files.get(request.path) or self.answer(request)
            if isinstance(fault := faults.popleft(), Lost):
                self.answer(request)
                return fault.response
            return fault

    def answer(self, request):
        return Response(404)


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.fake.serve(
            Request(self.command, url.path, parse_qs(url.query), self.headers, body)
        )
        if response is HANG_UP:
            return
        is_text = isinstance(response.body, str | bytes)
        payload = response.body if is_text else json.dumps(response.body)
        payload = payload.encode() if isinstance(payload, str) else payload
        self.send_response(response.status)
        self.send_header("Content-Type", "text/plain" if is_text else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        for name, value in (response.headers or {}).items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the client has given up, or was killed
            self.end_headers()
            if response is SILENCE:
                self.rfile.read()
            else:
                self.wfile.write(payload)

    do_GET = do_POST = do_PUT = do_PATCH = handle_request  # noqa: N815 - the names that http.server calls

    def log_message(self, *_):
        pass
