"""Answers as Turtle, in the wosr vocabulary."""

from wosr_kg.records import Answer, Hit, Lub, Match, Results
from wosr_kg.store.sparql import iri, string
from wosr_kg.vocabulary import turtle_header

HEADER = turtle_header(("wosr", "rdfs", "prov", "xsd"))


def search(results: Results, *, explain: bool, name: str | None = None) -> str:
    lines = ["[] a wosr:Search", *([f"wosr:request {string(name)}"] if name else [])]
    lines += [f"wosr:concept {', '.join(map(iri, results.request))}", *_provenance(results)]
    lines += [] if results.total is None else [f"wosr:total {results.total}"]
    return _statement(lines + [_result(hit, explain) for hit in results])


def links(answer: Answer, results: Results, *, explain: bool) -> str:
    """A resource's nearest others: as plain links, and as results with a rank and a score."""
    if not results:
        return ""
    others = ", ".join(iri(hit.iri) for hit in results)
    return _statement(
        [f"{iri(answer.iri or '')} wosr:similarTo {others}", *(_result(hit, explain) for hit in results)]
    )


def linking(results: Results) -> str:
    """The provenance that all the links of one run share."""
    return _statement(["[] a wosr:Linking", *_provenance(results)])


def lub(found: Lub) -> str:
    pair = _pair(Match(*found.request, found.lub, found.similarity))
    return _statement([f"[] {pair}", *_provenance(found)]) + _statement(
        [f"{iri(found.lub)} rdfs:label {string(found.label)}", f"wosr:weight {_double(found.weight)}"]
    )


def _provenance(answer: Results | Lub) -> list[str]:
    when = f'prov:generatedAtTime "{answer.as_of}"^^xsd:dateTime'
    return [f"wosr:model {string(answer.weights)}", f"wosr:scoring {string(answer.scoring)}", when]


def _result(hit: Hit, explain: bool) -> str:
    pairs = "".join(f" ;\n    wosr:match [ {_pair(match)} ]" for match in hit.matches) if explain else ""
    own = f"wosr:rank {hit.rank} ; wosr:resource {iri(hit.iri)} ; wosr:score {_double(hit.score)}"
    return f"wosr:result [ {own}{pairs} ]"


def _pair(match: Match) -> str:
    ends = {"requested": match.requested, "matched": match.matched, "lub": match.lub}
    named = [f"wosr:{name} {iri(end)}" for name, end in ends.items() if end]
    numbers = {"similarity": match.similarity, "importance": match.importance}
    named += [f"wosr:{name} {_double(number)}" for name, number in numbers.items() if number is not None]
    return " ; ".join(named)


def _double(number: float) -> str:
    return f'"{number!r}"^^xsd:double'


def _statement(lines: list[str]) -> str:
    return "\n" + " ;\n  ".join(lines) + " .\n"
