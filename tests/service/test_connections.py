"""Clients that stall, crowd the service or ask to upgrade."""

import json
import resource
import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import psutil
import pytest

from tests.service.running import eventually, serving

BODY = json.dumps({"concept": ["Wool"], "top": 1, "explain": False}).encode()
HEAD = b"POST /api/search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
SIZED = b"Content-Length: %d\r\n\r\n%s" % (len(BODY), BODY)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)


def connected(service, sent=b""):
    client = socket.create_connection(("127.0.0.1", urlsplit(service.url).port), timeout=60)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.sendall(sent)
    return client


def all_of(client):
    received = b""
    try:
        while more := client.recv(1 << 16):
            received += more
    except ConnectionResetError:
        pass
    return received


@pytest.mark.parametrize("body", [SIZED, CHUNKED], ids=["sized", "chunked"])
@pytest.mark.parametrize("piece", [1, 10_000])
def test_a_request_to_upgrade_keeps_its_body(clothing, body, piece):
    sent = HEAD + UPGRADE + body + HEAD + UPGRADE + b"Connection: close\r\n" + body
    with connected(clothing) as client:
        for start in range(0, len(sent), piece):
            client.sendall(sent[start : start + piece])
        received = all_of(client)
    assert (received.count(b"200 OK"), received.count(b'"rank":1')) == (2, 2)


def test_stalled_clients_are_closed_and_lock_nobody_out():
    starts = [b"", HEAD, HEAD + SIZED[:-5], HEAD.replace(b"localhost", b"other") + SIZED[:-5]]
    with (
        serving("-s", "example:clothing", "--max-stall", 2, descriptors=200) as service,
        ExitStack() as stack,
    ):
        server = psutil.Process(service.process.pid)
        assert server.rlimit(resource.RLIMIT_NOFILE) == (200, 200)
        before = server.num_fds()
        clients = [stack.enter_context(connected(service, starts[n % 4])) for n in range(400)]
        assert service.hits("Wool", top=1)
        assert service.rows("SELECT (1 AS ?one) { }") == [("1",)]
        never_reads = stack.enter_context(connected(service))
        never_reads.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        never_reads.sendall(b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)
        assert not any(b"200 OK" in all_of(client) for client in clients)
        eventually(lambda: server.num_fds() <= before)
        assert "stalled connections" in service.log.read_text()
