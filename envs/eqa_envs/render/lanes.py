"""Sixteen numbers at once, as a type for numba kernels.

numba vectorises only long, simple loops, and a rasteriser's are short. So `Lanes` stands for an
LLVM vector, which compiles to whatever the processor has: AVX-512, AVX2 or NEON. Arithmetic,
comparison and bit operators work lane by lane, and a plain number stands for sixteen copies.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Lanes = Any
"""In annotations: sixteen float32s, int32s or booleans."""

_INT = ir.IntType(32)
_WRITE_AHEAD_BYTES = 4096
_FEATURES = binding.get_host_cpu_features()
_SLOW_MASKED_STORES = _FEATURES.get("avx") and not _FEATURES.get("avx512f")


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


_FLOATS, _INTS, _MASK = _LanesType(types.float32), _LanesType(types.int32), _LanesType(types.boolean)


def _constant(values: list[int], element: Any = _INT) -> Any:
    return ir.Constant(ir.VectorType(element, len(values)), values)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: _LanesType) -> Any:
    if given == wanted:
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.dtype), _INT(0))
    return builder.shuffle_vector(first, blank, _constant([0] * WIDTH))


def _common(*kinds: Any) -> _LanesType | None:
    lanes = {kind for kind in kinds if isinstance(kind, _LanesType)}
    return lanes.pop() if len(lanes) == 1 else None


def _define(function: Any, emit: Callable[..., Any], result: _LanesType | None = None) -> None:
    """Teach numba a function of two arguments, of which either or both are lanes."""

    def typer(a: Any, b: Any) -> _LanesType | None:
        return None if _common(a, b) is None else result or _common(a, b)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        assert kind is not None
        a, b = (_spread(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        return emit(builder, kind == _FLOATS, a, b)

    type_callable(function)(lambda context: typer)
    for pair in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *pair)(lower)


def _instruction(for_floats: str, for_ints: str) -> Callable[..., Any]:
    return lambda builder, floats, a, b: getattr(builder, for_floats if floats else for_ints)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, floats, a, b: (builder.fcmp_ordered if floats else builder.icmp_signed)(symbol, a, b)


def _choice(symbol: str) -> Callable[..., Any]:
    return lambda builder, floats, a, b: builder.select(_comparison(symbol)(builder, floats, a, b), a, b)


_define(operator.add, _instruction("fadd", "add"))
_define(operator.sub, _instruction("fsub", "sub"))
_define(operator.mul, _instruction("fmul", "mul"))
_define(operator.truediv, _instruction("fdiv", "sdiv"))
_define(operator.and_, _instruction("and_", "and_"))
_define(operator.or_, _instruction("or_", "or_"))
_define(operator.lshift, _instruction("shl", "shl"))
_define(operator.rshift, _instruction("lshr", "lshr"))
_define(operator.lt, _comparison("<"), _MASK)
_define(operator.le, _comparison("<="), _MASK)
_define(operator.gt, _comparison(">"), _MASK)
_define(operator.ge, _comparison(">="), _MASK)
_define(operator.eq, _comparison("=="), _MASK)


def least(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane."""
    raise TypeError("only compiled code can call this")


def greatest(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane."""
    raise TypeError("only compiled code can call this")


_define(least, _choice("<"))
_define(greatest, _choice(">"))


def _intrinsic(function: Callable[..., Any]) -> Callable[..., Lanes]:
    return intrinsic(function)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, pointee: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, array).data, pointee.as_pointer())


def _prefetch(builder: Any, start: Any, offset_bytes: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [builder.gep(start, [offset_bytes]), _INT(0), _INT(2), _INT(1)])


@_intrinsic
def load(typing: Any, array: Any) -> Any:
    """The first sixteen items of a float32 or int32 array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_pointer(context, builder, array, values[0], vector), align=4)

    return _LanesType(array.dtype)(array), emit


