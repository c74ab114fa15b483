"""Small graphs, and ways to run the product, that many tests share."""

import json
import subprocess
import sys
from pathlib import Path

from wosr_kg.vocabulary import PREFIXES

ROOT = Path(__file__).parent.parent
EX = "http://example.org/"
HEADER = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in {"": EX, **PREFIXES}.items())

# Animal and Plant weigh 1/2, and each leaf 1/4.
LIFE = """
:Animal a owl:Class . :Plant a owl:Class .
:Cat rdfs:subClassOf :Animal ; rdfs:label "House cat"@en, "Katze"@de .
:Dog rdfs:subClassOf :Animal . :Oak rdfs:subClassOf :Plant . :Fern rdfs:subClassOf :Plant .
"""
PETS = ':tom dcterms:subject :Cat ; rdfs:label "Tom" . :rex dcterms:subject :Dog .'
PETS += ":park dcterms:subject :Oak, :Dog ."


def turtle(folder, text, name="graph.ttl"):
    return written(folder, HEADER + text, name)


def written(folder, text, name):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def short(results):
    return [(hit.resource.removeprefix(EX), round(hit.score, 4)) for hit in results]


def codes(results):
    return {notice.code: notice.count for notice in results.notices}


def search_both(graph, *request, **options):
    """Live results, once it is sure that the index gives the same."""
    live, indexed = graph.search(request, **options), graph.index().search(request, **options)
    assert live.to_dict() | {"as_of": "", "notices": []} == indexed.to_dict() | {"as_of": "", "notices": []}
    assert set(live.notices) == set(indexed.notices)
    return live


def lub_both(graph, first, second):
    lub, indexed = graph.lub(first, second), graph.index().lub(first, second)
    assert (lub.lub, lub.label, lub.similarity) == (indexed.lub, indexed.label, indexed.similarity)
    return lub


def wosr(*arguments, status=0, **options):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "wosr_kg", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert "Traceback" not in done.stderr
    assert done.returncode == status, done.stderr
    return done


def wosr_json(*arguments, **options):
    return json.loads(wosr(*arguments, "--format", "json", **options).stdout)
