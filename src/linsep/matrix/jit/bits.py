"""Tests of 64 bytes at once, for use inside kernels. Each gives a mask with a bit for each byte."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from linsep.matrix.jit.vectors import repeat


@intrinsic
def in_range(typing: Any, values: Any, position: Any, first: Any, count: Any) -> Any:
    """Which of the 64 bytes from a position are among the `count` that start at `first`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(values)(context, builder, args[0]).data
        start = builder.gep(data, [context.cast(builder, args[1], position, types.intp)])
        kind = ir.VectorType(ir.IntType(8), 64)
        loaded = builder.load(builder.bitcast(start, kind.as_pointer()), align=1, typ=kind)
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
