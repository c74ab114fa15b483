"""A model and its file: a NumPy archive of plain arrays and one JSON header. Nothing is pickled."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass
from functools import cache
from itertools import chain, starmap
from pathlib import Path
from typing import Any

import numpy as np

from wosr_kg import disk
from wosr_kg.errors import LimitError, SourceError
from wosr_kg.terms.learned.forest import Forest
from wosr_kg.terms.learned.network import Network
from wosr_kg.terms.learned.prototypes import Prototypes, WordWeights
from wosr_kg.terms.learned.ranker import CueWeights, Ranker
from wosr_kg.terms.published.patterns import Pattern
from wosr_kg.terms.statistics.stream import Array

FORMAT = "wosr-terms-model"
VERSION = 2
SHIPPED = Path(__file__).with_name("english.model")
_MOST_BYTES = 256 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ValueError, LookupError, TypeError, EOFError)
_SOURCES = ("corpus", "embedding")  # of vectors


@dataclass(frozen=True)
class Model:
    """The published method's patterns by relation, and the `learned` ranker if one could be trained."""

    patterns: Mapping[str, list[Pattern]]
    ranker: Ranker | None = None

    def save(self, path: Path | str) -> None:
        """Replace `path` once the new file is whole. Raises `OutputError`."""
        patterns = {relation: list(map(astuple, found)) for relation, found in self.patterns.items()}
        about_ranker, arrays = _packed(self.ranker) if self.ranker else (None, {})
        header = {"format": FORMAT, "version": VERSION, "patterns": patterns, "ranker": about_ranker}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        # As `np.savez_compressed` does, but LZMA makes it a quarter smaller.
        with disk.replacing(Path(path)) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_LZMA) as archive:
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        """Raises `SourceError` unless `path` is a whole model of this format or an earlier one."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                    raise LimitError(f"{path} unpacks to over {_MOST_BYTES >> 20} MiB, which no model does")
            with np.load(path, allow_pickle=False) as arrays:
                header = json.loads(arrays["header"].tobytes())
                if header["format"] != FORMAT or header["version"] > VERSION:
                    raise SourceError(
                        f"{path} has model format {header['version']}, and this wosr reads up to {VERSION}; "
                        "run `wosr terms learn` again"
                    )
                patterns = {
                    name: [Pattern(*row) for row in rows] for name, rows in header["patterns"].items()
                }
                return cls(patterns, header["ranker"] and _unpacked(header["ranker"], arrays))
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror or error}") from error
        except _DAMAGE as error:
            raise SourceError(f"{path} is not a model from `wosr terms learn`, or it is damaged") from error


@cache
def shipped_model() -> Model:
    """The English model that comes with the package."""
    return Model.load(SHIPPED)


def _packed(ranker: Ranker) -> tuple[dict[str, Any], dict[str, Any]]:
    networks = [ranker.first, *chain(*ranker.finals)]
    header = {
        "relations": ranker.relations,
        "penalty": ranker.phrase_penalty,
        "layers": [len(network.layers) for network in networks],
        "forests": list(ranker.forests),
        "sources": len(ranker.finals),
    }
    arrays = {"cues": ranker.cue_weights.cues, "cue-weights": ranker.cue_weights.weights.astype(np.float16)}
    for number, network in enumerate(networks):
        arrays[f"scaling-{number}"] = network.scaling
        arrays |= {f"layer-{number}-{at}": it.astype(np.float16) for at, it in enumerate(network.layers)}
    parts: dict[str, Forest | Prototypes] = {**ranker.forests}
    if weights := ranker.word_weights:
        header["words"], arrays["word-counts"] = weights.words, weights.counts
        parts |= dict(zip(_SOURCES, weights.prototypes, strict=False))
    arrays |= {f"{name}-{field}": it for name, part in parts.items() for field, it in part._asdict().items()}
    return header, arrays


def _unpacked(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Ranker:
    def network(number: int, depth: int) -> Network:
        layers = [arrays[f"layer-{number}-{at}"].astype(np.float32) for at in range(depth)]
        return Network(arrays[f"scaling-{number}"], layers)

    def parts(name: str, fields: Iterable[str]) -> list[Array]:
        return [arrays[f"{name}-{field}"] for field in fields]

    first, *others = starmap(network, enumerate(header["layers"]))
    sources = _SOURCES[: header.get("sources", 1)]
    size = len(others) // len(sources)
    finals = [others[start : start + size] for start in range(0, len(others), size)]
    cue_weights = CueWeights(arrays["cues"], arrays["cue-weights"])
    forests = {name: Forest(*parts(name, Forest._fields)) for name in header["forests"]}
    word_weights = None
    if "words" in header:
        prototypes = [Prototypes(*parts(name, Prototypes._fields)) for name in sources]
        word_weights = WordWeights(header["words"], arrays["word-counts"], prototypes)
    return Ranker(
        tuple(header["relations"]), cue_weights, first, finals, header["penalty"], word_weights, forests
    )
