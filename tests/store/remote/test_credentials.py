import base64
import hashlib
import traceback
from pathlib import Path

import pytest

import wosr_kg
from tests.store.proxy import proxy
from tests.store.samples import LINKS, chain, insert, links, selected
from tests.support import wosr
from wosr_kg.errors import StoreError, UsageError
from wosr_kg.store.remote import Credentials, RemoteStore

SECRET = "s3cret-é"
BASIC = "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
A, B = "https://a.example/sparql", "https://b.example/sparql"  # compared, never contacted


@pytest.fixture
def environment(monkeypatch):
    def set_only(**values):
        for name in ("USER", "PASSWORD", "TOKEN", "AUTH_ORIGIN"):
            monkeypatch.setenv(f"WOSR_{name}", values.get(name, ""))

    return set_only


@pytest.mark.parametrize(
    ("typed", "named", "receivers"),
    [
        ([A], "", [A]),
        ([A, "HTTPS://A.example:443/update"], "", [A]),
        ([A, B], "", []),
        ([A, "http://a.example/sparql"], "", []),
        ([A, "https://a.example:8443/sparql"], "", []),
        ([], "", []),
        ([], "https://b.example", [B]),
        ([A], "https://b.example/", [B]),
    ],
)
def test_credentials_are_for_the_named_origin_or_the_only_typed_one(environment, typed, named, receivers):
    environment(TOKEN="t", AUTH_ORIGIN=named)
    credentials = Credentials.from_environment(typed)
    assert [url for url in (A, B) if credentials and credentials.are_for(url)] == receivers


def test_an_empty_environment_gives_no_credentials(environment):
    environment()
    assert Credentials.from_environment([A]) is None


