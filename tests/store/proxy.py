"""A loopback server in front of a real one, to add the faults that the real ones will not produce."""

import threading
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Call(BaseHTTPRequestHandler):
    """One request. A behaviour reads `form` and `headers`, and answers with `reply`."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.form = parse_qsl(body, keep_blank_values=True)
        self.query = dict(self.form).get("query", "")
        self.update = dict(self.form).get("update", "")
        self.server.calls.append(self)
        with suppress(ConnectionError):
            self.server.behaviour(self)

    do_GET = do_POST  # noqa: N815

    def forward(self, query=None):
        """The real server's status and body for this request, or for another query in its place."""
        upstream = self.server.upstream
        form = [(name, query if query and name == "query" else value) for name, value in self.form]
        url = upstream.update_url if self.update else upstream.location
        request = urllib.request.Request(url, urlencode(form).encode(), {"Accept": self.headers["Accept"]})
        try:
            with _direct.open(request) as answer:
                return answer.status, answer.read()
        except HTTPError as error:
            return error.code, error.read()

    def reply(self, status, body=b"", headers=None):
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def relay(self, query=None, headers=None):
        self.reply(*self.forward(query), headers)

    def log_message(self, *arguments):
        pass


class KeptCall(Call):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True


@contextmanager
def proxy(upstream, behaviour=Call.relay, *, keeps_connections=False):
    """It sends no Server header, so it also stands for a SPARQL 1.1 server of no known make."""
    handler = KeptCall if keeps_connections else Call
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.upstream, server.behaviour, server.calls = upstream, behaviour, []
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
