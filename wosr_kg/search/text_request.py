"""What the mentions in a request's text ask for."""

from collections.abc import Sequence
from typing import NamedTuple

from wosr_kg.errors import UnknownConceptError
from wosr_kg.records import Mention, Notice


class TextRequest(NamedTuple):
    """A negated concept is never asked for. One that is both affirmed and denied is not absent either."""

    asked: list[str]  # IRIs
    absent: list[str]
    notice: Notice  # what was understood

    @classmethod
    def of(cls, mentions: Sequence[Mention]) -> "TextRequest":
        whole = [mention for mention in mentions if not mention.nested]
        affirmed, denied = (
            dict.fromkeys(mention.concept for mention in whole if mention.negated == flag)
            for flag in (False, True)
        )
        readings = dict.fromkeys(f"{each.text!r} as {'not ' * each.negated}{each.label}" for each in whole)
        return cls(
            [concept for concept in affirmed if concept not in denied],
            [concept for concept in denied if concept not in affirmed],
            Notice("understood", f"understood {'; '.join(readings) or 'no concept in the text'}"),
        )

    def refusal(self) -> UnknownConceptError:
        return UnknownConceptError(
            f"the text asks for no concept: {self.notice.message}; a look-up finds what a name may mean"
        )
