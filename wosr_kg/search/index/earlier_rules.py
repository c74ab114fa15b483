"""An index that was made under the rules of release 0.1.0."""

from dataclasses import asdict, replace

import numpy as np

from wosr_kg.concepts.rules import Concepts
from wosr_kg.concepts.weighted_ontology import weights_of
from wosr_kg.records import Notice
from wosr_kg.scoring.weights import READS_ANNOTATIONS
from wosr_kg.search.index.snapshot import Snapshot


def under_current_rules(snapshot: Snapshot) -> Snapshot:
    """Leave out its statements of absence, and give a notice if its hierarchy may have been misread."""
    if "rules" in snapshot.about:
        return snapshot
    if (snapshot.collection.frequency == 0).any():
        snapshot = _without_absences(snapshot)
    # The index no longer has the triples. A link that was not followed, or a datatype, left a lone root.
    hierarchy, options = snapshot.hierarchy, snapshot.about["recipe"]
    has_lone_root = len(np.setdiff1d(hierarchy.children_of(hierarchy.top), hierarchy.parents))
    if not (has_lone_root or (options["root"] and options["part_of"])):
        return snapshot
    message = (
        "this index was made by release 0.1.0, whose rules may have misread its hierarchy; make it again"
    )
    notices = [*snapshot.about["notices"], asdict(Notice("earlier-rules", message))]
    return replace(snapshot, about={**snapshot.about, "notices": notices})


def _without_absences(old: Snapshot) -> Snapshot:
    from wosr_kg.search.index.second_collection import renumbered

    iris, model = old.lexicon.iris, old.about["model"]
    new = renumbered(old, old, Concepts(iris, old.hierarchy, old.lexicon.meanings()))
    if model not in READS_ANNOTATIONS:
        return new
    return replace(new, weights=weights_of(model, new.hierarchy, iris, {}, lambda: new.collection))
