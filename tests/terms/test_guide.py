"""The pages on related terms run as they are printed."""

from tests.test_docs import follow


def test_the_guide_to_growing_an_ontology(tmp_path):
    output = follow("docs/guides/growing.md", tmp_path)
    assert "(labels: 1, concepts: 2) to additions.owl" in output
    after = output.partition("add additions.owl to your sources")[2]
    assert after.index("clothing#R2") < after.index("Jacket")  # the search, and then the lub
    assert "Dropped urn:wosr:terms:" in output


def test_the_page_on_related_terms(tmp_path):
    assert follow("docs/terms.md", tmp_path).endswith(
        "jacket from: An anorak is a waterproof jacket with a hood.\n"
    )
