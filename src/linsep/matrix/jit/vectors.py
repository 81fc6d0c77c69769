"""Short vectors that live in registers, for use inside kernels.

Numba compiles a loop over a few classes to scalar code. These values map straight to LLVM's vector
types, which it lowers to whatever the processor has. Arithmetic operators work lane by lane, with
a vector or a number on the right, and round exactly as they do on numbers. Only `multiply_add`,
`fused` and `total` may round differently.

A vector's length must be known at compile time, so it travels as the length of a tuple, `Lanes`.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from linsep.matrix.jit.compiling import inline

Lanes: TypeAlias = tuple[int, ...]

_MOST_LANES = 40  # of float64, that is ten of AVX2's sixteen registers
_INT32 = ir.IntType(32)


@functools.cache
def lanes_for(n_scores: int) -> Lanes:
    """The vector length that covers `n_scores` columns in the fewest equal pieces."""
    if n_scores == 1:
        return (0,)
    pieces = -(-n_scores // _MOST_LANES)
    step = 4 if n_scores <= 20 else 8
    return (0,) * (-(-n_scores // (pieces * step)) * step)


def padded_width(n_scores: int) -> int:
    """`n_scores`, rounded up to whole vectors. `lanes_for` gives the same lanes for both."""
    length = len(lanes_for(n_scores))
    return -(-n_scores // length) * length


class _Vector(types.Type):
    def __init__(self, dtype: Any, length: int) -> None:
        self.dtype = dtype
        self.length = length
        super().__init__(f"Vector({dtype}, {length})")

    def parts(self) -> Iterator[tuple[int, Any]]:
        """Offsets and types of the power-of-two parts. LLVM splits other lengths into scalars."""
        element = ir.FloatType() if self.dtype == types.float32 else ir.DoubleType()
        offset = 0
        while offset < self.length:
            size = 1 << (self.length - offset).bit_length() - 1
            yield offset, ir.VectorType(element, size)
            offset += size


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.LiteralStructType([t for _, t in vector.parts()]))


def repeat(builder: Any, scalar: Any, length: int) -> Any:
    blank = ir.VectorType(scalar.type, length)(None)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, length)(None))


def _split(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> list[Any]:
    """The parts of `value`. A number is repeated in every lane."""
    if isinstance(kind, _Vector):
        return [builder.extract_value(value, index) for index, _ in enumerate(vector.parts())]
    scalar = context.cast(builder, value, kind, vector.dtype)
    return [repeat(builder, scalar, part.count) for _, part in vector.parts()]


def _pointers(context: Any, builder: Any, signature: Any, args: Any, vector: _Vector) -> Any:
    """Where each part lies, for arguments that begin with an array and a flat position."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    start = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
    for offset, part in vector.parts():
        yield builder.bitcast(builder.gep(start, [_INT32(offset)]), part.as_pointer()), part


def _llvm_function(builder: Any, name: str, *args: Any) -> Any:
    kind = args[0].type
    suffix = f"v{kind.count}{kind.element.intrinsic_name}"
    function = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function, f"llvm.{name}.{suffix}"), args
    )


def _lane_by_lane(build: Callable[..., Any], vector: _Vector, *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            _split(context, builder, *pair, vector) for pair in zip(args, kinds, strict=True)
        ]
        parts = [build(builder, *part) for part in zip(*operands, strict=True)]
        return cgutils.make_anonymous_struct(builder, parts)

    return vector(*kinds), generate


