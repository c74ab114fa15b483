"""Real stores on loopback: context managers for any script, and the `place` fixture for tests."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyoxigraph
import pytest

# The settings that Debian ships, but for the files and ports.
VIRTUOSO_INI = """\
[Database]
DatabaseFile = virtuoso.db
ErrorLogFile = virtuoso.log
LockFile = virtuoso.lck
TransactionFile = virtuoso.trx
xa_persistent_file = virtuoso.pxa
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = virtuoso-temp.db
TransactionFile = virtuoso-temp.trx
[Parameters]
ServerPort = 127.0.0.1:{sql_port}
DisableUnixSocket = 1
MaxClientConnections = 10
CheckpointInterval = 60
CaseMode = 2
IndexTreeMaps = 256
MaxMemPoolSize = 200000000
MaxQueryMem = 2G
VectorSize = 1000
MaxVectorSize = 1000000
AdjustVectorSize = 0
ThreadsPerQuery = 4
AsyncQueueMaxThreads = 10
NumberOfBuffers = 10000
MaxDirtyBuffers = 6000
[HTTPServer]
ServerPort = 127.0.0.1:{http_port}
MaxClientConnections = 10
ServerThreads = 10
MaxKeepAlives = 10
KeepAliveTimeout = 10
HTTPThreadSize = 280000
Charset = UTF-8
EnabledGzipContent = 1
[SPARQL]
ResultSetMaxRows = {row_cap}
MaxQueryCostEstimationTime = 400
MaxQueryExecutionTime = 60
"""
VIRTUOSO_USER, VIRTUOSO_PASSWORD = "writer", "open-sesame"
JARS = Path("/usr/share/java")
JENA_JARS = (
    "jena-*[a-z] jena-tdb2 commons-c*[a-z] commons-io commons-lang3 commons-logging dexx.collection gson "
    "guava httpclient httpclient-cache httpcore jackson-*[a-z] jakarta.json-api jsonld-java protobuf "
    "slf4j-api slf4j-nop thrift titanium-json-ld"
)
ENGINES = Path(__file__).parent / "engines"
# The engines of the contract suite. scripts/test-comunica adds the last.
STORES = ["directory", "oxigraph", "virtuoso", "jena", *["comunica"] * ("COMUNICA_ENV" in os.environ)]
ALL_GRAPHS = "SELECT ?g WHERE { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g"


@dataclass
class Server:
    location: str
    update_url: str
    env: dict[str, str] = field(default_factory=dict)
    system_graphs: frozenset[str] = frozenset()

    def empty(self):
        if not self.system_graphs:
            self.update("DROP ALL")
        while graphs := sorted(set(self.column(ALL_GRAPHS)) - self.system_graphs):
            for start in range(0, len(graphs), 50):
                self.update(
                    " ; ".join(f"DROP SILENT GRAPH <{graph}>" for graph in graphs[start : start + 50])
                )

    def update(self, sparql):
        """Write as a third party would, with none of wosr's code."""
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, self.update_url, VIRTUOSO_USER, VIRTUOSO_PASSWORD)
        opener = _opener(urllib.request.HTTPDigestAuthHandler(passwords))
        opener.open(self.update_url, urllib.parse.urlencode({"update": sparql}).encode(), 60).close()

    def column(self, sparql):
        """The first column of a plain query's answer, as a third party would see it."""
        body = urllib.parse.urlencode({"query": sparql}).encode()
        request = urllib.request.Request(self.location, body, {"Accept": "application/sparql-results+json"})
        with _opener().open(request, timeout=60) as answer:
            results = json.load(answer)
        first = results["head"]["vars"][0]
        return [row.get(first, {}).get("value", "") for row in results["results"]["bindings"]]


def _opener(*handlers):
    return urllib.request.build_opener(urllib.request.ProxyHandler({}), *handlers)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _running(command, folder, port):
    log = Path(folder) / "server.out"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while True:
            try:
                socket.create_connection(("127.0.0.1", port), 1).close()
                break
            except OSError:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}") from None
                time.sleep(0.05)
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def oxigraph_server(directory=None, *, union_default_graph=False, read_only=False):
    """An Oxigraph server on `directory`, or on a new, empty one."""
    program = shutil.which("oxigraph", path=Path(sys.executable).parent) or "oxigraph"
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="oxigraph-") as folder:
        location = Path(directory).resolve() if directory else "store"
        command = [program, "serve-read-only" if read_only else "serve", "-l", str(location)]
        command += ["-b", f"127.0.0.1:{port}", *(["--union-default-graph"] if union_default_graph else [])]
        with _running(command, folder, port):
            yield Server(f"http://127.0.0.1:{port}/query", f"http://127.0.0.1:{port}/update")


