"""`wosr terms`. Its commands import the library when they run."""

from wosr_kg.cli.parameters import Group
from wosr_kg.cli.terms import growing, mining

group = Group(
    "terms",
    [mining.index, mining.find, mining.learn, mining.evaluate, growing.propose, growing.apply],
    help="Mine text for related terms, and grow the ontology from them.",
)
