"""Packing values into 64-bit words, which Python writes and compiled code reads.

An array or a struct is packed as its address.
"""

import enum
import struct
from types import FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ecosim.compiler.aliasing import tag_as_address, tag_as_field
from ecosim.compiler.dependencies import is_from_library

WORD = ir.IntType(64)
_as_float, _as_word = struct.Struct("d"), struct.Struct("q")


class PackedType(types.Type):  # type: ignore[misc]
    """numba's type for an object that packs itself. The object has a list `_as_words_`, whose length is `width`."""

    width: int

    def unpack(self, context: Any, builder: Any, words: Any) -> Any:
        raise NotImplementedError


def type_of(value: Any) -> Any:
    """numba's type for a value. It raises TypeError if the value cannot be packed."""
    if isinstance(value, tuple):
        members = [type_of(each) for each in value]
        has_own_type = hasattr(value, "_fields") and not any(isinstance(each, types.Callable) for each in members)
        return numba.typeof(value) if has_own_type else types.BaseTuple.from_types(members, type(value))
    if isinstance(value, FunctionType) and not is_from_library(value):
        from ecosim.compiler.bound_functions import BoundFunctionType  # which is a `PackedType`

        return BoundFunctionType(value)
    if isinstance(value, np.ndarray) and value.flags.c_contiguous and value.dtype.kind in "biuf":
        return numba.typeof(value)
    if isinstance(value, enum.IntEnum | bool | np.bool_ | str) or value is None:
        return numba.typeof(value)
    if isinstance(value, int | np.integer) and -(2**63) <= value < 2**63:
        return types.int64
    if isinstance(value, float | np.floating):
        return types.float64
    if isinstance(kind := getattr(value, "_numba_type_", None), PackedType):
        return kind
    raise TypeError(f"a value of the type {type(value).__name__}")


def pack(value: Any, kept_alive: list[Any]) -> list[int]:
    """The words of a value. Whatever must stay in memory while they are in use is appended to `kept_alive`."""
    if isinstance(value, np.ndarray):
        kept_alive.append(value)
        return [value.__array_interface__["data"][0], *value.shape]
    if isinstance(value, tuple):
        return [word for each in value for word in pack(each, kept_alive)]
    if isinstance(value, float | np.floating):
        return [*_as_word.unpack(_as_float.pack(value))]
    if isinstance(value, int | np.integer | np.bool_):
        return [int(value)]
    if isinstance(value, str):
        return pack(np.array([*map(ord, value), 0], np.uint32)[:-1], kept_alive)
    kept_alive.append(value)
    return [] if value is None or isinstance(value, FunctionType) else value._as_words_


def width(kind: Any) -> int:
    """How many words a value of this type takes."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(width, kind))
    if isinstance(kind, types.Array):
        return int(1 + kind.ndim)
    return kind.width if isinstance(kind, PackedType) else {types.none: 0, types.unicode_type: 2}.get(kind, 1)


def word_at(builder: Any, words: Any, count: int) -> Any:
    return builder.gep(words, [WORD(count)])


def load_word(builder: Any, words: Any, index: int = 0) -> Any:
    return tag_as_address(builder.load(word_at(builder, words, index)))


def store_number(context: Any, builder: Any, kind: Any, word: Any, name: str, value: Any) -> None:
    """Generate a store to a struct's field. Numbers and booleans are the only words that compiled code writes."""
    bits = builder.bitcast(value, WORD) if kind == types.float64 else context.cast(builder, value, kind, types.int64)
    tag_as_field(builder.store(bits, word), name)


def load_number(builder: Any, kind: Any, word: Any, name: str) -> Any:
    return _as_number(builder, kind, tag_as_field(builder.load(word), name))


def _as_number(builder: Any, kind: Any, bits: Any) -> Any:
    if kind == types.float64:
        return builder.bitcast(bits, ir.DoubleType())
    return builder.trunc(bits, ir.IntType(1)) if kind == types.boolean else bits


def unpack(context: Any, builder: Any, kind: Any, words: Any) -> Any:
    """Generate the instructions that read a value from a pointer to its words."""
    if isinstance(kind, types.BaseTuple):
        members = []
        for member in kind:
            members.append(unpack(context, builder, member, words))
            words = word_at(builder, words, width(member))
        return context.make_tuple(builder, kind, members)
    if isinstance(kind, PackedType):
        return kind.unpack(context, builder, words)
    if kind == types.none:
        return context.get_dummy_value()
    first, *others = (load_word(builder, words, index) for index in range(width(kind)))
    if isinstance(kind, types.Array):
        return array_at(context, builder, kind, first, others)
    if kind == types.unicode_type:
        text = cgutils.create_struct_proxy(kind)(context, builder)
        text.data, text.length = builder.inttoptr(first, cgutils.voidptr_t), others[0]
        text.kind, text.hash = text.kind.type(4), text.hash.type(-1)
        return text._getvalue()
    return _as_number(builder, kind, first)


def array_at(context: Any, builder: Any, kind: Any, address: Any, shape: list[Any]) -> Any:
    """Generate an array that views the memory at an address, and does not own it."""
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    strides = [WORD(context.get_abi_sizeof(item))]
    for side in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], side))
    data = builder.inttoptr(address, item.as_pointer())
    context.populate_array(
        array, data=data, shape=shape, strides=strides[: len(shape)], itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