@contextmanager
def virtuoso_server(row_cap=10_000):
    """A new Virtuoso, with Debian's row cap and a user who may write."""
    sql_port, http_port = free_port(), free_port()
    with tempfile.TemporaryDirectory(prefix="virtuoso-") as folder:
        settings = VIRTUOSO_INI.format(sql_port=sql_port, http_port=http_port, row_cap=row_cap)
        (Path(folder) / "virtuoso.ini").write_text(settings)
        with _running(["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"], folder, sql_port):
            grants = (
                f"DB.DBA.USER_CREATE('{VIRTUOSO_USER}', '{VIRTUOSO_PASSWORD}'); "
                f'GRANT SPARQL_UPDATE TO "{VIRTUOSO_USER}"; '
                f"DB.DBA.RDF_DEFAULT_USER_PERMS_SET('{VIRTUOSO_USER}', 7);"
            )
            isql = shutil.which("isql-vt") or "isql"
            command = [isql, f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={grants}"]
            subprocess.run(command, check=True, capture_output=True, timeout=120)
            url = f"http://127.0.0.1:{http_port}/sparql"
            env = {"WOSR_USER": VIRTUOSO_USER, "WOSR_PASSWORD": VIRTUOSO_PASSWORD}
            server = Server(url, f"{url}-auth", env)
            server.system_graphs = frozenset(server.column(ALL_GRAPHS))
            yield server


@contextmanager
def jena_server(storage="memory", *, timeout=600):
    """Jena as Fuseki serves it. `storage` is "memory", "tdb2", or "union": TDB2 with unionDefaultGraph."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="jena-") as folder:
        with zipfile.ZipFile(JARS / "jena-core.jar") as core:  # Debian keeps these where Jena does not look
            for name in core.namelist():
                if "org/apache/jena/ext/xerces/" in name and name.endswith(".properties"):
                    resource = Path(folder, name.removeprefix("org/apache/jena/ext/"))
                    resource.parent.mkdir(parents=True, exist_ok=True)
                    resource.write_bytes(core.read(name))
        jars = [str(jar) for name in JENA_JARS.split() for jar in sorted(JARS.glob(f"{name}.jar"))]
        command = [
            "java",
            "-XX:+UseSerialGC",
            "-Dsun.net.httpserver.nodelay=true",
            "-cp",
            ":".join([folder, *jars]),
        ]
        command += [ENGINES / "JenaEndpoint.java", str(port), storage, str(round(timeout * 1000))]
        with _running(command, folder, port):
            yield Server(f"http://127.0.0.1:{port}/ds/sparql", f"http://127.0.0.1:{port}/ds/update")


@dataclass
class Place:
    """An empty store. `update` writes to it as a third party; Virtuoso needs a named graph for that."""

    kind: str
    location: str
    update_url: str | None
    env: dict[str, str]
    store: object
    update: Callable[[str], None]


@pytest.fixture(scope="session")
def oxigraph():
    with oxigraph_server() as server:
        yield server


@pytest.fixture(scope="session")
def virtuoso():
    """One server for all tests, since Virtuoso shows some of its faults only when it has been used."""
    if not shutil.which("virtuoso-t"):
        pytest.skip("Virtuoso is not installed (Debian: virtuoso-opensource-7-bin)")
    with virtuoso_server() as server:
        yield server


def _jena_if_installed(storage):
    if not (shutil.which("javac") and (JARS / "jena-arq.jar").exists()):
        pytest.skip("Jena is not installed (Debian: libapache-jena-java and default-jdk-headless)")
    with jena_server(storage) as server:
        yield server


@pytest.fixture(scope="session")
def jena():
    yield from _jena_if_installed("memory")


@pytest.fixture(scope="session")
def union_jena():
    yield from _jena_if_installed("union")


@pytest.fixture(scope="session")
def comunica(tmp_path_factory):
    port, packages = free_port(), Path(os.environ["COMUNICA_ENV"])
    command = [packages / "bin" / "node", ENGINES / "comunica-endpoint.mjs", str(port), packages]
    with _running(command, tmp_path_factory.mktemp("comunica"), port):
        yield Server(f"http://127.0.0.1:{port}/sparql", f"http://127.0.0.1:{port}/sparql")


@pytest.fixture(params=["directory", "oxigraph", "virtuoso"])
def place(request, tmp_path, monkeypatch):
    """Each kind of store, empty. Ask for "jena" with `parametrize("place", [...], indirect=True)`."""
    for name in ("WOSR_USER", "WOSR_PASSWORD", "WOSR_TOKEN", "WOSR_AUTH_ORIGIN"):
        monkeypatch.delenv(name, raising=False)
    if request.param == "directory":
        return _directory_place(tmp_path / "store")

    from wosr_kg.store.remote import Credentials, RemoteStore

    server = request.getfixturevalue(request.param)
    server.empty()
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    credentials = Credentials.from_environment([server.location])
    store = RemoteStore(server.location, update_url=server.update_url, credentials=credentials)
    return Place(request.param, server.location, server.update_url, server.env, store, server.update)


def _directory_place(path):
    from wosr_kg.store.embedded import DirectoryStore

    def update(sparql):
        pyoxigraph.Store(path).update(sparql)

    update("CLEAR ALL")
    return Place("directory", str(path), None, {}, DirectoryStore(path), update)
