"""Asking the processor to fetch memory into its cache before it is needed."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT = ir.IntType(32)
_FOR_READING, _KEEP_IN_EVERY_CACHE, _IS_DATA = _INT(0), _INT(3), _INT(1)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` is only a hint, so the index may lie outside the array."""

    def generate(context: Any, builder: Any, signature: Any, given: Sequence[Any]) -> Any:
        first = context.make_array(signature.args[0])(context, builder, given[0]).data
        address = builder.bitcast(builder.gep(first, [given[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _FOR_READING, _KEEP_IN_EVERY_CACHE, _IS_DATA])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate
