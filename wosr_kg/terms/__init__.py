"""Related terms from text, and an ontology that grows from them. It needs the `terms` extra.

with terms.open_corpus("corpus") as corpus:
    for found in terms.Finder(corpus).find("kestrel", "hypernym"):
        print(found.related, found.score, found.evidence.snippet)
"""

from typing import TYPE_CHECKING

from wosr_kg.lazy import lazy_getattr

if TYPE_CHECKING:
    from wosr_kg.terms.corpus import index_corpus, open_corpus
    from wosr_kg.terms.example_pairs import read_pairs
    from wosr_kg.terms.finder import Finder
    from wosr_kg.terms.growth.applying import apply
    from wosr_kg.terms.growth.concept_words import ontology_pairs
    from wosr_kg.terms.growth.proposing import propose
    from wosr_kg.terms.growth.review import write_proposals
    from wosr_kg.terms.growth.substitution import related_concepts, search
    from wosr_kg.terms.learning import learn
    from wosr_kg.terms.model import Model
    from wosr_kg.terms.precision import evaluate
    from wosr_kg.terms.relations import RemoteLimits

__all__ = [
    "Finder",
    "Model",
    "RemoteLimits",
    "apply",
    "evaluate",
    "index_corpus",
    "learn",
    "ontology_pairs",
    "open_corpus",
    "propose",
    "read_pairs",
    "related_concepts",
    "search",
    "write_proposals",
]

# Each name's module is loaded on first use, so that the command line starts quickly.
_MODULES = {
    "Finder": "finder",
    "Model": "model",
    "RemoteLimits": "relations",
    "apply": "growth.applying",
    "evaluate": "precision",
    "index_corpus": "corpus",
    "learn": "learning",
    "ontology_pairs": "growth.concept_words",
    "open_corpus": "corpus",
    "propose": "growth.proposing",
    "read_pairs": "example_pairs",
    "related_concepts": "growth.substitution",
    "search": "growth.substitution",
    "write_proposals": "growth.review",
}
__getattr__ = lazy_getattr(__name__, _MODULES)