@pytest.mark.parametrize(
    "values",
    [
        {"PASSWORD": SECRET},
        {"USER": "ann", "TOKEN": "s3cret"},
        {"TOKEN": "s3cret\nX-Other: 1"},
        {"TOKEN": "s3cret", "AUTH_ORIGIN": "a.example"},
    ],
)
def test_unusable_credentials_are_refused(environment, values):
    environment(**values)
    with pytest.raises(UsageError) as raised:
        Credentials.from_environment([A])
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "http://ann:s3cret@127.0.0.1/sparql",
        "ann:s3cret@127.0.0.1/sparql",
        "http://ann:s3cret/x@127.0.0.1/sparql",
        "http://ann:s3cret#@127.0.0.1/sparql",
        "http://127.0.0.1:port/sparql?key=s3cret",
        "http://127.0.0.1/sparql?default-graph-uri=urn:g",
        "http://[::1/sparql",
        "http://a b/sparql",
        "file:///sparql",
        "http://",
    ],
)
def test_bad_urls_are_refused_without_their_secrets(url):
    for arguments in ({"url": url}, {"url": "http://127.0.0.1/sparql", "update_url": url}):
        with pytest.raises(UsageError) as raised:
            RemoteStore(**arguments)
        assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "ann:s3cret@127.0.0.1:1/sparql",
        "s3cret@127.0.0.1/sparql",
        "127.0.0.1/sparql?apikey=s3cret",
        "127.0.0.1:1/sparql?apikey=a@s3cret",
        " http://ann:s3cret@127.0.0.1:1/sparql",
        "htp://127.0.0.1:1/sparql?s3cret",
        "http:/ann:s3cret@127.0.0.1:1/sparql",
        "<http://127.0.0.1:1/sparql?apikey=s3cret>",
    ],
)
def test_a_mistyped_url_is_not_echoed_as_a_path(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for use in (
        lambda: wosr_kg.open(url),
        lambda: wosr_kg.open(Path(url)),
        lambda: wosr_kg.load(url, "example:clothing"),
        lambda: wosr_kg.load("store", url),
        lambda: wosr_kg.drop(url, "weights"),
    ):
        with pytest.raises(wosr_kg.WosrError) as raised:
            use()
        assert "s3cret" not in "".join(traceback.format_exception(raised.value))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("before", [["check"], ["match", "-s", "example:clothing"]])
def test_a_url_in_the_wrong_place_is_not_echoed(before):
    done = wosr(*before, "http://127.0.0.1:1/sparql?apikey=s3cret", status=2 if before == ["check"] else 1)
    assert "http://127.0.0.1:1/sparql" in done.stderr
    assert "s3cret" not in done.stderr


def test_a_key_in_the_url_is_neither_repeated_nor_logged(caplog):
    caplog.set_level("DEBUG")
    echo = proxy(None, lambda call: call.reply(404, f"No {call.path}".encode()))
    with echo as server, pytest.raises(StoreError, match=r"No /sparql\?key=\*\*\*"):
        selected(RemoteStore(f" {server.url}?key=s3cret"), LINKS)
    assert "s3cret" not in caplog.text


def test_a_server_s_front_page_is_told_from_its_endpoint():
    with proxy(None, lambda call: call.reply(404, b"")) as server, pytest.raises(StoreError, match="/query"):
        selected(RemoteStore(server.url), LINKS)


def test_names_hold_no_secrets():
    assert RemoteStore(A + "?key=s3cret").name == A
    assert "s3cret" not in repr(Credentials(A, "ann", SECRET, "s3cret"))


@pytest.mark.parametrize(
    ("secrets", "header"), [({"user": "ann", "password": SECRET}, BASIC), ({"token": "t0k"}, "Bearer t0k")]
)
def test_basic_and_bearer(oxigraph, secrets, header):
    def guard(call):
        if call.headers["Authorization"] == header:
            return call.relay()
        return call.reply(401, headers={"WWW-Authenticate": header.split()[0] + ' realm="store"'})

    oxigraph.update("DROP ALL")
    with proxy(oxigraph, guard) as server:
        store = RemoteStore(server.url, credentials=Credentials(server.url, **secrets))
        store.write("urn:g", chain("ab"), "")
        assert selected(store, LINKS) == links("ab")
        with pytest.raises(StoreError, match=r"HTTP 401.*WOSR_USER"):
            selected(RemoteStore(server.url), LINKS)


@pytest.mark.parametrize("place", ["virtuoso"], indirect=True)
def test_digest(place):
    place.update(insert("ab", "urn:g"))
    credentials = Credentials.from_environment([place.location])
    assert selected(RemoteStore(place.update_url, credentials=credentials), LINKS) == links("ab")
    wrong = Credentials(place.location, credentials.user, "wrong")
    with pytest.raises(StoreError, match="refused the credentials"):
        selected(RemoteStore(place.update_url, credentials=wrong), LINKS)


def test_a_server_that_offers_digest_never_gets_the_password():
    offer = {"WWW-Authenticate": 'Basic realm="r", Digest realm="r", nonce="n", algorithm=SHA-256'}
    with proxy(None, lambda call: call.reply(401, headers=offer)) as server, pytest.raises(StoreError):
        selected(RemoteStore(server.url, credentials=Credentials(server.url, "ann", SECRET)), LINKS)
    assert [call.headers.get("Authorization", "")[:6] for call in server.calls] == ["", "Digest"]

    def hashed(text):
        return hashlib.sha256(text.encode()).hexdigest()

    proof = hashed(f"{hashed(f'ann:r:{SECRET}')}:n:{hashed('POST:/sparql')}")
    assert f'response="{proof}"' in server.calls[1].headers["Authorization"]


def test_a_secret_that_the_server_repeats_is_not_shown():
    def echo(call):
        call.reply(401, f"bad {call.headers['Authorization']} ({SECRET})".encode())

    with proxy(None, echo) as server, pytest.raises(StoreError, match=r"bad Basic \*\*\*") as raised:
        selected(RemoteStore(server.url, credentials=Credentials(server.url, "ann", SECRET)), LINKS)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_a_redirect_to_another_origin_is_not_followed(oxigraph):
    with (
        proxy(oxigraph) as other,
        proxy(None, lambda call: call.reply(307, headers={"Location": other.url})) as server,
        pytest.raises(StoreError, match=f"another origin, {other.url}"),
    ):
        selected(RemoteStore(server.url, credentials=Credentials(server.url, token="t0k")), LINKS)
    assert other.calls == []


def test_an_update_url_on_another_origin_gets_no_credentials(oxigraph):
    oxigraph.update("DROP ALL")
    with proxy(oxigraph) as reading, proxy(oxigraph) as writing:
        credentials = Credentials(reading.url, token="t0k")
        RemoteStore(reading.url, update_url=writing.url, credentials=credentials).write("urn:g", [], "")
    assert {call.headers["Authorization"] for call in reading.calls} == {"Bearer t0k"}
    assert {call.headers["Authorization"] for call in writing.calls} == {None}
