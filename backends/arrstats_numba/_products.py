"""The inner loop of a matrix product. BLAS would bring its own threads, and cannot be fused."""

from typing import Any

import llvmlite.binding
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from arrstats_numba._lanes import address

PANEL_BYTES = 128  # of one feature, across a group of columns
# As many rows as leave the sums in registers.
PRODUCT_ROWS = 8 if llvmlite.binding.get_host_cpu_features().get("avx512f") else 2


@intrinsic
def multiply(
    typing: Any, strip: Any, row: Any, panel: Any, column: Any, features: Any, block: Any
) -> Any:
    """Fill `block` with the products of `PRODUCT_ROWS` rows and a group of columns.

    `row` and `column` are flat indices. Rows are `features` long, and a group has each feature
    of all its columns together.
    """
    width = PANEL_BYTES * 8 // strip.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, vector = values[1].type, ir.VectorType(context.get_value_type(strip.dtype), width)
        first_lane = ir.VectorType(ir.IntType(32), width)(None)
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(PRODUCT_ROWS)]
        with cgutils.for_range(builder, values[4]) as loop:
            at = builder.add(values[3], builder.mul(loop.index, word(width)))
            columns = builder.load(address(context, builder, panel, values[2], at, width), align=1)
            at = builder.add(values[1], loop.index)
            for total in sums:
                one = builder.load(address(context, builder, strip, values[0], at, 1))
                one = builder.insert_element(vector(None), one, word(0))
                term = builder.fmul(
                    builder.shuffle_vector(one, one, first_lane), columns, flags=["contract"]
                )
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
                at = builder.add(at, values[4])
        for i, total in enumerate(sums):
            place = address(context, builder, block, values[5], word(i * width), width)
            builder.store(builder.load(total), place, align=1)

    return types.void(strip, types.int64, panel, types.int64, types.int64, block), emit
