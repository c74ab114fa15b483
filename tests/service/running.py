"""A real `wosr serve` on loopback, for the tests and the benchmark."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

COMMAND = [sys.executable, "-m", "wosr_kg", "serve", "--quiet"]
EX = "https://w3id.org/wosr/clothing#"
PREFIXES = f"""PREFIX wosr: <https://w3id.org/wosr#> PREFIX ex: <{EX}>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
"""
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"
QUIET = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


def eventually(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@dataclass
class Running:
    url: str
    http: httpx.Client
    process: subprocess.Popen
    log: Path

    def get(self, path, **parameters):
        answer = self.http.get(path, params=parameters)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def hits(self, *concepts, **options):
        return [hit["resource"] for hit in self.get("/api/search", concept=concepts, **options)["results"]]

    def sparql(self, query, **headers):
        return self.http.post("/sparql", data={"query": PREFIXES + query}, headers=headers)

    def rows(self, query):
        answer = self.sparql(query)
        assert answer.status_code == 200, answer.text
        names, rows = answer.json()["head"]["vars"], answer.json()["results"]["bindings"]
        return [tuple(row.get(name, {}).get("value", "").removeprefix(EX) for name in names) for row in rows]


@contextmanager
def serving(*arguments, env=None, descriptors=None):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background job would pass on its deafness
        if descriptors:
            resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    with tempfile.TemporaryDirectory(prefix="serve-") as folder:
        log = Path(folder) / "log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*COMMAND, "--port", "0", *map(str, arguments)],
                cwd=folder,
                stderr=output,
                env=os.environ | (env or {}),
                start_new_session=True,
                preexec_fn=prepare,
            )

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"serving .* at (http://\S+)", log.read_text())

        try:
            url = eventually(address, 300)[1]
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                yield Running(url, http, process, log)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # its own group: the server and its children
            process.wait()


@contextmanager
def chromium():
    import pytest
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())
