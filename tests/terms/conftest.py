import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from wosr_kg import terms

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def notes():
    """A user's own small corpus."""
    return HERE / "notes.txt"


@pytest.fixture(scope="session")
def corpus_folder(notes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms") / "corpus"
    terms.index_corpus([notes], folder)
    return folder


@pytest.fixture(scope="session")
def finder(corpus_folder):
    with terms.open_corpus(corpus_folder) as corpus:
        yield terms.Finder(corpus)


@pytest.fixture(scope="session")
def searxng():
    """Starts an imitation of SearXNG's documented search API over some passages.

    Like the engines behind a real one, it is loose: any passage with all the words is a result. Like a
    real one's limiter, it refuses the headers of a bot, and it lists its `failed` engines in every answer.
    """

    @contextmanager
    def serve(passages):
        state = SimpleNamespace(requests=[], script=[], authorization=None, failed=[])

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                asked = {name: values[0] for name, values in parse_qs(url.query).items()}
                state.requests.append(asked)
                state.authorization = self.headers["Authorization"]
                if state.script:
                    return self.reply(*state.script.pop(0))
                if not (
                    "text/html" in self.headers["Accept"]
                    and "gzip" in self.headers["Accept-Encoding"]
                    and self.headers["Accept-Language"]
                ):
                    return self.reply(429, "Too Many Requests")
                if url.path != "/search" or asked.get("format") != "json":
                    return self.reply(403, "Forbidden")
                wanted = [word for word in asked["q"].strip('"').split() if word != "*"]
                found = [it for it in passages if all(word in it.text.lower() for word in wanted)]
                page = found[(int(asked["pageno"]) - 1) * 20 :][:20]
                engines = [name for name in ("brave", "google") if name not in state.failed]
                results = [
                    {"url": it.source, "content": it.text, "engines": engines} for it in page if engines
                ]
                failed = [[name, "CAPTCHA"] for name in state.failed]
                return self.reply(
                    200, {"query": asked["q"], "results": results, "unresponsive_engines": failed}
                )

            def reply(self, status, body):
                content = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *details):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            state.name = f"searxng:http://127.0.0.1:{server.server_port}"
            yield state
            server.shutdown()

    return serve
