"""Fixtures: a loopback HTTP file server and an empty download cache."""

import ssl
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest


class FileRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.authorization_headers.append(self.headers["Authorization"])
        status, body, headers = self.server.files.get(self.path.partition("?")[0], (404, b"", {}))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class FileServer(HTTPServer):
    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), FileRequestHandler)
        self.files, self.requests, self.authorization_headers = {}, [], []
        self.scheme = "https" if certificate else "http"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __call__(self, path, body, status=200, **headers):
        """Register the response for `path`, and return its URL."""
        self.files[path] = status, body, {name.replace("_", "-"): value for name, value in headers.items()}
        return f"{self.scheme}://127.0.0.1:{self.server_port}{path}"


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def start_server(cache_directory, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start_file_server(certificate=None):
            server = stack.enter_context(FileServer(certificate))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start_file_server


@pytest.fixture
def file_server(start_server):
    return start_server()
