"""A taxonomy as a table with the columns concept and parent, and optionally label and synonym."""

from collections import defaultdict
from dataclasses import replace

from wosr_kg.files.rdf import Rdf
from wosr_kg.files.source_file import SourceFile
from wosr_kg.files.tables.cells import is_missing, split_cell
from wosr_kg.files.tables.header import Chunk, Columns
from wosr_kg.files.tables.table_rows import read_table
from wosr_kg.files.taxa import Taxon, as_skos, name_key, paths_of
from wosr_kg.records import Notice

_COLUMNS = Columns(
    ["concept", "parent"],
    ["id", "prefLabel", "synonym"],
    aliases={
        "concept": ("child", "child id", "concept id", "id", "code", "category id", "category", "name"),
        "parent": ("parents", "parent id", "parentid", "parent code", "parent category", "broader"),
        "id": ("code",),
        "prefLabel": ("label", "name", "title"),
        "synonym": ("synonyms",),
    },
)


def recognises(file: SourceFile) -> bool:
    return file.has_header(_COLUMNS)


def read(file: SourceFile) -> Rdf:
    # `--column label=` may be meant for the annotations, so here its title need not be there.
    labels = (file.settings.column.get("label", "label"), *_COLUMNS.aliases["prefLabel"])
    columns = file.columns(replace(_COLUMNS, aliases={**_COLUMNS.aliases, "prefLabel": labels}))
    taxa: dict[str, Taxon] = {}
    links: list[tuple[Taxon, str, Chunk, int]] = []
    for chunk in read_table(file.path, columns):
        chunk.require_filled("concept")
        for row in range(len(chunk.lines)):
            taxon = _taxon(taxa, chunk, row)
            links += [(taxon, name, chunk, row) for name in split_cell(chunk.columns["parent"][row])]
    implied = _link(taxa, links)
    has_ids = any(taxon.has_id for taxon in taxa.values())
    message = f"parents that have no row in {file.path.name} were taken as top concepts"
    notices = Notice.about("implied-parent", message, implied if has_ids else ())
    return replace(as_skos(file, list(taxa.values())), notices=notices)


def _taxon(taxa: dict[str, Taxon], chunk: Chunk, row: int) -> Taxon:
    cells = {name: column[row] for name, column in chunk.columns.items()}
    name = cells.get("id") or cells["concept"]
    label = cells.get("prefLabel") or (cells["concept"] if cells["concept"] != name else "")
    has_id = name != label and (bool(label) or "prefLabel" in cells or name.isdigit())
    # Codes may differ only in letter case, as A01a and A01A.
    taxon = taxa.setdefault(name if has_id else name_key(name), Taxon(name, has_id=has_id))
    if label and taxon.label and name_key(label) != name_key(taxon.label):
        raise chunk.fault(row, f"{name!r} is labelled {label!r} here, but {taxon.label!r} above")
    taxon.label = taxon.label or label
    taxon.synonyms += split_cell(cells.get("synonym", ""))
    return taxon


def _link(taxa: dict[str, Taxon], links: list[tuple[Taxon, str, Chunk, int]]) -> list[str]:
    """A parent is named by its id, its label or its path. Gives those that have no row of their own."""
    named: dict[str, set[Taxon]] = defaultdict(set)
    for taxon in taxa.values():
        for name in (taxon.name, taxon.label):
            named[name_key(name)].add(taxon)
    implied, depth = [], 0
    for child, name, chunk, row in sorted(links, key=lambda link: link[1].count(">")):
        if name not in taxa and name.removesuffix(".0").isdigit():  # as pandas saves a column with gaps
            name = name.removesuffix(".0")
        key = name_key(name)
        if name.count(">") > depth and not named[key]:  # the shorter paths are linked by now
            depth = name.count(">")
            for taxon, paths in paths_of(list(taxa.values())).items():
                for path in paths:
                    named[name_key(path)].add(taxon)
        found = {taxa[name]} if name in taxa else named[key] - {child} or named[key]
        if len(found) > 1:
            raise chunk.fault(
                row, f"the parent {name!r} names {len(found)} concepts; give its id or its path"
            )
        if not found:
            if is_missing(name) or name in ("0", "-1", "\\N"):  # as databases mark a root
                continue
            taxa[key] = Taxon(name)
            found.add(taxa[key])
            implied.append(name)
        child.parents += found - {child, *child.parents}
    return implied
