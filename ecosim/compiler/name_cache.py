"""Looking text up in compiled code, as fast as a number."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils

from ecosim.compiler.kernel import unsigned
from ecosim.compiler.packing import WORD
from ecosim.compiler.routines import native
from ecosim.compiler.structs import Struct, in_python, shared


def _define_hash(kind: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        """FNV-1a. LLVM works it out as it compiles, where the text is a constant."""
        text = cgutils.create_struct_proxy(types.unicode_type)(context, builder, values[0])
        total = cgutils.alloca_once_value(builder, WORD(0x4BF29CE484222325))
        with cgutils.for_range(builder, builder.mul(text.length, builder.zext(text.kind, WORD))) as loop:
            byte = builder.zext(builder.load(builder.gep(text.data, [loop.index])), WORD)
            builder.store(builder.mul(builder.xor(builder.load(total), byte), WORD(0x100000001B3)), total)
        return builder.load(total)

    return types.int64(types.unicode_type), generate


@native(_define_hash)
def _hash(text: str) -> int:
    """A hash of a name. The cache allows a name several hashes, so Python's need not equal that of compiled code."""
    return hash(text)


class NameCache(Struct):
    """A table from names to numbers. It calls `look_up` in Python the first time that it meets a name.

    Several threads may use it at once only if there are at most `expected` names, since the table then never moves.
    """

    # An open hash table, at most half full. Each slot is two words: a hash, which is never 0, and its number.
    _slots: Any = shared(np.empty(0, np.int64))

    def __init__(self, look_up: Callable[[str], int], expected: int = 8) -> None:
        self._slots = np.zeros(8 << expected.bit_length(), np.int64)
        self._look_up = look_up
        self._known: dict[int, int] = {}

    def __getitem__(self, name: str) -> int:
        key, slots = _hash(name) | 1, self._slots
        slot = key & (len(slots) - 2)
        while slots[unsigned(slot)] != key:
            if slots[unsigned(slot)] == 0:
                return self._learn(key, name)
            slot = (slot + 2) & (len(slots) - 2)
        return int(slots[unsigned(slot + 1)])

    @in_python
    def _learn(self, key: int, name: str) -> int:
        number = self._known[key] = self._look_up(name)
        if 4 * len(self._known) > len(self._slots):
            slots = np.zeros(4 * len(self._slots), np.int64)
            for each in self._known:
                self._enter(slots, each)
            self._slots = slots
        else:
            self._enter(self._slots, key)
        return number

    def _enter(self, slots: Any, key: int) -> None:
        slot = key & (len(slots) - 2)
        while slots[slot] not in (0, key):
            slot = (slot + 2) & (len(slots) - 2)
        slots[slot + 1], slots[slot] = self._known[key], key
