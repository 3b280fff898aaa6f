"""Shrinking a table's columns, where they lie, to a few words for the state hash.

A recording hashes every tick, and in a small world copying the columns together for xxHash costs 70% more. So each
block of a column becomes two words: its sum, which any change of one word alters, and its NH hash (from UMAC, by Black
and others), which two different blocks share about once in 2**32.
"""

import hashlib

import numpy as np

from ecosim.compiler.kernel import Array, no_allocation, span, subroutine, unsigned

BLOCK = 256
KEYS = np.frombuffer(hashlib.shake_128(b"ecosim").digest(8 * BLOCK), np.uint64)


@subroutine
def _write_word(out: Array, at: int, word: int) -> int:
    if at < len(out):
        out[at] = word
    return at + 1


@no_allocation
def fold_columns(buffer: Array, layout: Array, count: int, out: Array, at: int) -> int:
    """Fold the first `count` rows of each column into `out` from `at`, and return where they end.

    If that is past the end of `out`, some were not written. See `rows` for the layout.
    """
    if count == 0:
        return at
    at = _write_word(out, at, unsigned(count))
    for column in range(len(layout)):
        offset, size = layout[column, 0], layout[column, 1] * count
        for first in range(0, size >> 3, BLOCK):
            words, total, products = buffer.view(np.uint64)[(offset >> 3) + first :], unsigned(0), unsigned(0)
            for index in span(0, min(BLOCK, (size >> 3) - first)):
                keyed = words[index] ^ KEYS[index]
                products += (keyed & unsigned(0xFFFFFFFF)) * (keyed >> unsigned(32))
                total += words[index]
            at = _write_word(out, _write_word(out, at, total), products)
        if size & 7:
            # The bytes beyond the last row are whatever the dead have left there.
            at = _write_word(out, at, buffer.view(np.uint64)[(offset + size) >> 3] << unsigned(64 - 8 * (size & 7)))
    return at
