"""Word vectors by PPMI and truncated SVD (Levy, Goldberg and Dagan 2015), in three spaces."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy import sparse

from wosr_kg.terms.statistics.occurrences import Occurrences
from wosr_kg.terms.statistics.stream import Array, Stream

SPACES = ("syntax", "topic", "definition")
_MOST_DIMENSIONS = 160
_OVERSAMPLING = 10
_ITERATIONS = 2
_CONTEXT_WORDS = 12_000
_MENTIONS_PER_TERM = 1_000
_TERMS_PER_BLOCK = 1_500
_TOPIC_WINDOW = (-6, -5, -4, -3, -2, 2, 3, 4, 5, 6)

Contexts = Callable[[Stream, Array, Array], Iterator[Array]]


def build_vectors(
    stream: Stream, occurrences: Occurrences, links: Mapping[str, sparse.csr_array], terms: Array
) -> Iterator[tuple[str, Array]]:
    """Unit vectors for `terms` in each space. A term with no context there gets zeros."""
    # Little text supports few dimensions: 160 from 50 million tokens, and 9 from 10,000.
    dimensions = min(_MOST_DIMENSIONS, int(0.44 * len(stream.terms) ** (1 / 3)))
    yield "syntax", _reduced(_ppmi(_counts(stream, occurrences, terms, _adjacent_contexts)), dimensions)
    yield "topic", _reduced(_ppmi(_counts(stream, occurrences, terms, _window_contexts)), dimensions)
    close = links["gloss"] * 3 + links["genus"] + links["genus"].T + links["listed"] + links["definer"]
    close += links["definer"].T * 0.5 + sparse.eye_array(close.shape[0], dtype=np.float32) * 3
    yield "definition", _reduced(_ppmi(close.tocsr()[terms][:, terms]), dimensions)


def _adjacent_contexts(stream: Stream, lasts: Array, widths: Array) -> Iterator[Array]:
    """The two tokens on either side, each by its place: terms that can take each other's place."""
    for place, positions in enumerate((lasts - widths - 1, lasts - widths, lasts + 1, lasts + 2)):
        terms = stream.terms[positions]
        is_common = (terms >= 0) & (terms < _CONTEXT_WORDS)
        yield np.where(is_common, terms + 256, stream.tags[positions]) * 4 + place


def _window_contexts(stream: Stream, lasts: Array, widths: Array) -> Iterator[Array]:
    """The words nearby, in any place: terms of the same subject."""
    for offset in _TOPIC_WINDOW:
        terms = stream.terms[lasts + offset - (widths - 1) * (offset < 0)]
        yield np.where(terms < 2 * _CONTEXT_WORDS, terms, -1)


def _counts(stream: Stream, occurrences: Occurrences, terms: Array, contexts: Contexts) -> sparse.csr_array:
    columns = 4 * (min(_CONTEXT_WORDS, occurrences.word_count) + 256)
    rows = []
    for block in np.array_split(terms, len(terms) // _TERMS_PER_BLOCK + 1):
        positions, owners = occurrences.sample(block, _MENTIONS_PER_TERM)
        found = np.stack(list(contexts(stream, positions, occurrences.widths(block)[owners])))
        keys, counts = np.unique((owners * columns + found)[found >= 0], return_counts=True)
        rows.append(
            sparse.csr_array((counts.astype(np.float32), np.divmod(keys, columns)), (len(block), columns))
        )
    return sparse.vstack(rows, format="csr")


def _ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """max(0, log P(t,c) / (P(t) P(c))), with context counts raised to 0.75 (Levy et al. 2015, §3.2)."""
    contexts = counts.sum(axis=0) ** 0.75
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    counts.data /= (contexts / max(contexts.sum(), 1))[counts.indices]
    np.log(np.maximum(counts.data, 1), out=counts.data)
    counts.eliminate_zeros()
    return counts


def _reduced(matrix: sparse.csr_array, dimensions: int) -> Array:
    """The rows of U √Σ at unit length, by subspace iteration (Halko, Martinsson and Tropp 2011, §4.5).

    Only small Gram matrices are factorised, where a library's randomised SVD factorises tall ones.
    """
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    basis = np.random.default_rng(0).standard_normal(
        (matrix.shape[1], dimensions + _OVERSAMPLING), np.float32
    )
    for _ in range(_ITERATIONS):
        image = matrix @ basis
        basis = matrix.T @ (image @ _whitening(image))
    image = matrix @ (basis @ _whitening(basis))
    squares, axes = np.linalg.eigh(image.T @ image)
    kept = np.flatnonzero(squares > 1e-5 * squares.max(initial=0))[-dimensions:]
    vectors = image @ (axes[:, kept] / squares[kept] ** 0.25)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return np.ascontiguousarray(vectors, np.float32)


def _whitening(columns: Array) -> Array:
    """The matrix that turns `columns` into an orthonormal basis of their span."""
    squares, axes = np.linalg.eigh(columns.T @ columns)
    kept = squares > 1e-6 * squares.max(initial=0)
    whitening: Array = axes[:, kept] / np.sqrt(squares[kept])
    return whitening
