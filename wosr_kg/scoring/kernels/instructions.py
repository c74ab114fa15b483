"""The casts of compiled.py and the operations of lanes.py, as LLVM's instructions for any processor."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from wosr_kg.scoring.kernels import lanes
from wosr_kg.scoring.kernels.compiled import Function, signed, unsigned
from wosr_kg.scoring.kernels.lanes import LANES

_BYTES = ir.VectorType(ir.IntType(8), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)
_LONGS = ir.VectorType(ir.IntType(64), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _BYTES))
_bytes, _singles, _ids = types.uint8[:, ::1], types.float32[:, ::1], types.int32[::1]


def _compiles(function: Function, result: Any, *parameters: Any) -> Callable[[Function], None]:
    """Have `function` compile to what the decorated one builds."""

    def register(build: Function) -> None:
        def lower(context: Any, builder: Any, typed: Any, arguments: Any) -> Any:
            values = [
                context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(parameters, arguments, strict=True)
            ]
            return build(builder, *values) or context.get_dummy_value()

        def typer(*given: Any) -> Any:
            arrays = (
                (own, kind)
                for own, kind in zip(given, parameters, strict=True)
                if isinstance(kind, types.Array)
            )
            return result(*parameters) if all(own == kind for own, kind in arrays) else None

        typer.pysig = signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *parameters)(lower)

    return register


def _item(builder: Any, array: Any, index: Any) -> Any:
    return builder.load(builder.gep(array.data, [index]))


def _address(builder: Any, table: Any, row: Any, vector: Any) -> Any:
    return builder.gep(builder.bitcast(table.data, vector.as_pointer()), [row])


def _floats(builder: Any, table: Any, row: Any) -> Any:
    return builder.load(_address(builder, table, row, _FLOATS), align=4)


def _spread(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _WORDS.element(0))
    return builder.shuffle_vector(first, first, _WORDS([0] * LANES))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _by_lane(name: str) -> Function:
    return lambda builder, first, second: _call(builder, f"llvm.{name}.v16i8", _BYTES, first, second)


_compiles(signed, types.int64, types.int64)(lambda builder, value: value)
_compiles(unsigned, types.uint64, types.uint64)(lambda builder, value: value)
_compiles(lanes.filled, _lanes, types.uint8)(lambda builder, byte: _spread(builder, _BYTES, byte))
_compiles(lanes.greater, _lanes, _lanes, _lanes)(_by_lane("umax"))
_compiles(lanes.lesser, _lanes, _lanes, _lanes)(_by_lane("umin"))
_compiles(lanes.excess, _lanes, _lanes, _lanes)(_by_lane("usub.sat"))


@_compiles(lanes.load, _lanes, _bytes, types.intp)
def _load(builder: Any, table: Any, row: Any) -> Any:
    return builder.load(_address(builder, table, row, _BYTES), align=1)


@_compiles(lanes.store, types.none, _bytes, types.intp, _lanes)
def _store(builder: Any, table: Any, row: Any, values: Any) -> None:
    builder.store(values, _address(builder, table, row, _BYTES), align=1)


def _prefetch(builder: Any, numbers: Any, place: Any) -> None:
    address = builder.bitcast(builder.gep(numbers.data, [place]), cgutils.voidptr_t)
    for_reading, into_every_cache, of_data = map(_WORDS.element, (0, 3, 1))
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, into_every_cache, of_data)


for _numbers in (_ids, types.int64[::1]):
    _compiles(lanes.prefetch, types.none, _numbers, types.intp)(_prefetch)


@_compiles(lanes.above, types.int64, _lanes, _lanes)
def _above(builder: Any, first: Any, second: Any) -> Any:
    marks = builder.bitcast(builder.icmp_unsigned(">", first, second), ir.IntType(LANES))
    return builder.zext(marks, _LONGS.element)


@_compiles(lanes.first_mark, types.int64, types.int64)
def _first_mark(builder: Any, marks: Any) -> Any:
    return builder.cttz(marks, cgutils.true_bit)


@_compiles(lanes.greatest, types.uint8, _lanes)
def _greatest(builder: Any, values: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.umax.v16i8", _BYTES.element, values)


@_compiles(lanes.total, types.int32, _lanes)
def _total(builder: Any, values: Any) -> Any:
    return _call(builder, "llvm.vector.reduce.add.v16i32", _WORDS.element, builder.zext(values, _WORDS))


@_compiles(lanes.quotients, _lanes, _singles, _singles, types.intp, types.float32)
def _quotients(builder: Any, dividends: Any, divisors: Any, row: Any, extra: Any) -> Any:
    divisor = builder.fadd(_floats(builder, divisors, row), _spread(builder, _FLOATS, extra))
    quotient = builder.fdiv(_floats(builder, dividends, row), divisor)
    # Clamping at both ends is what lets the processor narrow with one saturating instruction.
    whole = builder.fptosi(_call(builder, "llvm.ceil.v16f32", _FLOATS, quotient), _WORDS)
    whole = _call(builder, "llvm.smax.v16i32", _WORDS, whole, _WORDS([0] * LANES))
    return builder.trunc(_call(builder, "llvm.smin.v16i32", _WORDS, whole, _WORDS([255] * LANES)), _BYTES)


@_compiles(
    lanes.weighted_sums,
    types.Tuple((types.int64, types.float32)),
    *(_singles, _ids, _ids, types.float32[::1], types.int64, types.int64, types.float32),
)
def _weighted_sums(
    builder: Any, table: Any, kind: Any, columns: Any, weights: Any, start: Any, end: Any, extra: Any
) -> Any:
    def scaled(row: Any, weight: Any) -> Any:
        return builder.fmul(_floats(builder, table, row), _spread(builder, _FLOATS, weight))

    last_row = builder.sub(builder.extract_value(table.shape, 0), start.type(1))
    sums = cgutils.alloca_once_value(builder, scaled(last_row, extra))
    with cgutils.for_range(builder, end, start=start) as loop:
        row = _item(builder, kind, _item(builder, columns, loop.index))
        builder.store(
            builder.fadd(builder.load(sums), scaled(row, _item(builder, weights, loop.index))), sums
        )
    last_lane = _WORDS.element(LANES - 1)
    others = builder.insert_element(builder.load(sums), _FLOATS.element(0), last_lane)
    bits = builder.zext(builder.bitcast(others, _WORDS), _LONGS)
    added = _call(builder, "llvm.vector.reduce.add.v16i64", _LONGS.element, bits)
    return cgutils.make_anonymous_struct(
        builder, [added, builder.extract_element(builder.load(sums), last_lane)]
    )
