"""Sixteen numbers in vector registers, which Numba will not arrange for loops this short.

These are LLVM's portable vector operations, so they compile for any processor. A table is a
C-contiguous array that is LANES wide.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)
_LONGS = ir.VectorType(ir.IntType(64), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)

Operation = Callable[..., Any]


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTES))


def _operation(typed: Operation) -> Operation:
    operation: Operation = intrinsic(typed)
    return operation


def _address(context: Any, builder: Any, kind: Any, table: Any, row: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, table).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


def _spread(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _WORDS.element(0))
    return builder.shuffle_vector(first, first, _WORDS([0] * LANES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@_operation
def load(typing: Any, table: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, table, arguments[0], arguments[1], _BYTES), align=1)

    return _lanes(table, types.intp), generate


@_operation
def store(typing: Any, table: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _address(context, builder, table, arguments[0], arguments[1], _BYTES), align=1
        )

    return types.none(table, types.intp, _lanes), generate


def _by_lane(name: str) -> Operation:
    def typed(typing: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _call(builder, f"llvm.{name}.v16i8", _BYTES, *arguments)

        return _lanes(_lanes, _lanes), generate

    return _operation(typed)


greater, lesser = _by_lane("umax"), _by_lane("umin")
excess = _by_lane("usub.sat")  # the first less the second, or 0


@_operation
def filled(typing: Any, byte: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, _BYTES, arguments[0])

    return _lanes(types.uint8), generate


@_operation
def greatest(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.umax.v16i8", _BYTES.element, *arguments)

    return types.uint8(_lanes), generate


@_operation
def total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        widened = builder.zext(arguments[0], _WORDS)
        return _call(builder, "llvm.vector.reduce.add.v16i32", _WORDS.element, widened)

    return types.int32(_lanes), generate


@_operation
def quotients(typing: Any, dividends: Any, divisors: Any, row: Any, extra: Any) -> Any:
    """dividends[row] / (divisors[row] + extra), from float32 tables, rounded up to bytes of at most 255."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        above, below = (
            builder.load(_address(context, builder, dividends, table, arguments[2], _FLOATS), align=4)
            for table in arguments[:2]
        )
        quotient = builder.fdiv(above, builder.fadd(below, _spread(builder, _FLOATS, arguments[3])))
        whole = builder.fptosi(_call(builder, "llvm.ceil.v16f32", _FLOATS, quotient), _WORDS)
        # Clamping at both ends is what lets the processor narrow with one saturating instruction.
        whole = _call(builder, "llvm.smax.v16i32", _WORDS, whole, _WORDS([0] * LANES))
        return builder.trunc(_call(builder, "llvm.smin.v16i32", _WORDS, whole, _WORDS([255] * LANES)), _BYTES)

    return _lanes(dividends, divisors, types.intp, types.float32), generate


@_operation
def weighted_sums(
    typing: Any, table: Any, kind: Any, columns: Any, weights: Any, start: Any, end: Any, extra: Any
) -> Any:
    """Sum table[kind[columns[e]]] · weights[e] from `start` to `end`, and the table's last row · `extra`.

    The table is float32. It gives the total of the bits of every lane's sum but the last, and the last.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        arrays = [context.make_array(signature.args[n])(context, builder, arguments[n]) for n in range(4)]
        first, stop, last_weight = arguments[4:]

        def item(array: int, index: Any) -> Any:
            return builder.load(builder.gep(arrays[array].data, [index]))

        def scaled(row: Any, weight: Any) -> Any:
            own = builder.load(_address(context, builder, table, arguments[0], row, _FLOATS), align=4)
            return builder.fmul(own, _spread(builder, _FLOATS, weight))

        last_row = builder.sub(builder.extract_value(arrays[0].shape, 0), first.type(1))
        sums = cgutils.alloca_once_value(builder, scaled(last_row, last_weight))
        with cgutils.for_range(builder, stop, start=first) as loop:
            term = scaled(item(1, item(2, loop.index)), item(3, loop.index))
            builder.store(builder.fadd(builder.load(sums), term), sums)
        last_lane = _WORDS.element(LANES - 1)
        others = builder.insert_element(builder.load(sums), _FLOATS.element(0), last_lane)
        bits = builder.zext(builder.bitcast(others, _WORDS), _LONGS)
        added = _call(builder, "llvm.vector.reduce.add.v16i64", _LONGS.element, bits)
        last = builder.extract_element(builder.load(sums), last_lane)
        return context.make_tuple(builder, signature.return_type, [added, last])

    result = types.Tuple((types.int64, types.float32))
    return result(table, kind, columns, weights, types.int64, types.int64, types.float32), generate
