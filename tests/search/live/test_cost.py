"""What a warm question asks of an endpoint: few requests, a small part of the data, and no label scan."""

import pytest

import wosr_kg
from tests.oracle import EX, World
from tests.store.proxy import proxy
from tests.support import turtle

RESOURCES = 3000


@pytest.fixture(scope="module")
def shop(oxigraph, tmp_path_factory):
    folder, world = tmp_path_factory.mktemp("shop"), World(1, concepts=600, resources=RESOURCES, longest=7)
    facts = [f'<{iri}> rdfs:label "the {iri[len(EX) :]}" .' for iri in world.classes]
    facts += [f"<{iri}> :price {price} ; a :Kind{price % 2} ." for price, iri in enumerate(world.annotations)]
    oxigraph.empty()
    wosr_kg.load(oxigraph.location, world.write(folder / "world.nt"), turtle(folder, "".join(facts)))
    wosr_kg.open(oxigraph.location).weigh(write=True)

    def counting(call):
        status, body = call.forward()
        call.size = len(body)
        call.reply(status, body, {"Server": "Oxigraph/0.5"})

    with proxy(oxigraph, counting) as server:
        graph = wosr_kg.open(server.url)
        index = wosr_kg.open(server.url).index()
        whole = sum(call.size for call in server.calls)
        graph.search("the " + world.classes[0][len(EX) :], type="Kind0")
        yield world, graph, index, server.calls, lambda: sum(call.size for call in server.calls) / whole


def test_a_search_by_label(shop):
    world, graph, index, calls, share_read = shop
    for _ in range(5):
        request = ["the " + iri[len(EX) :] for iri in world.random.sample(world.classes, 4)]
        calls.clear()
        assert graph.search(request) == index.search(request)
        assert len(calls) <= 12
        assert share_read() < 0.2
        assert sum("wosr:parent*" in call.query for call in calls) == 1


def test_a_lub_by_label(shop):
    world, graph, index, calls, share_read = shop
    pair = ["the " + iri[len(EX) :] for iri in world.classes[-2:]]
    calls.clear()
    assert graph.lub(*pair) == index.lub(*pair)
    assert len(calls) <= 4
    assert share_read() < 0.02


@pytest.mark.parametrize(
    "options",
    [
        {"like": EX + "r7"},
        {"type": "Kind1"},
        {"where": f"?resource <{EX}price> ?price FILTER(?price > 100)"},
        {"where": f"?resource <{EX}price> ?price FILTER(?price < 100)"},
        {"among": [f"{EX}r{number}" for number in range(100)]},
        {"score": "best-match"},
        {"require": 30},
        {"without": 30},
    ],
    ids=lambda options: next(iter(options)),
)
def test_filters_are_run_in_the_store(shop, options):
    world, graph, index, calls, share_read = shop
    options = {
        name: world.classes[value] if isinstance(value, int) else value for name, value in options.items()
    }
    request = dict(zip(world.classes[-4:], [1, 2, 1, 3], strict=True))
    expected = index.search(request, **options)
    calls.clear()
    assert graph.search(request, **options) == expected
    assert share_read() < 0.3
