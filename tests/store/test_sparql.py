import pytest

from wosr_kg.disk import shipped
from wosr_kg.store.sparql import Query, iri, string

EXAMPLE = Query("", "SELECT ?s WHERE { VALUES (?s ?unused) { (ex:a 0) } ?s ex:link ?o }")


def test_text_that_was_filled_in_is_no_placeholder():
    filled = EXAMPLE.bind({"ex:link": iri("urn:p")}, s=[(string("ex:link"), "1")])
    assert filled.body == 'SELECT ?s WHERE { VALUES (?s ?unused) { ("ex:link" 1) } ?s <urn:p> ?o }'


@pytest.mark.parametrize(("tokens", "values"), [({"ex:lin": iri("urn:p")}, {}), ({}, {"o": []})])
def test_a_missing_placeholder_is_an_error(tokens, values):
    with pytest.raises(LookupError, match="no placeholder"):
        EXAMPLE.bind(tokens, **values)


@pytest.mark.parametrize("kind", ["oxigraph", "virtuoso", "jena"])
def test_the_shipped_queries_run_as_they_stand(request, kind):
    server, folder = request.getfixturevalue(kind), shipped("queries")
    server.empty()
    for update in sorted(folder.glob("store/*.ru")):
        server.update(update.read_text())
    files = [*folder.glob("*.rq"), *folder.glob("store/*.rq")]
    answers = {file.stem: server.column(file.read_text()) for file in files}
    assert len(answers["probe-rows"]) == 9
