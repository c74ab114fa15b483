"""The likelihood ratios of one request, and from them a quick upper bound on every resource's score."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from wosr_kg.scoring.arrays import DECIMALS, Floats, Ids
from wosr_kg.scoring.collection import Collection
from wosr_kg.scoring.compiled import helper, kernel, signed, unsigned
from wosr_kg.scoring.hierarchy import Weights
from wosr_kg.scoring.walks import Lubs

_WIDTH = 16
_SAME = 10.0**-DECIMALS  # ICs that are this close are equal
_LEAST_LOG = -55.0  # smaller terms are rounded up to this, which keeps their products in single precision
# Read as an integer, a float x is 2^23 (log2(x) + 127), less at most 2^23 · 0.0861 (Mitchell, 1962).
_NATS_PER_BIT, _BIAS = math.log(2) / 2**23, (127 - 0.0861) * math.log(2)
_ONE = 127 << 23


class Ratios(NamedTuple):
    """Annotations of one kind have the same ratio to each request concept. There are a few hundred kinds."""

    lubs: Lubs  # of the request's concepts, and then of the absent ones
    present: int  # how many are the request's
    kind: Ids  # of each column
    logs: Floats  # [kind, place]: the log of the ratio; for an absent concept, 0 at or below it, else -inf


@kernel
def find_ratios(
    lubs: Lubs, present: int, weights: Weights, collection: Collection, sharpness: float, imprecision: float
) -> Ratios:
    """imprecision^steps · (w(lub)^-sharpness - 1), for every annotation and request concept."""
    groups, step = len(lubs.rank), math.log(imprecision)
    deepest = np.zeros(groups)
    for group in range(groups):
        for place in range(present):
            deepest[group] = max(deepest[group], lubs.information[group, place])

    # A group is one kind, but for the few of its concepts that are no more specific than one of its lubs.
    kind = np.empty(len(collection.concept), np.int32)
    general = np.empty(len(kind), np.int32)
    kinds = groups
    for column in range(len(kind)):
        concept = unsigned(collection.concept[column])
        kind[column] = lubs.group[concept]
        if weights.information[concept] <= deepest[unsigned(kind[column])] + _SAME:
            general[kinds - groups], kind[column] = concept, kinds
            kinds += 1

    logs = np.empty((kinds, len(lubs.request)))
    for place in range(len(lubs.request)):
        asked, last, shared = lubs.request[place], -1.0, 0.0
        for index in range(kinds):
            group, own = index, math.inf
            if index >= groups:
                group, own = lubs.group[general[index - groups]], weights.information[general[index - groups]]
            lub = lubs.information[group, place]
            if place >= present:
                logs[index, place] = 0.0 if lubs.rank[group, place] == weights.rank[asked] else -math.inf
            elif lub <= _SAME:
                logs[index, place] = -math.inf
            else:
                if lub != last:  # neighbouring groups mostly share a lub
                    last, shared = lub, sharpness * lub + math.log(-math.expm1(-sharpness * lub))
                steps = signed(own > lub + _SAME) + signed(weights.information[asked] > lub + _SAME)
                logs[index, place] = shared + steps * step
    return Ratios(lubs, present, kind, logs)


def _typed_row_bits(
    typing: Any, table: Any, kind: Any, columns: Any, shares: Any, start: Any, end: Any
) -> Any:
    """Add table[kind[columns[e]]] · shares[e], for each e from `start` to `end`, to the table's last row.

    It gives the total of the _WIDTH sums' bits. The sums stay in vector registers, which Numba will not arrange.
    """
    floats, words, longs = (
        ir.VectorType(t, _WIDTH) for t in (ir.FloatType(), ir.IntType(32), ir.IntType(64))
    )

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, *arrays = (
            context.make_array(signature.args[index])(context, builder, arguments[index])
            for index in range(4)
        )
        rows, (kind, columns, shares) = builder.bitcast(table.data, floats.as_pointer()), arrays

        def item(data: Any, index: Any) -> Any:
            return builder.load(builder.gep(data, [index]), align=4)

        height, one = builder.extract_value(table.shape, 0), arguments[4].type(1)
        sums = cgutils.alloca_once_value(builder, item(rows, builder.sub(height, one)))
        with cgutils.for_range(builder, arguments[5], start=arguments[4]) as loop:
            ratios = item(rows, item(kind.data, item(columns.data, loop.index)))
            share = builder.insert_element(floats(None), item(shares.data, loop.index), words.element(0))
            term = builder.fmul(ratios, builder.shuffle_vector(share, share, words(None)))
            builder.store(builder.fadd(builder.load(sums), term), sums)
        total = ir.FunctionType(longs.element, [longs])
        add = cgutils.get_or_insert_function(builder.module, total, f"llvm.vector.reduce.add.v{_WIDTH}i64")
        return builder.call(add, [builder.zext(builder.bitcast(builder.load(sums), words), longs)])

    return types.int64(table, kind, columns, shares, types.int64, types.int64), generate


_row_bits: Any = intrinsic(_typed_row_bits)


@helper
def _fill(table: NDArray[np.float32], first: int, ratios: Ratios) -> float:
    """The ratios of _WIDTH request concepts, and then chance's 1, each scaled to at most 1.

    It gives what turns a row's bits into a bound on its evidence. A spare lane always sums to 1.
    """
    offset = 0.0
    table[:-1] = 0.0
    table[-1] = 1.0
    for lane in range(_WIDTH):
        if first + lane >= ratios.present:
            offset -= _ONE * _NATS_PER_BIT
            continue
        scale = 0.0
        for index in range(len(ratios.logs)):
            scale = max(scale, ratios.logs[index, first + lane])
        for index in range(len(ratios.logs)):
            if ratios.logs[index, first + lane] > -math.inf:
                table[index, lane] = math.exp(max(ratios.logs[index, first + lane] - scale, _LEAST_LOG))
        table[-1, lane] = math.exp(max(-scale, _LEAST_LOG))
        offset += scale - _BIAS
    return offset


@kernel
def bound_evidence(ratios: Ratios, collection: Collection, shares: NDArray[np.float32]) -> Floats:
    """No row scores above its bound. Absent concepts only lower a score, so they play no part."""
    starts, columns = collection.starts, collection.columns
    bounds = np.zeros(len(collection.row))
    table = np.empty((len(ratios.logs) + 1, _WIDTH), np.float32)
    for first in range(0, ratios.present, _WIDTH):
        offset = _fill(table, first, ratios)
        for row in range(len(bounds)):
            bits = _row_bits(table, ratios.kind, columns, shares, starts[row], starts[row + 1])
            bounds[row] += bits * _NATS_PER_BIT + offset
    for row in range(len(bounds)):  # single precision errs by up to 6e-8 in each step of a sum
        bounds[row] = bounds[row] / ratios.present + 1e-7 * (starts[row + 1] - starts[row] + 8)
    return bounds
