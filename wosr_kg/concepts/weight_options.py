"""The settings that decide the weights. Stored weights and indexes record them."""

from dataclasses import dataclass, fields, replace

from wosr_kg.settings import Settings
from wosr_kg.store.prefixes import Prefixes


@dataclass(frozen=True)
class WeightOptions:
    hierarchy: tuple[str, ...] = ()  # property IRIs; one that points down starts with ^
    part_of: tuple[str, ...] = ()
    root: tuple[str, ...] = ()  # names, until the concepts are known; then IRIs
    scheme: tuple[str, ...] = ()
    weights: str = ""

    @classmethod
    def of(cls, settings: Settings, prefixes: Prefixes) -> "WeightOptions":
        def link(text: str) -> str:
            iri = prefixes.property(text.removeprefix("^"), "a hierarchy property")
            return "^" + iri if text.startswith("^") else iri

        wholes = {prefixes.property(text, "a part-of property") for text in settings.part_of}
        schemes = {prefixes.named.get(text) or prefixes.iri(text, "a scheme") for text in settings.scheme}
        return cls(
            hierarchy=tuple(sorted(set(map(link, settings.hierarchy)))),
            part_of=tuple(sorted(wholes)),
            root=settings.root,
            scheme=tuple(sorted(schemes)),
            weights=settings.weights,
        )

    def completed_by(self, recorded: "WeightOptions") -> "WeightOptions":
        """These options, with those that they leave open taken from a record."""
        left_open = (each.name for each in fields(self) if not getattr(self, each.name))
        return replace(self, **{name: getattr(recorded, name) for name in left_open})
