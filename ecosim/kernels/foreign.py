"""Calling a C library from a kernel. numba's own way, through ctypes, cannot be cached."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _call_c(_: Any, function: Any, pointer: Any, number: Any) -> Any:
    """`call_c(function, pointer, number)` calls `void function(void *, double)`. The first two are addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = context.get_value_type(types.voidptr)
        shape = ir.FunctionType(ir.VoidType(), [address, ir.DoubleType()])
        callee = builder.inttoptr(arguments[0], shape.as_pointer())
        builder.call(callee, [builder.inttoptr(arguments[1], address), arguments[2]])
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.float64), generate


call_c: Any = intrinsic(_call_c)
