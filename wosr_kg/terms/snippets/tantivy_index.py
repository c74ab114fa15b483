"""The default source: a tantivy index in a folder, with the passages in a plain file beside it."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType

import numpy as np

from wosr_kg.errors import needs_extra
from wosr_kg.terms.snippets.snippet_source import ANY, Phrase, holding, placed_words
from wosr_kg.terms.text import Passage, searchable

with needs_extra("terms"):
    import tantivy

_WRITER_BYTES = 120_000_000


class TantivyWriter:
    """A context that numbers passages in the order that they are added, and commits on success."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        schema = tantivy.SchemaBuilder().add_text_field("text").add_integer_field("number", fast=True).build()
        (folder / "tantivy").mkdir()
        # One thread keeps the passages in order, and with it the order of tied snippets.
        self._writer = tantivy.Index(schema, str(folder / "tantivy")).writer(_WRITER_BYTES, 1)
        self._file = (folder / "passages.tsv").open("wb")
        self._ends = array("q", [0])

    def __enter__(self) -> "TantivyWriter":
        return self

    def add(self, passages: Sequence[Passage]) -> None:
        for text, source in passages:
            document = tantivy.Document()
            document.add_text("text", searchable(text))
            document.add_integer("number", len(self._ends) - 1)
            try:
                self._writer.add_document(document)
            except ValueError as error:  # how tantivy reports a full disk
                raise OSError(str(error)) from error
            self._ends.append(
                self._ends[-1] + self._file.write(f"{text}\t{source}\n".encode(errors="replace"))
            )

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._file:
            if error is None:
                try:
                    self._writer.commit()
                    self._writer.wait_merging_threads()
                except ValueError as failure:
                    raise OSError(str(failure)) from failure
                np.save(self._folder / "passages.npy", np.frombuffer(self._ends, np.int64))
            else:  # its threads must stop before the folder can be removed
                with suppress(ValueError):
                    self._writer.wait_merging_threads()


class TantivySource:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        index = tantivy.Index.open(str(folder / "tantivy"))
        self._schema, self._searcher = index.schema, index.searcher()
        self._ends = np.asarray(np.load(folder / "passages.npy", mmap_mode="r"))
        self._bytes = np.memmap(folder / "passages.tsv", mode="r", shape=int(self._ends[-1])).data

    def passage(self, number: int) -> Passage:
        line = str(self._bytes[self._ends[number] : self._ends[number + 1] - 1], "utf-8")
        text, _, source = line.partition("\t")
        return Passage(text, source)

    def search(self, phrase: Phrase, limit: int) -> list[Passage]:
        hits = self._searcher.search(self._query(phrase), limit, count=False).hits
        numbers = self._searcher.fast_field_values("number", [address for _, address in hits])
        passages = [self.passage(int(number or 0)) for number in numbers]
        return holding(phrase, passages) if ANY in (phrase[0], phrase[-1]) else passages

    def count(self, phrases: Sequence[Phrase]) -> int:
        if not phrases:
            return self._searcher.num_docs
        if len(phrases) == len(phrases[0]) == 1:
            return self._searcher.doc_freq("text", phrases[0][0])
        query = tantivy.Query.boolean_query([(tantivy.Occur.Must, self._query(phrase)) for phrase in phrases])
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def expect(self, searches: int, limit: int) -> None:
        """Searches here cost nothing, so there is no budget to check."""

    def _query(self, phrase: Phrase) -> tantivy.Query:
        placed = placed_words(phrase)
        if len(placed) == 1:
            return tantivy.Query.term_query(self._schema, "text", placed[0][1], "freq")
        return tantivy.Query.phrase_query(self._schema, "text", [*placed])
