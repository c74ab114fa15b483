"""The weighted ontology: its rules, its weights, their stored form, and whether that is fresh."""