def _across_lanes(combine: Callable[..., Any], vector: _Vector) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        folded, *smaller = _split(context, builder, args[0], vector, vector)
        while (half := folded.type.count // 2) > 0:
            low, high = (
                builder.shuffle_vector(
                    folded, folded, ir.VectorType(_INT32, half)(list(range(start, start + half)))
                )
                for start in (0, half)
            )
            folded = combine(builder, low, high)
            if smaller and smaller[0].type.count == half:
                folded = combine(builder, folded, smaller.pop(0))
        return builder.extract_element(folded, _INT32(0))

    return vector.dtype(vector), generate


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@intrinsic
def load(typing: Any, array: Any, position: Any, lanes: Any) -> Any:
    """The vector that starts at a flat position of a contiguous array."""
    vector = _Vector(array.dtype, len(lanes))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointers = _pointers(context, builder, signature, args, vector)
        parts = [builder.load(pointer, align=4, typ=part) for pointer, part in pointers]
        return cgutils.make_anonymous_struct(builder, parts)

    return vector(array, position, lanes), generate


@intrinsic
def store(typing: Any, array: Any, position: Any, vector: Any) -> Any:
    """Write a vector at a flat position of a contiguous array, in that array's precision."""
    stored = _Vector(array.dtype, vector.length)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = _split(context, builder, args[2], vector, vector)
        pointers = _pointers(context, builder, signature, args, stored)
        convert = builder.fptrunc if array.dtype == types.float32 else builder.fpext
        for value, (pointer, part) in zip(parts, pointers, strict=True):
            builder.store(convert(value, part), pointer, align=4)
        return context.get_dummy_value()

    return types.void(array, position, vector), generate


@intrinsic
def filled(typing: Any, like: Any, number: Any, lanes: Any) -> Any:
    """A vector in the precision of the array `like`, with `number` in every lane."""
    vector = _Vector(like.dtype, len(lanes))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = _split(context, builder, args[1], number, vector)
        return cgutils.make_anonymous_struct(builder, parts)

    return vector(like, number, lanes), generate


@intrinsic
def multiply_add(typing: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend`, fused where the processor can."""
    return _lane_by_lane(
        lambda builder, *parts: _llvm_function(builder, "fmuladd", *parts),
        *(vector, vector, factor, addend),
    )


@intrinsic
def fused(typing: Any, vector: Any, factor: Any, addend: Any) -> Any:
    """`vector * factor + addend` with one rounding, however slow that is on this processor."""
    return _lane_by_lane(
        lambda builder, *parts: _llvm_function(builder, "fma", *parts),
        *(vector, vector, factor, addend),
    )


@intrinsic
def maximum(typing: Any, vector: Any, other: Any) -> Any:
    """The larger in each lane, and `other` where either is NaN."""
    return _lane_by_lane(_larger, vector, vector, other)


@intrinsic
def where_greater(typing: Any, vector: Any, other: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where `vector > other`, and `otherwise` in the rest."""

    def build(builder: Any, left: Any, right: Any, *choices: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), *choices)

    return _lane_by_lane(build, vector, vector, other, then, otherwise)


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""
    return _across_lanes(ir.IRBuilder.fadd, vector)


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The largest of the lanes."""
    return _across_lanes(_larger, vector)


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Start fetching the cache line at a flat position. Any position is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.gep(data, [context.cast(builder, args[1], position, types.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        flags = [_INT32(0), _INT32(3), _INT32(1)]  # for reading, into all levels, as data
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *flags])
        return context.get_dummy_value()

    return types.void(array, position), generate


def _define_operator(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @type_callable(symbol)
    def result_type(typing: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Vector) else None

    @lower_builtin(symbol, _Vector, types.Any)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, build = _lane_by_lane(instruction, signature.return_type, *signature.args)
        return build(context, builder, signature, args)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def _exponent_from_low_bits(typing: Any, vector: Any) -> Any:
    """Two to the power of the integer that each float64 lane holds in its lowest bits."""

    def build(builder: Any, part: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), part.type.count)
        biased = builder.add(builder.bitcast(part, integers), integers([1023] * integers.count))
        return builder.bitcast(builder.shl(biased, integers([52] * integers.count)), part.type)

    return _lane_by_lane(build, vector, vector)


_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in a float64's lowest bits
_LOG2_E = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # products with HIGH are exact
_UNDERFLOW = -708.0
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@inline
def exp(x: Any) -> Any:
    """The exponential of float64 lanes up to 709, within two units in the last place."""
    shifted = multiply_add(x, _LOG2_E, _ROUNDER)
    doublings = shifted - _ROUNDER
    rest = multiply_add(doublings, -_LN2_LOW, multiply_add(doublings, -_LN2_HIGH, x))
    series = rest * (_EXP_SERIES[0] / 13) + _EXP_SERIES[0]
    for coefficient in _EXP_SERIES[1:]:
        series = multiply_add(series, rest, coefficient)
    # Compared this way round, NaN stays NaN.
    return where_greater(x * -1.0, -_UNDERFLOW, 0.0, series * _exponent_from_low_bits(shifted))
