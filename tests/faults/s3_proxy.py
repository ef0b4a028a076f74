"""A loopback HTTP proxy in front of MinIO that replaces the responses to selected requests."""

import http.client
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR_BODY = b'<?xml version="1.0" encoding="UTF-8"?>\n \n<Error><Code>InternalError</Code></Error>'


class FaultProxy(ThreadingHTTPServer):
    """Forwards requests to `upstream_address`, except those selected by `inject_fault`."""

    def __init__(self, upstream_address):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.upstream_address, self.url = upstream_address, f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.inject_fault("", None, count=0)

    def inject_fault(self, pattern, status, body=ERROR_BODY, count=10**9, is_forwarded=False):
        """Answer `count` requests whose "METHOD PATH" matches `pattern`. `status=None` closes the connection.

        With `is_forwarded`, the server still executes them.
        """
        self.is_forwarded = is_forwarded
        self.pattern, self.response, self.remaining_count = pattern, (status, body), count

    def take_fault(self, request_line):
        """Return the injected response if `request_line` matches and the count is not exhausted, or None."""
        with self.lock:
            if self.remaining_count and re.match(self.pattern, request_line):
                self.remaining_count -= 1
                return self.response
        return None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class ProxyHandler(BaseHTTPRequestHandler):
    """Handles one request for a `FaultProxy`."""

    def handle_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.take_fault(f"{self.command} {self.path}")
        if not fault or self.server.is_forwarded:
            connection = http.client.HTTPConnection(self.server.upstream_address)
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            status, content = response.status, response.read()
            headers = [header for header in response.getheaders() if header[0] != "Transfer-Encoding"]
            connection.close()
        if fault:
            status, content = fault
            headers = [("Content-Type", "application/xml"), ("Content-Length", len(content))]
        if status:
            self.send_response_only(status)
            for header in [*headers, ("Connection", "close")]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = handle_request
