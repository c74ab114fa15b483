"""Any request, with any filters, cut and score, on every kind of source and on mixtures of them."""

import pytest

import wosr_kg
from tests.oracle import EX, World, ranking
from tests.support import turtle, written
from wosr_kg.search.live import annotation_sources, concept_counts, conditions, live_search, threshold_search

SCORINGS = [
    *[{}] * 6,
    *({"measure": measure} for measure in ("resnik", "jiang-conrath")),
    *({"score": "best-match", "measure": measure} for measure in ("lin", "lin", "resnik", "jiang-conrath")),
    *({"divisor": divisor} for divisor in ("larger", "smaller")),
    *({"score": score} for score in ("symmetric-best-match", "jaccard", "simgic")),
]
KINDS = {"Book": {"Book"}, "Novel": {"Novel", "Book"}, "Film": {"Film"}}  # with the classes above them


class Shop(World):
    """Resources with a kind and a price, and annotations that are spread over two properties."""

    def __init__(self, seed):
        super().__init__(seed, concepts=40, resources=90)
        rng = self.random
        self.kinds = {iri: rng.choice(list(KINDS)) for iri in self.annotations}
        self.prices = {iri: rng.randrange(100) for iri in self.annotations}
        self.pairs = [(iri, concept) for iri, concepts in self.annotations.items() for concept in concepts]
        rng.shuffle(self.pairs)

    def ontology(self):
        """A thesaurus, so that the kinds of resources are classes and no concepts."""
        concepts = "".join(f"<{iri}> a skos:Concept ." for iri in self.classes)
        return concepts + "".join(f"<{child}> skos:broader <{parent}> ." for child, parent in self.edges)

    def facts(self):
        facts = (f"<{iri}> a :{self.kinds[iri]} ; :price {price} ." for iri, price in self.prices.items())
        return ":Novel rdfs:subClassOf :Book ." + "".join(facts)

    def triples(self, part=slice(None)):
        links = ("dcterms:subject", "schema:about")
        return "".join(f"<{iri}> {links[len(iri + c) % 2]} <{c}> ." for iri, c in self.pairs[part])

    def table(self, part=slice(None)):
        return "resource,concept\n" + "".join(f"{iri},{concept}\n" for iri, concept in self.pairs[part])

    def question(self, oracle):
        """The arguments of a search, and the whole ranking that it is a part of."""
        rng, resources = self.random, sorted(self.annotations)
        request, scoring, passing = self.sample(6), rng.choice(SCORINGS), set(resources)
        options = rng.choice([{}, {"top": 1}, {"top": 3}, {"top": 2, "offset": 3}, {"top": "all"}]).copy()
        if rng.random() < 0.25:
            options["threshold"] = rng.choice([0, 0.25, 0.5, 0.9])
        if rng.random() < 0.3 and not scoring.keys() - {"measure"}:
            request = {oracle.same[iri]: rng.choice([0.1, 1, 2, 7]) for iri in request}
        whole = request
        if rng.random() < 0.2:
            options["like"] = model = rng.choice(resources)
            stated = request if isinstance(request, dict) else dict.fromkeys(request, 1)
            whole = dict.fromkeys(oracle.vectors[model], 1) | stated
            passing.remove(model)
        if rng.random() < 0.25:
            options["type"] = kind = rng.choice(list(KINDS))
            passing &= {iri for iri in resources if kind in KINDS[self.kinds[iri]]}
        if rng.random() < 0.25:
            most = rng.choice([5, 30, 90])
            options["where"] = f"?resource <{EX}price> ?concept FILTER(?concept < {most})"
            passing &= {iri for iri in resources if self.prices[iri] < most}
        if rng.random() < 0.2:
            options["among"] = rng.sample(resources, rng.choice([0, 3, 50]))
            passing &= set(options["among"])
        below = {part: self.sample(2) for part in ("require", "without") if rng.random() < 0.25}
        hits = oracle.search(whole, threshold=options.get("threshold"), **below, **scoring)
        return request, options | below | scoring, [hit for hit in hits if hit[0] in passing]


def check(graph, shop, monkeypatch, questions, weights="uniform"):
    """The limits that steer a search are made small, so that a small world meets every branch."""
    oracle, rng = shop.oracle(weights), shop.random
    for _ in range(questions):
        monkeypatch.setattr(live_search, "_FEW_RESOURCES", rng.choice([0, 8]))
        monkeypatch.setattr(threshold_search, "_SHORTLIST", rng.choice([1, 300]))
        monkeypatch.setattr(threshold_search, "_MOST_CONCEPTS", rng.choice([3, 300]))
        monkeypatch.setattr(conditions, "_NARROW", rng.choice([1, 300]))
        monkeypatch.setattr(annotation_sources.AnnotatedStore, "most_values", rng.choice([12, 1900, 1900]))
        request, options, expected = shop.question(oracle)
        results, offset = graph.search(request, **options), options.get("offset", 0)
        top = options.get("top", "all" if "threshold" in options else 10)
        assert ranking(results) == expected[offset:][: None if top == "all" else top], (request, options)
        assert results.total == (len(expected) if "threshold" in options else None)
        assert [hit.rank for hit in results] == list(range(offset + 1, offset + len(results) + 1))
    assert results.to_dict() | {"as_of": ""} == graph.index().search(request, **options).to_dict() | {
        "as_of": ""
    }
    first, second = rng.sample(shop.classes, 2)
    lub = graph.lub(first, second)
    assert (lub.lub, lub.similarity) == (
        oracle.lub(first, second),
        round(oracle.similarity(first, second), 9),
    )


@pytest.mark.parametrize("seed", range(3))
def test_on_files_and_tables(seed, tmp_path, monkeypatch):
    shop, cut = Shop(seed), [0, 100, 1000][seed % 3]
    sources = [turtle(tmp_path, shop.ontology() + shop.facts() + shop.triples(slice(cut)))]
    sources += [written(tmp_path, shop.table(slice(cut, None)), "pairs.csv")] if cut < len(shop.pairs) else []
    weights = ["uniform", "annotation-frequency"][seed % 2]
    check(wosr_kg.open(*sources, weights=weights), shop, monkeypatch, 50, weights)


@pytest.mark.parametrize("place", ["directory", "oxigraph", "virtuoso", "jena"], indirect=True)
@pytest.mark.parametrize("beside", ["nothing", "a table", "files"])
def test_on_a_store(place, beside, tmp_path, monkeypatch):
    shop = Shop(len(place.kind + beside))
    stored, others = shop.ontology() + shop.facts() + shop.triples(), []
    if beside == "a table":
        stored = shop.ontology() + shop.facts() + shop.triples(slice(150))
        others = [written(tmp_path, shop.table(slice(150, None)), "pairs.csv")]
    elif beside == "files":
        stored = shop.ontology() + shop.triples(slice(150))
        others = [turtle(tmp_path, shop.facts() + shop.triples(slice(150, None)), "beside.ttl")]
    wosr_kg.load(place.location, turtle(tmp_path, stored), update_url=place.update_url)
    graph = wosr_kg.open(place.location, *others, update_url=place.update_url)
    if beside != "a table":
        graph.weigh(write=True)
    check(graph, shop, monkeypatch, 12)
    if beside == "nothing":  # and as if it were very large, when each request concept has its own level
        monkeypatch.setattr(annotation_sources, "FEW", 2)
        monkeypatch.setattr(concept_counts, "VERY_MANY", 2)
        check(wosr_kg.open(place.location), shop, monkeypatch, 12)
