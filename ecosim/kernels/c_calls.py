"""Calling a C library from a kernel. numba's own way of doing so, through ctypes, cannot be cached.

Each call takes the address of a C function and the address of the object that it acts on. A pair is a C struct of two
doubles.
"""

import sysconfig
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ecosim.compiler.kernel import Array

_NUMBER, _NOTHING = ir.DoubleType(), ir.VoidType()
_PAIR = ir.LiteralStructType([_NUMBER, _NUMBER])
# Windows on x86-64 passes and returns a pair through memory. Other 64-bit systems use two registers.
# What counts is the system that Python was built for: an ARM laptop may be emulating x86-64.
_PAIRS_IN_MEMORY = sysconfig.get_platform() == "win-amd64"


def pointer_addresses(ffi: Any, pointers: Iterable[object]) -> Array:
    """Turn pointers of a cffi library into an array of the addresses that `call_c` and its like take."""
    return np.array([int(ffi.cast("uintptr_t", pointer)) for pointer in pointers], np.int64)


def function_addresses(ffi: Any, library: object, names: Iterable[str]) -> Array:
    """The addresses of the named functions of a cffi library."""
    return pointer_addresses(ffi, (ffi.addressof(library, name) for name in names))


def _call(builder: Any, function: Any, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(function, shape.as_pointer()), arguments)


def _pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, cgutils.voidptr_t)


def _call_c(_: Any, function: Any, pointer: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _call(builder, arguments[0], _NOTHING, _pointer(builder, arguments[1]), arguments[2])
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.float64), generate


def _number_from_c(_: Any, function: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, arguments[0], _NUMBER, _pointer(builder, arguments[1]))

    return types.float64(types.int64, types.int64), generate


def _pair_from_c(_: Any, function: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if _PAIRS_IN_MEMORY:
            room = cgutils.alloca_once(builder, _PAIR)
            _call(builder, arguments[0], _NOTHING, room, _pointer(builder, arguments[1]))
            pair = builder.load(room)
        else:
            pair = _call(builder, arguments[0], _PAIR, _pointer(builder, arguments[1]))
        return context.make_tuple(builder, signature.return_type, cgutils.unpack_tuple(builder, pair, 2))

    return types.UniTuple(types.float64, 2)(types.int64, types.int64), generate


def _pair_to_c(_: Any, function: Any, pointer: Any, x: Any, y: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = arguments[2:]
        if _PAIRS_IN_MEMORY:
            pair = [cgutils.alloca_once_value(builder, cgutils.pack_struct(builder, pair))]
        _call(builder, arguments[0], _NOTHING, _pointer(builder, arguments[1]), *pair)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.float64, types.float64), generate


call_c: Any = intrinsic(_call_c)
"""`call_c(function, pointer, number)` calls `void function(void *, double)`. Only compiled code can use it."""
number_from_c: Any = intrinsic(_number_from_c)
"""`number_from_c(function, pointer)` calls `double function(void *)`."""
pair_from_c: Any = intrinsic(_pair_from_c)
"""`x, y = pair_from_c(function, pointer)` calls `pair function(void *)`, where a pair is a struct of two doubles."""
pair_to_c: Any = intrinsic(_pair_to_c)
"""`pair_to_c(function, pointer, x, y)` calls `void function(void *, pair)`."""