@_intrinsic
def store(typing: Any, array: Any, lanes: Any) -> Any:
    """Write the bits of lanes, or of sixteen copies of a number, over an array's first sixteen items."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _spread(context, builder, values[1], lanes, _common(lanes) or _LanesType(array.dtype))
        if _SLOW_MASKED_STORES and lanes == _FLOATS:
            # LLVM would turn `store(a, where(mask, b, load(a)))` into AVX's masked store, which is slow on AMD.
            kind = ir.FunctionType(vector.type, [vector.type])
            fence = cgutils.get_or_insert_function(builder.module, kind, f"llvm.arithmetic.fence.v{WIDTH}f32")
            vector = builder.call(fence, [vector])
        builder.store(vector, _pointer(context, builder, array, values[0], vector.type), align=4)

    return types.none(array, lanes), emit


@_intrinsic
def store_low_bytes(typing: Any, array: Any, lanes: Any, count: Any) -> Any:
    """Pack the low `count` bytes of each lane into the start of a flat array, as far as they fit."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    order = [4 * lane + byte for lane in range(WIDTH) for byte in range(count.literal_value)]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        as_bytes = builder.bitcast(values[1], ir.VectorType(ir.IntType(8), 4 * WIDTH))
        packed = builder.shuffle_vector(as_bytes, as_bytes, _constant(order))
        target = context.make_array(array)(context, builder, values[0])
        # Frames are written from start to end, to memory that is seldom in the cache.
        _prefetch(builder, builder.bitcast(target.data, ir.IntType(8).as_pointer()), _INT(_WRITE_AHEAD_BYTES))
        room = builder.mul(target.nitems, target.nitems.type(array.dtype.bitwidth // 8))
        with builder.if_else(builder.icmp_signed(">=", room, room.type(len(order))), likely=True) as (fits, spills):
            with fits:
                builder.store(packed, builder.bitcast(target.data, packed.type.as_pointer()), align=1)
            with spills:
                spare = cgutils.alloca_once(builder, packed.type)
                builder.store(packed, spare)
                cgutils.raw_memcpy(builder, target.data, spare, room, 1)

    return types.none(array, lanes, count), emit


@_intrinsic
def prefetch(typing: Any, array: Any) -> Any:
    """Start bringing the first 64 bytes of an array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _prefetch(builder, _pointer(context, builder, array, values[0], ir.IntType(8)), _INT(0))

    return types.none(array), emit


@_intrinsic
def gather(typing: Any, array: Any, indices: Any) -> Any:
    """`array[indices]` for a flat uint8 array, as int32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        result = _constant([0] * WIDTH, ir.IntType(8))
        for lane in range(WIDTH):
            index = builder.zext(builder.extract_element(values[1], _INT(lane)), ir.IntType(64))
            result = builder.insert_element(result, builder.load(builder.gep(data, [index])), _INT(lane))
        return builder.zext(result, values[1].type)

    return _INTS(array, indices), emit


@_intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    """`yes` in the lanes where `mask` holds, and `no` in the others."""
    kind = _common(yes, no)
    assert kind is not None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = (_spread(context, builder, *pair, kind) for pair in ((values[1], yes), (values[2], no)))
        return builder.select(values[0], *choices)

    return kind(mask, yes, no), emit


@_intrinsic
def bits(typing: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), emit


@_intrinsic
def least_of(typing: Any, lanes: Any) -> Any:
    """The smallest of sixteen floats."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [values[0].type])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fmin.v{WIDTH}f32")
        return builder.call(reduce, values)

    return types.float32(lanes), emit


def _conversion(instruction: str, result: _LanesType) -> Callable[..., Lanes]:
    def convert(typing: Any, lanes: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], context.get_value_type(result))

        return result(lanes), emit

    return _intrinsic(convert)


truncate = _conversion("fptosi", _INTS)
"""Floats to integers, toward zero."""
raw_bits = _conversion("bitcast", _INTS)
"""The bit patterns of floats."""
