"""Serving the explorer on loopback, from stored results.

Other users of the machine can reach loopback too, so every address starts with a secret. It is a part of the path and
no cookie, which a browser would also send to their servers on other ports.
"""

import json
import mimetypes
import re
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from nmt_neighbors.analysis import layout
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore.answers import Answers, Question

_TABLES = "|".join(map(re.escape, layout.TABLES))
_FILES = re.compile(rf"/(report\.html|{_TABLES}|(tables|figures|figures/panels)/[\w.-]+\.(tsv|tex|txt|pdf|png))")
_OWN_HOSTS = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")  # with any port, which a tunnel may change


class _Handler(BaseHTTPRequestHandler):
    server: "Server"

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8" if kind.startswith("text") else kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Referrer-Policy", "no-referrer")
        self.end_headers()
        self.wfile.write(body)

    def _answer(self, answer: Callable[[Question], Any], query: str) -> None:
        try:
            with self.server.one_at_a_time:
                content, status = answer(dict(parse_qsl(query))), HTTPStatus.OK
        except InputError as error:
            content, status = {"error": str(error)}, HTTPStatus.BAD_REQUEST
        self._send(json.dumps(content).encode(), "application/json", status)

    def do_GET(self) -> None:
        address, folder = urlsplit(self.path), self.server.folder
        secret, slash, rest = unquote(address.path).removeprefix("/").partition("/")
        path = slash + rest
        file = (folder / path[1:]).resolve() if _FILES.fullmatch(path) else None
        if not _OWN_HOSTS.fullmatch(self.headers.get("Host", "")):  # another site's name may be made to point here
            self.send_error(HTTPStatus.FORBIDDEN)
        elif not secrets.compare_digest(secret.encode(), self.server.secret.encode()):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that `nmt-neighbors explore` printed")
        elif not path:  # the page's links are relative, so its address must end in a slash
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", f"/{secret}/")
            self.end_headers()
        elif path in ("/", "/explorer.html"):
            self._send(self.server.page, "text/html")
        elif path in self.server.questions:
            self._answer(self.server.questions[path], address.query)
        elif file and file.is_relative_to(folder) and file.is_file():
            is_text = file.suffix in (".tsv", ".tex")
            self._send(file.read_bytes(), "text/plain" if is_text else str(mimetypes.guess_type(file)[0]))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, *arguments: Any) -> None:
        """A line for each request would bury the address."""


class Server(ThreadingHTTPServer):
    def __init__(self, folder: Path, page: str, answers: Answers, port: int) -> None:
        self.folder, self.page, self.one_at_a_time = folder.resolve(), page.encode(), threading.Lock()
        self.questions: dict[str, Callable[[Question], Any]] = {
            "/api/occurrences": answers.occurrences,
            "/api/listing": answers.listing,
        }
        self.secret = secrets.token_hex(24)
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/{self.secret}/"
