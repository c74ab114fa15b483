"""A model and its file: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from wosr_kg import disk
from wosr_kg.errors import LimitError, SourceError
from wosr_kg.terms.learned.forest import Forest
from wosr_kg.terms.learned.network import Network
from wosr_kg.terms.learned.ranker import CueWeights, Ranker
from wosr_kg.terms.published.patterns import Pattern
from wosr_kg.terms.statistics.stream import Array

FORMAT = "wosr-terms-model"
VERSION = 1
SHIPPED = Path(__file__).with_name("english.model")
_MOST_BYTES = 256 << 20


@dataclass(frozen=True)
class Model:
    """The published method's patterns by relation, and the `learned` ranker if one could be trained."""

    patterns: Mapping[str, list[Pattern]]
    ranker: Ranker | None = None

    def save(self, path: Path | str) -> None:
        """Replace `path` once the new file is whole. Raises OutputError."""
        patterns = {relation: list(map(astuple, found)) for relation, found in self.patterns.items()}
        header: dict[str, Any] = {"format": FORMAT, "version": VERSION, "patterns": patterns, "ranker": None}
        arrays: dict[str, Any] = {}
        if ranker := self.ranker:
            networks = [ranker.first, *ranker.finals]
            layers = [len(network.layers) for network in networks]
            header["ranker"] = {
                "relations": ranker.relations,
                "penalty": ranker.phrase_penalty,
                "layers": layers,
                "forests": list(ranker.forests),
            }
            arrays = {"cues": ranker.cue_weights.cues, "cue-weights": ranker.cue_weights.weights}
            for number, network in enumerate(networks):
                arrays[f"scaling-{number}"] = network.scaling
                arrays |= {
                    f"layer-{number}-{at}": it.astype(np.float16) for at, it in enumerate(network.layers)
                }
            for relation, forest in ranker.forests.items():
                arrays |= {f"{relation}-{part}": array for part, array in vars(forest).items()}
        with disk.replacing(Path(path)) as file:
            np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        """Raises SourceError unless `path` is a whole model of this version."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                    raise LimitError(f"{path} unpacks to over {_MOST_BYTES >> 20} MiB, which no model does")
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if (header["format"], header["version"]) != (FORMAT, VERSION):
                    raise SourceError(
                        f"{path} has model format {header['version']}, and this wosr reads {VERSION}; "
                        "run `wosr terms learn` again"
                    )
                patterns = {
                    name: [Pattern(*row) for row in rows] for name, rows in header["patterns"].items()
                }
                return cls(patterns, header["ranker"] and _ranker(header["ranker"], arrays))
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror or error}") from error
        except (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, EOFError) as error:
            raise SourceError(f"{path} is not a model from `wosr terms learn`, or it is damaged") from error


@cache
def shipped_model() -> Model:
    """The English model that comes with the package."""
    return Model.load(SHIPPED)


def _ranker(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Ranker:
    def networks() -> Iterator[Network]:
        for number, count in enumerate(header["layers"]):
            layers = [arrays[f"layer-{number}-{at}"].astype(np.float32) for at in range(count)]
            yield Network(arrays[f"scaling-{number}"], layers)

    first, *finals = networks()
    weights = CueWeights(arrays["cues"], arrays["cue-weights"])
    forests = {
        name: Forest(*(arrays[f"{name}-{part.name}"] for part in fields(Forest)))
        for name in header["forests"]
    }
    return Ranker(tuple(header["relations"]), weights, first, finals, forests, header["penalty"])
