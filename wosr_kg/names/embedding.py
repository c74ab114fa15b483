"""Sentence-embedding models, and the vectors that they give to the names of concepts."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wosr_kg import progress
from wosr_kg.errors import SourceError, needs_extra
from wosr_kg.iterables import batched, grouped
from wosr_kg.names.lexicon import Lexicon
from wosr_kg.names.strings import Strings
from wosr_kg.names.words import spaced
from wosr_kg.scoring.arrays import Ids, Singles

# In order of preference: the quantised network is a quarter of the size, and faster.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_MOST_TOKENS = 128
_BATCH = 64


class EmbeddingModel:
    """A model in ONNX form, by its name on the Hugging Face Hub or by its folder.

    It is loaded on first use, and fetched only if it is not on this machine and `download` allows it.
    """

    def __init__(self, name: str, *, download: bool = True) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._download = download

    def __reduce__(self) -> tuple[Any, ...]:
        return EmbeddingModel, (self.name,), {"_download": self._download}

    def embed(self, texts: Sequence[str]) -> Singles:
        """A row of length 1 for each text.

        Raises `SourceError` if the model cannot be had or run, and `WosrError` without the extra.
        """
        tokenizer, session, _ = self._loaded
        valid = [text.encode(errors="replace").decode() for text in texts]
        tokens = [encoding.ids for encoding in tokenizer.encode_batch(valid, padding=None)]
        width = session.get_outputs()[0].shape[-1]
        vectors = np.empty((len(texts), width), np.float32)
        # Texts of one length go together, so no time is spent on padding.
        by_length = grouped((len(ids), place) for place, ids in enumerate(tokens))
        with progress.step("Embedding", len(texts)) as advance:
            for places in by_length.values():
                for batch in batched(places, _BATCH):
                    vectors[batch] = self._pooled(np.array([tokens[place] for place in batch], np.int64))
                    advance(len(batch))
        return unit_rows(vectors)

    def has_word(self, word: str) -> bool:
        """Whether it is common enough to be one token. A misspelt word falls into several."""
        return len(self._loaded[0].encode(word, add_special_tokens=False, padding=None).ids) == 1

    def _pooled(self, ids: NDArray[np.int64]) -> Singles:
        _, session, by_first_token = self._loaded
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: Singles = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})[0]
        return states if states.ndim == 2 else states[:, 0] if by_first_token else states.mean(axis=1)

    @cached_property
    def _loaded(self) -> tuple[Any, Any, bool]:
        with needs_extra("embeddings"):
            import onnxruntime
            import tokenizers
        network = _network_in(folder := self.folder())
        try:
            tokenizer = tokenizers.Tokenizer.from_file(folder / _TOKENIZER)
            tokenizer.truncation = tokenizers.Truncation(_MOST_TOKENS)
            options = onnxruntime.SessionOptions()
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # leave idle cores idle
            session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        except Exception as error:  # neither library has a base class for its errors
            raise SourceError(f"the embedding model {self.name} cannot be loaded: {error}") from error
        inputs = {each.name for each in session.get_inputs()}
        is_encoder = inputs <= {"input_ids", "attention_mask", "token_type_ids"}
        if not is_encoder or not isinstance(session.get_outputs()[0].shape[-1], int):
            raise SourceError(f"{self.name} is not a sentence-embedding model")
        return tokenizer.compile(), session, bool(pooling.get("pooling_mode_cls_token"))

    def folder(self) -> Path:
        """Where its files are. Raises as `embed` does."""
        folder = Path(self.name) if Path(self.name).is_dir() else self._fetched()
        if not _network_in(folder):
            raise SourceError(
                f"the embedding model {self.name} needs {_TOKENIZER} and one of {', '.join(_NETWORKS)}; "
                "name its ONNX form, such as Xenova/all-MiniLM-L6-v2"
            )
        return folder

    def _fetched(self) -> Path:
        if self.name.startswith((".", "/", "~")) or self.name.count("/") > 1:
            raise SourceError(f"the folder of the embedding model {self.name} does not exist")
        with needs_extra("embeddings"):
            import huggingface_hub as hub
        cached = None
        with suppress(ValueError):  # no name that the hub allows, which the download will say
            cached = hub.try_to_load_from_cache(self.name, _TOKENIZER)
        if isinstance(cached, str) and _network_in(Path(cached).parent):
            return Path(cached).parent
        if not self._download:
            raise SourceError(
                f"the index was made with the embedding model {self.name}, which is not on this machine; "
                f"give --embedding {self.name} to download it"
            )
        try:
            with progress.step(f"Fetching {self.name}"):
                offered = hub.list_repo_files(self.name)
                network = [file for file in _NETWORKS if file in offered][:1]
                for file in (*network, *([_POOLING] if _POOLING in offered else [])):
                    hub.hf_hub_download(self.name, file)
                return Path(hub.hf_hub_download(self.name, _TOKENIZER)).parent
        except Exception as error:  # the hub's own errors, its HTTP client's, and the disk's
            cause = str(error).strip().partition("\n")[0]
            raise SourceError(
                f"the embedding model {self.name} is no folder, and Hugging Face did not give it: {cause}"
            ) from error


def _network_in(folder: Path) -> Path | None:
    networks = (folder / file for file in _NETWORKS if (folder / file).is_file())
    return next(networks, None) if (folder / _TOKENIZER).is_file() else None


def unit_rows(vectors: Singles) -> Singles:
    """In place."""
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None].clip(1e-12)
    return vectors


@dataclass(frozen=True)
class NameVectors:
    """The vectors of a lexicon's worded names, at a byte for each number."""

    model: Strings  # its one name
    entries: Ids  # of the lexicon
    values: NDArray[np.int8]  # a vector for each entry, end to end

    @classmethod
    def of(cls, lexicon: Lexicon, model: EmbeddingModel) -> "NameVectors":
        entries = lexicon.worded()
        vectors = model.embed(list(map(spaced, lexicon.names.take(entries.tolist()))))
        vectors *= 127 / np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12)
        return cls(Strings.of([model.name]), entries, vectors.round().astype(np.int8).ravel())

    def rows(self, entries: Ids) -> Singles:
        """The vectors of these entries, each of length 1."""
        matrix = self.values.reshape(len(self.entries), -1)
        return unit_rows(matrix[np.searchsorted(self.entries, entries)].astype(np.float32))
