"""An answer in the format that was asked for."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from wosr_kg.output import tables
from wosr_kg.records import Answer, Candidate, Lub, Results

SEPARATORS = {"tsv": "\t", "csv": ","}
_READABLE_CANDIDATE = ["name", "rank", "score", "label", "concept"]


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def results_as(form: str, results: Results, *, explain: bool) -> str:
    """`form` is table, json, tsv, csv or rdf."""
    if form in SEPARATORS:
        layout = tables.Layout(batch=False, explain=explain, importance=bool(results.importance))
        return tables.delimited([layout.header, *layout.rows(results)], SEPARATORS[form])
    if form == "rdf":
        from wosr_kg.output import rdf_answers

        return rdf_answers.HEADER + rdf_answers.search(results, explain=explain)
    return as_json(results.to_dict()) if form == "json" else tables.readable(results, explain=explain)


def lub_as(form: str, lub: Lub) -> str:
    """`form` is table, json, tsv, csv or rdf."""
    header = ["lub", "label", "weight", "similarity"]
    if form in SEPARATORS:
        return tables.delimited([header, [lub.lub, lub.label, lub.weight, lub.similarity]], SEPARATORS[form])
    if form == "rdf":
        from wosr_kg.output import rdf_answers

        return rdf_answers.HEADER + rdf_answers.lub(lub)
    if form == "json":
        return as_json(lub.to_dict())
    values = (lub.lub, lub.label, f"{lub.weight:.4g}", f"{lub.similarity:.4f}")
    return "\n".join(tables.aligned(list(zip(header, values, strict=True)))) + "\n"


def candidates_as(form: str, candidates: Iterable[Candidate]) -> str:
    """`form` is table, json, tsv or csv."""
    rows = [candidate.to_dict() for candidate in candidates]
    if form == "json":
        return as_json({"results": rows})
    if form == "table" and not rows:
        return "No concept has a name like that.\n"
    header = ["name", "rank", "concept", "label", "score"] if form in SEPARATORS else _READABLE_CANDIDATE
    table = [header, *([row[column] for column in header] for row in rows)]
    if form in SEPARATORS:
        return tables.delimited(table, SEPARATORS[form])
    return "\n".join(tables.aligned(table)) + "\n"


def answers_as(
    form: str, answers: Iterable[Answer], *, explain: bool, importance: bool = False
) -> Iterator[str]:
    """The text of a batch, an answer at a time. `form` is tsv, csv, jsonl, json, trec or rdf."""
    answered = ((answer, answer.results) for answer in answers if answer.results is not None)
    if form in SEPARATORS:
        layout = tables.Layout(batch=True, explain=explain, importance=importance)
        yield tables.delimited([layout.header], SEPARATORS[form])
        for answer, results in answered:
            yield tables.delimited(layout.rows(results, answer.request), SEPARATORS[form])
    elif form == "trec":
        for answer, results in answered:
            request, run = _one_word(answer.request), f"wosr/{results.weights}/{results.scoring}"
            yield "".join(
                f"{request} Q0 {_one_word(hit.resource)} {hit.rank} {hit.score} {run}\n" for hit in results
            )
    elif form == "rdf":
        from wosr_kg.output import rdf_answers

        yield rdf_answers.HEADER
        for place, (answer, results) in enumerate(answered):
            if answer.iri is None:
                yield rdf_answers.search(results, explain=explain, name=answer.request)
            else:
                yield ("" if place else rdf_answers.linking(results)) + rdf_answers.links(
                    answer, results, explain=explain
                )
    else:
        yield from _json_lines(
            (json.dumps(answer.to_dict(matches=explain), ensure_ascii=False) for answer in answers), form
        )


def _json_lines(lines: Iterable[str], form: str) -> Iterator[str]:
    if form == "jsonl":
        yield from (line + "\n" for line in lines)
        return
    yield '{"answers": ['
    yield from (("," if place else "") + "\n" + line for place, line in enumerate(lines))
    yield "\n]}\n"


def _one_word(text: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), text)
