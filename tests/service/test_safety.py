import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.service.running import COMMAND, ENDLESS, eventually, serving


@pytest.mark.parametrize(
    "path", ["/api/health", "/api/about", "/sparql", "/reconcile", "/metrics", "/openapi.json"]
)
def test_the_token_is_needed(guarded, path):
    with httpx.Client(base_url=guarded.url, trust_env=False) as http:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic sesame"}):
            refused = http.get(path, headers=headers)
            assert (refused.status_code, refused.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
        assert http.get(path, params={"access_token": "sesame"}).status_code == 200
    assert guarded.http.get(path).status_code == 200
    assert "sesame" not in guarded.log.read_text()


def test_only_the_page_is_public(guarded):
    statuses = [
        guarded.http.get(path, headers={"Authorization": ""}).status_code
        for path in ("/", "/static/main.js", "/static/%2e%2e/app.py")
    ]
    assert statuses == [200, 200, 404]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("WOSR.example", 200),
        ("other.example", 403),
        ("127.0.0.1.other.example", 403),
    ],
)
def test_host_check(guarded, host, status):
    assert guarded.http.get("/api/health", headers={"Host": host}).status_code == status


def test_only_named_origins_may_read(clothing, guarded):
    def allowed(service, origin):
        return service.http.get("/reconcile", headers={"Origin": origin}).headers.get(
            "access-control-allow-origin"
        )

    refine = "http://127.0.0.1:3333"
    assert [
        allowed(clothing, refine),
        allowed(guarded, refine),
        allowed(guarded, "http://other.example"),
    ] == [
        None,
        refine,
        None,
    ]
    preflight = {"Origin": refine, "Access-Control-Request-Method": "POST", "Authorization": ""}
    assert guarded.http.options("/api/search", headers=preflight).status_code == 200


@pytest.mark.parametrize("body", [b" " * 5001, iter([b" " * 3000] * 2)], ids=["declared", "chunked"])
def test_limit_on_the_body(guarded, body):
    assert guarded.http.post("/sparql", content=body).json()["status"] == 413


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/api/search", {"concept": ["Cat"], "top": 4}, "at most 3"),
        ("/api/search", {"concept": ["Cat"], "top": "all"}, "more than 3 hits"),
        ("/api/search", {"like": ["big"]}, "1,001 concepts"),
        ("/api/search", {"concept": ["a"] * 1001}, "at most 1000"),
        ("/api/match", {"requests": [{"concept": ["Cat"]}] * 5}, "at most 4"),
        ("/api/match", {"requests": [{"concept": ["Cat"]}], "top": 4}, "at most 3"),
    ],
)
def test_limits(guarded, path, body, cause):
    answer = guarded.http.post(path, json=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text


def test_the_default_top_keeps_within_the_limit(guarded):
    assert len(guarded.hits("Cat")) == 3


def test_a_query_cannot_take_all_memory(clothing):
    growth = " ".join(f"BIND(CONCAT({', '.join([f'?v{n}'] * 200)}) AS ?v{n + 1})" for n in range(3))
    answer = clothing.sparql(f'ASK {{ BIND("{"a" * 500}" AS ?v0) {growth} }}')
    assert (answer.status_code, "memory" in answer.json()["detail"]) == (422, True), answer.text


def failure(*arguments):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, message = failure("-s", "example:clothing", "--port", taken.getsockname()[1])
    assert (status, "already in use" in message) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["-s", "missing.ttl"], 1, "no such file"),
        (["--allow-origin", "localhost:3333"], 2, "origin"),
        (["--max-top", "0"], 2, "positive"),
        (["--token-file", os.devnull], 2, "token"),
    ],
)
def test_bad_starts(arguments, status, cause):
    found, message = failure("--port", 0, *arguments)
    assert (found, cause in message) == (status, True), message


def test_a_missing_extra_says_how_to_install_it():
    program = "import sys; sys.modules['uvicorn'] = None; from wosr_kg.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "serve"], capture_output=True, text=True)
    assert (done.returncode, '".[serve]"' in done.stderr) == (1, True)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_it_ends_cleanly_even_while_busy(sent, status):
    with serving("-s", "example:clothing", "--max-seconds", 600) as service, ThreadPoolExecutor(1) as pool:
        heavy = pool.submit(service.sparql, ENDLESS)
        eventually(lambda: "wosr_heavy_requests 1.0" in service.http.get("/metrics").text)
        children = psutil.Process(service.process.pid).children(recursive=True)
        (os.killpg if sent == signal.SIGINT else os.kill)(
            service.process.pid, sent
        )  # Ctrl-C reaches the group
        assert (service.process.wait(60), heavy.result().status_code) == (status, 503)
        eventually(lambda: not any(map(is_alive, children)))
        assert len(service.log.read_text().splitlines()) == 1


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
