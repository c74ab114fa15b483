"""`wosr terms`. Its commands import the library when they run."""

import typer

from wosr_kg.cli.terms import growing, mining

app = typer.Typer(help="Mine text for related terms, and grow the ontology from them.", no_args_is_help=True)
for command in (mining.index, mining.find, mining.learn, mining.evaluate, growing.propose, growing.apply):
    app.command()(command)
