"""Many bytes at once, and masks with a bit for each, for use inside kernels."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from linsep.matrix.jit.vectors import repeat


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    """For arguments that begin with an array of bytes and a position."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    start = builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])
    return builder.load(builder.bitcast(start, kind.as_pointer()), align=1, typ=kind)


@intrinsic
def in_range(typing: Any, values: Any, position: Any, first: Any, count: Any) -> Any:
    """Which of the 64 bytes from a position are among the `count` that start at `first`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = _load(context, builder, signature, args, ir.VectorType(ir.IntType(8), 64))
        low, span = (
            repeat(builder, context.cast(builder, *pair, types.uint8), 64)
            for pair in zip(args[2:], (first, count), strict=True)
        )
        found = builder.icmp_unsigned("<", builder.sub(loaded, low), span)
        return builder.bitcast(found, ir.IntType(64))

    return types.uint64(values, position, first, count), generate


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.uint64(types.uint64), generate


@intrinsic
def eight_bytes(typing: Any, values: Any, position: Any) -> Any:
    """As one number, with the first in its lowest bits."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load(context, builder, signature, args, ir.IntType(64))

    return types.uint64(values, position), generate
